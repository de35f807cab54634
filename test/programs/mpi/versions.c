/* Uses functions of later MPI versions only if they are there. Also a plugin for loader.c. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Send_c(void) __attribute__((weak));
int MPI_Buffer_flush(void) __attribute__((weak));
int MPI_Barrier(void) __attribute__((weak));

void work(void)
{
	MPI_Init(NULL, NULL);
	printf("%d %d %d %d\n", !!MPI_Barrier, !!MPI_Send_c, !!MPI_Buffer_flush,
	       !!dlsym(RTLD_DEFAULT, "MPI_Buffer_flush"));
	MPI_Finalize();
}

int main(void)
{
	work();
	return 0;
}
