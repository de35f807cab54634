#include "collect/timeline/doorbell.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/parallel.h"

void futex_wake(_Atomic uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL);
}

static void *listen_for_rings(void *context)
{
	struct doorbell *doorbell = context;

	for (uint32_t heard = 0; !doorbell->closing;) {
		/* The limit of time covers a program that scribbles on the word as we close. */
		syscall(SYS_futex, doorbell->word, FUTEX_WAIT, heard,
			&(struct timespec){.tv_sec = 1});
		if (*doorbell->word != heard) {
			heard = *doorbell->word;
			eventfd_write(doorbell->fd, 1);
		}
	}
	return NULL;
}

void doorbell_open(struct doorbell *doorbell, _Atomic uint32_t *word)
{
	*doorbell = (struct doorbell){word, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
	if (doorbell->fd >= 0 &&
	    !parallel_start_thread(&doorbell->listener, listen_for_rings, doorbell)) {
		close(doorbell->fd);
		doorbell->fd = -1;
	}
}

bool doorbell_has_rung(const struct doorbell *doorbell)
{
	eventfd_t rings;

	return doorbell->fd < 0 || eventfd_read(doorbell->fd, &rings) == 0;
}

void doorbell_close(struct doorbell *doorbell)
{
	if (doorbell->fd < 0)
		return;
	doorbell->closing = true;
	++*doorbell->word;
	futex_wake(doorbell->word);
	pthread_join(doorbell->listener, NULL);
	close(doorbell->fd);
	doorbell->fd = -1;
}
