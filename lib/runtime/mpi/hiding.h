/*
 * hiding.h: we define functions that a given MPI may lack, such as MPI-4's. Programs that serve
 * several versions, like mpi4py, look for those through weak symbols or dlsym(), and must not find
 * ours.
 */
#pragma once

/* Takes back the names that the MPI in this scope lacks. Only the first call does anything. */
void hide_missing_functions(void *scope);
