/* A library whose hidden function lies right after an exported one. */
static volatile int sink;

void exported_before(void);
void exported_after(void);

void exported_before(void)
{
	sink = 1;
}

static __attribute__((noinline)) void hidden(void)
{
	for (int i = 0; i < 100; i++)
		sink += i;
}

void exported_after(void)
{
	hidden();
	exported_before();
	sink = 2;
}
