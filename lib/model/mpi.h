/* mpi.h: what analyses need to know of MPI beside its records, which are in records/mpi.def. */
#pragma once

#include "base/memory.h"
#include "runtime/layout/mpi_functions.h"

/* "MPI_Send"; NULL for an id that is not one. */
const char *mpi_function_name(uint32_t id);

/* "MPI_Send" for a Fortran binding of it, such as MPI_SEND or ompi_send_f; else NULL. */
const char *mpi_name_of_binding(const char *symbol);

/* By the name of a FRAME_MPI frame. */
enum mpi_class mpi_class_of(const char *name);

/*
 * Appends the peers that a communicator's `members` spell, in its order. Returns false, having
 * appended some, if the text is damaged or spells more than MPI_MOST_MEMBERS.
 */
#define MPI_MOST_MEMBERS (1 << 26)
typedef VEC(int32_t) mpi_members;
bool mpi_parse_members(const char *text, mpi_members *members);
