/* Reads any bytes as a TAU profile. */
#include "inputs.h"

extern const struct importer importer_tau;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_importer(&importer_tau, data, size);
}
