/* functions.h: the table of functions, in a form that the compiler can see through. */
#pragma once

#include "runtime/mpi/call.h"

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
#define OR() |

static const struct function functions[] __attribute__((unused)) = {
#define ROW(name, class, action, wide, ...) \
	{EACH(ARGUMENT_BIT, OR, __VA_ARGS__), MPI_ID_##name, MPI_CLASS_##class, ACTION_##action, \
	 wide},
#include "runtime/layout/mpi_functions.def"
};
