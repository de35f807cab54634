/* Reads any bytes as the text of perf script. */
#include "inputs.h"

extern const struct importer importer_perf;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_importer(&importer_perf, data, size);
}
