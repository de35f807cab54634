/* Reads any bytes as a MADNESS trace. */
#include "inputs.h"

extern const struct importer importer_madness;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_importer(&importer_madness, data, size);
}
