#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/memory.h"

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
};

struct pattern *pattern_new(const char *expression, struct error *err)
{
	int failure;
	PCRE2_SIZE offset;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, 0, &failure,
					 &offset, NULL);

	if (!code) {
		PCRE2_UCHAR cause[256];

		pcre2_get_error_message(failure, cause, sizeof(cause));
		error_set(err, "bad regular expression '%s': %s at character %zu", expression,
			  (const char *)cause, (size_t)offset);
		return NULL;
	}
	struct pattern *pattern = xcalloc(1, sizeof(*pattern));

	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
	*pattern = (struct pattern){code, pcre2_match_data_create(1, NULL)};
	return pattern;
}

bool pattern_matches(struct pattern *pattern, const char *text)
{
	return pcre2_match(pattern->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0,
			   pattern->match, NULL) >= 0;
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	pcre2_match_data_free(pattern->match);
	pcre2_code_free(pattern->code);
	free(pattern);
}
