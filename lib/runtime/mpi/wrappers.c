/*
 * wrappers.c: MPI_NAME and PMPI_NAME for each row of the table. Fortran's bindings and other tools
 * call the second.
 */
#include "runtime/layout/link.h"
#include "runtime/mpi/begin.h"
#include "runtime/mpi/end.h"
#include "runtime/mpi/functions.h"

STATE_RELEASE;

/* These get copies of the common code, from which the compiler drops what they do not need. */
/* clang-format off */
#define FREQUENT_FUNCTIONS(DO, id) \
	DO(Send, id) DO(Isend, id) DO(Recv, id) DO(Irecv, id) DO(Sendrecv, id) DO(Wait, id) \
	DO(Waitall, id) DO(Waitany, id) DO(Test, id) DO(Testall, id) DO(Testany, id) DO(Iprobe, id) \
	DO(Allreduce, id) DO(Bcast, id) DO(Barrier, id)
/* clang-format on */
#define OR_IS(name, id) || (id) == MPI_ID_##name
#define IS_FREQUENT(id) (false FREQUENT_FUNCTIONS(OR_IS, id))

static __attribute__((noinline)) mpi_code begin_any(struct call *call, uint32_t id, bool profiling,
						    word site)
{
	return call_begin(call, &functions[id], profiling, site, (word)__builtin_return_address(0));
}

static __attribute__((noinline)) int end_any(struct call *call, int result)
{
	return call_end(call, call->function, result);
}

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
\
		word site = (word)__builtin_return_address(0); \
		mpi_code next = IS_FREQUENT(id) \
					? call_begin(&call, &functions[id], profiling, site, 0) \
					: begin_any(&call, id, profiling, site); \
		int result = ((__typeof__(symbol) *)next)(EACH(LOAD, COMMA, __VA_ARGS__)); \
\
		return IS_FREQUENT(id) ? call_end(&call, &functions[id], result) \
				       : end_any(&call, result); \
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
