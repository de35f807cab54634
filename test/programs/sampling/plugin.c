/* A library to load and unload. NAME is its busy function; all else is the same in each build. */
#include "work.h"

#ifndef NAME
#define NAME plugin_work
#endif

WORKER(NAME)

void enter(double ms);

void enter(double ms)
{
	NAME(ms);
	STAY();
}
