/* error.h: library code returns -1 and says why in a struct error; only cmd/ prints it. */
#pragma once

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))

struct error {
	char message[1024];
};

/* All three return -1, so that `return error_set(...)` reports and fails at once. */
PRINTF_LIKE(2) int error_set(struct error *err, const char *format, ...);
/* Appends ": " and the text of errno. */
PRINTF_LIKE(2) int error_errno(struct error *err, const char *format, ...);
/* Puts the formatted text and ": " in front of the message. */
PRINTF_LIKE(2) int error_prefix(struct error *err, const char *format, ...);

/* Lets the static analyser see the -1. */
#ifdef __clang_analyzer__
#define error_set(...) (error_set(__VA_ARGS__), -1)
#define error_errno(...) (error_errno(__VA_ARGS__), -1)
#define error_prefix(...) (error_prefix(__VA_ARGS__), -1)
#endif

/* Writes "hpcprof: MESSAGE" to stderr in one piece, with control characters made harmless. */
PRINTF_LIKE(1) void say(const char *format, ...);
