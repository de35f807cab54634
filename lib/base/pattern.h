/* pattern.h: PCRE2 regular expressions. A pattern serves one thread at a time. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct pattern;

/* NULL on a syntax error. */
struct pattern *pattern_new(const char *expression, struct error *err);
/* Also true if the text holds the expression as it was typed: users paste names such as f(int). */
bool pattern_matches(struct pattern *pattern, const char *text);
void pattern_free(struct pattern *pattern);
