/*
 * wrappers.c: MPI_NAME and PMPI_NAME for each row of the table. Fortran's bindings and other tools
 * call the second.
 */
#include "runtime/layout/link.h"
#include "runtime/mpi/call.h"

STATE_RELEASE;

/* EACH(f, between, a, b) is f(a) between() f(b). */
#define EACH_1(f, between, x) f(x)
#define EACH_2(f, between, x, ...) f(x) between() EACH_1(f, between, __VA_ARGS__)
#define EACH_3(f, between, x, ...) f(x) between() EACH_2(f, between, __VA_ARGS__)
#define EACH_4(f, between, x, ...) f(x) between() EACH_3(f, between, __VA_ARGS__)
#define EACH_5(f, between, x, ...) f(x) between() EACH_4(f, between, __VA_ARGS__)
#define EACH_6(f, between, x, ...) f(x) between() EACH_5(f, between, __VA_ARGS__)
#define EACH_7(f, between, x, ...) f(x) between() EACH_6(f, between, __VA_ARGS__)
#define EACH_8(f, between, x, ...) f(x) between() EACH_7(f, between, __VA_ARGS__)
#define EACH_9(f, between, x, ...) f(x) between() EACH_8(f, between, __VA_ARGS__)
#define EACH_10(f, between, x, ...) f(x) between() EACH_9(f, between, __VA_ARGS__)
#define EACH_11(f, between, x, ...) f(x) between() EACH_10(f, between, __VA_ARGS__)
#define EACH_12(f, between, x, ...) f(x) between() EACH_11(f, between, __VA_ARGS__)
#define EACH_13(f, between, x, ...) f(x) between() EACH_12(f, between, __VA_ARGS__)
#define FOURTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...) n
#define EACH(f, between, ...) \
	FOURTEENTH(__VA_ARGS__, EACH_13, EACH_12, EACH_11, EACH_10, EACH_9, EACH_8, EACH_7, \
		   EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, ) \
	(f, between, __VA_ARGS__)
#define COMMA() ,
#define OR() |
#define DECLARE(name) word name
#define STORE(name) call.arg.name = (name)
#define LOAD(name) call.arg.name

static const struct function functions[] = {
#define ROW(name, class, action, wide, ...) \
	{EACH(ARGUMENT_BIT, OR, __VA_ARGS__), MPI_ID_##name, MPI_CLASS_##class, ACTION_##action, \
	 wide},
#include "runtime/layout/mpi_functions.def"
};

#define WRAPPER(symbol, id, profiling, ...) \
	EXPORT int symbol(EACH(DECLARE, COMMA, __VA_ARGS__)); \
	int symbol(EACH(DECLARE, COMMA, __VA_ARGS__)) \
	{ \
		struct call call; \
\
		EACH(STORE, COMMA, __VA_ARGS__); \
		call.frame = __builtin_frame_address(0); \
		__typeof__(symbol) *next = (__typeof__(symbol) *)call_begin( \
			&call, &functions[id], profiling, (word)__builtin_return_address(0)); \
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
