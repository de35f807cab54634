/* pattern.h: PCRE2 regular expressions. A pattern serves one thread at a time. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct pattern;

/* NULL on a syntax error. */
struct pattern *pattern_new(const char *expression, struct error *err);
bool pattern_matches(struct pattern *pattern, const char *text);
void pattern_free(struct pattern *pattern);
