/* With -DRUNTIME, a stand-in for libomp that prints its arguments; without, a caller of it. */
#include <stdarg.h>
#include <stdio.h>

void __kmpc_fork_call(void *place, int count, int (*body)(void), ...);

#ifdef RUNTIME
void __kmpc_fork_call(void *place, int count, int (*body)(void), ...)
{
	va_list words;

	va_start(words, body);
	printf("%s", (char *)place);
	while (count--)
		printf(" %ld", va_arg(words, long));
	printf("\n");
	va_end(words);
}
#else
int main(void)
{
	__kmpc_fork_call("place", 9, main, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L);
	return 0;
}
#endif
