/* A serial program that would use MPI if there were one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

extern int MPI_Init(int *argc, char ***argv) __attribute__((weak));

int main(void)
{
	printf("%s %s\n", MPI_Init ? "linked" : "absent",
	       dlsym(RTLD_DEFAULT, "MPI_Init") ? "found" : "absent");
	return 0;
}
