/* Reads any bytes as folded stacks. */
#include "inputs.h"

extern const struct importer importer_folded;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_importer(&importer_folded, data, size);
}
