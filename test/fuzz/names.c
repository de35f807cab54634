/* Reads any bytes as a names file. What was read must be written as one that reads again. */
#include "symbols/names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int rewrite(const void *bytes, size_t size, struct strbuf *out)
{
	struct names *names = names_new();
	struct lines lines;
	struct error err;
	int status;

	lines_open_memory(&lines, "input", bytes, size);
	status = names_read(names, &lines, &err);
	names_set_asked(names, true);
	names_write(names, out);
	lines_close(&lines);
	names_free(names);
	return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct strbuf first = {0}, second = {0};

	if (rewrite(data, size, &first) == 0 &&
	    (rewrite(first.data, first.length, &second) < 0 ||
	     strcmp(strbuf_text(&first), strbuf_text(&second)) != 0))
		abort();
	strbuf_release(&first);
	strbuf_release(&second);
	return 0;
}
