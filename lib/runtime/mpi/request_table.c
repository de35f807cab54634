#include "runtime/mpi/request_table.h"

_Atomic shm_offset request_chains[1 << REQUEST_BITS];
_Alignas(64) _Atomic uint64_t request_epoch;

SLOW_PATH struct request *request_add(word handle)
{
	struct request *request = new_block(sizeof(*request));
	shm_offset offset = offset_of(request);

	if (!request)
		return NULL;
	request_set_state(request, MPI_REQUEST_CLAIMED);
	list_publish(&request_chains[hash_word(handle, REQUEST_BITS)], &request->next, offset);
	list_publish(&mpi.shared->newest_request, &request->shared.older, offset);
	return request;
}
