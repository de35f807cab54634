/*
 * wrappers.c: MPI_NAME and PMPI_NAME for each row of the table. Fortran's bindings and other tools
 * call the second.
 */
#include "runtime/layout/link.h"
#include "runtime/mpi/functions.h"

STATE_RELEASE;

#define COMMA() ,
#define DECLARE(name) word name
#define STORE(name) call.arg.name = (name)
#define LOAD(name) call.arg.name

#define WRAPPER(symbol, id, profiling, ...) \
	EXPORT int symbol(EACH(DECLARE, COMMA, __VA_ARGS__)); \
	int symbol(EACH(DECLARE, COMMA, __VA_ARGS__)) \
	{ \
		struct call call; \
\
		EACH(STORE, COMMA, __VA_ARGS__); \
		call.frame = __builtin_frame_address(0); \
		__typeof__(symbol) *next = (__typeof__(symbol) *)call_begin( \
			&call, id, profiling, (word)__builtin_return_address(0)); \
		return call_end(&call, next(EACH(LOAD, COMMA, __VA_ARGS__))); \
	}

#define ROW(name, class, action, wide, ...) \
	WRAPPER(MPI_##name, MPI_ID_##name, false, __VA_ARGS__) \
	WRAPPER(PMPI_##name, MPI_ID_##name, true, __VA_ARGS__)
#include "runtime/layout/mpi_functions.def"

const char *function_name(uint32_t id)
{
	static const char names[][40] = {
#define ROW(name, ...) "PMPI_" #name,
#include "runtime/layout/mpi_functions.def"
	};

	return names[id];
}
