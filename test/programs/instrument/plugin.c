/* Built twice, with -DNAME=..., to give two libraries with the same addresses. */
#ifndef NAME
#define NAME plugin
#endif

__attribute__((noinline)) void NAME(void)
{
	__asm__ volatile("");
}

void entry(void)
{
	NAME();
}
