/* Reads any bytes as a Legion log. */
#include "inputs.h"

extern const struct importer importer_legion;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_importer(&importer_legion, data, size);
}
