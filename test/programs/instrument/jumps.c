/* Leaves functions by longjmp, and then works in the function that it came back to. */
#include <setjmp.h>
#include <string.h>

#include "spin.h"

static jmp_buf back;
static volatile int sink;

KEPT void jumper(void)
{
	longjmp(back, 1);
}

static inline void skipped_inline(void)
{
	jumper();
	sink++;
}

KEPT void skipped(void)
{
	skipped_inline();
	sink++;
}

/* Its frame reaches deeper than those that were skipped. */
KEPT void afterwards(void)
{
	volatile char room[4096];

	room[sink & 1] = 1;
}

KEPT void catcher(void)
{
	for (volatile int i = 0; i < 100; i++) {
		if (!setjmp(back))
			skipped();
		afterwards();
	}
	if (!setjmp(back))
		skipped_inline();
	spin(0.2);
}

int main(void)
{
	catcher();
	afterwards();
	return 0;
}
