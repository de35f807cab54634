#include "runtime/mpi/events.h"

void event_noted(const struct operation *operation, uint64_t request, enum trace_action action)
{
	bool inward = operation->count < 0 && operation->envelope.send_tag == MPI_TAG_NONE;

	write_message(message_of(operation->function, operation, inward, request, action));
}
