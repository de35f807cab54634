#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

#include "base/lazy.h"
#include "base/memory.h"

static struct lazy_library pcre2 = {"libpcre2-8.so.0"};

#define PCRE2(function) LAZY(pcre2, pcre2_##function##_8)

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
	char *literal; /* the expression, if it could be a name that does not match itself */
};

struct pattern *pattern_new(const char *expression, struct error *err)
{
	int failure;
	PCRE2_SIZE offset;

	if (lazy_load(&pcre2, err) < 0)
		return NULL;

	pcre2_code *code = PCRE2(compile)((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, 0,
					  &failure, &offset, NULL);

	if (!code) {
		PCRE2_UCHAR cause[256];

		PCRE2(get_error_message)(failure, cause, sizeof(cause));
		error_set(err,
			  "bad regular expression '%s': %s at character %zu; after \\Q, all is "
			  "taken literally",
			  expression, (const char *)cause, (size_t)offset);
		return NULL;
	}
	struct pattern *pattern = xcalloc(1, sizeof(*pattern));

	PCRE2(jit_compile)(code, PCRE2_JIT_COMPLETE);
	*pattern = (struct pattern){code, PCRE2(match_data_create)(1, NULL),
				    strpbrk(expression, "(+*[") ? xstrdup(expression) : NULL};
	return pattern;
}

bool pattern_matches(struct pattern *pattern, const char *text)
{
	return PCRE2(match)(pattern->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0,
			    pattern->match, NULL) >= 0 ||
	       (pattern->literal && strstr(text, pattern->literal));
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	PCRE2(match_data_free)(pattern->match);
	PCRE2(code_free)(pattern->code);
	free(pattern->literal);
	free(pattern);
}
