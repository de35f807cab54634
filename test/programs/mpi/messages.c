/* Point-to-point traffic whose counts are known by construction. Two ranks unless it says so. */
#include <errno.h>
#include <pthread.h>

#include "scenario.h"

static char out[1 << 16], in[1 << 16];

static void send_to_1(int times, int bytes)
{
	for (int i = 0; i < times; i++) {
		if (rank == 0)
			MPI_Send(out, bytes, MPI_CHAR, 1, 0, WORLD);
		else
			MPI_Recv(in, sizeof(in), MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
	}
}

SCENARIO(sizes)
{
	send_to_1(3, 0);
	send_to_1(5, 8);
	send_to_1(2, 15);
	send_to_1(1, 5000);
}

/* Many different messages once, and after them one size very often. */
SCENARIO(mostly_alike)
{
	for (int round = 0; round < 2; round++)
		for (int bytes = 1; bytes <= 100; bytes++)
			send_to_1(1, bytes);
	send_to_1(500, 1000);
}

static void end_four(int way, MPI_Request *requests)
{
	int index, flag, done, indices[4], left = 4;

	for (int i = 0; way < 2 && i < 4; i++)
		for (flag = 0; !flag; flag |= way == 0)
			way ? MPI_Test(&requests[i], &flag, MPI_STATUS_IGNORE)
			    : MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
	if (way == 2)
		MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
	for (flag = 0; way == 3 && !flag;)
		MPI_Testall(4, requests, &flag, MPI_STATUSES_IGNORE);
	for (; way == 4 && left; left--)
		MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
	for (; way == 5 && left; left -= flag)
		MPI_Testany(4, requests, &index, &flag, MPI_STATUS_IGNORE);
	for (; way == 6 && left; left -= done)
		MPI_Waitsome(4, requests, &done, indices, MPI_STATUSES_IGNORE);
	for (; way == 7 && left; left -= done)
		MPI_Testsome(4, requests, &done, indices, MPI_STATUSES_IGNORE);
	MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
	CHECK(index == MPI_UNDEFINED);
}

/* Each rank sends 17 messages of 80,100 bytes in all, and receives as many. */
SCENARIO(completions)
{
	MPI_Request requests[4], request;
	MPI_Status status;
	int other = 1 - rank, cancelled;

	for (int way = 0; way < 8; way++) {
		MPI_Irecv(in, 100, MPI_CHAR, other, 1, WORLD, &requests[0]);
		MPI_Isend(out, 10, MPI_CHAR, other, 1, WORLD, &requests[1]);
		MPI_Irecv(in + 100, 20000, MPI_CHAR, MPI_ANY_SOURCE, 2, WORLD, &requests[2]);
		MPI_Issend(out, 10000, MPI_CHAR, other, 2, WORLD, &requests[3]);
		end_four(way, requests);
	}
	MPI_Irecv(in, 100, MPI_CHAR, other, 3, WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, &status);
	MPI_Test_cancelled(&status, &cancelled);
	CHECK(cancelled);
	MPI_Isend(out, 20, MPI_CHAR, other, 4, WORLD, &request);
	MPI_Request_free(&request);
	MPI_Recv(in, 100, MPI_CHAR, other, 4, WORLD, MPI_STATUS_IGNORE);
	MPI_Barrier(WORLD);
}

SCENARIO(early_test)
{
	MPI_Request request;
	int done, index;

	MPI_Irecv(in, 4, MPI_CHAR, 1 - rank, 0, WORLD, &request);
	MPI_Testsome(1, &request, &done, &index, MPI_STATUSES_IGNORE);
	CHECK(done == 0);
	MPI_Barrier(WORLD);
	MPI_Send(out, 4, MPI_CHAR, 1 - rank, 0, WORLD);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(persistent)
{
	MPI_Request requests[2];

	MPI_Recv_init(in, 100, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
	MPI_Send_init(out, 3, MPI_INT, 1 - rank, 0, WORLD, &requests[1]);
	for (int round = 0; round < 50; round++) {
		if (round < 20) {
			MPI_Start(&requests[0]);
			MPI_Start(&requests[1]);
		} else {
			MPI_Startall(2, requests);
		}
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	}
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
}

SCENARIO(matched)
{
	MPI_Message message;
	MPI_Request request;
	MPI_Comm reversed;

	MPI_Comm_split(WORLD, 0, -rank, &reversed);
	if (rank == 0) {
		MPI_Send(out, 7, MPI_CHAR, 0, 0, reversed);
		MPI_Send(out, 9, MPI_CHAR, 0, 0, reversed);
		return;
	}
	MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, MPI_STATUS_IGNORE);
	MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(in, 100, MPI_CHAR, &message, MPI_STATUS_IGNORE);
	for (int found = 0; !found;)
		MPI_Improbe(1, 0, reversed, &found, &message, MPI_STATUS_IGNORE);
	MPI_Imrecv(in, 100, MPI_CHAR, &message, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Mprobe(MPI_PROC_NULL, 0, reversed, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(in, 100, MPI_CHAR, &message, MPI_STATUS_IGNORE);
}

/* Four ranks: 0 to 2 and 1 to 3 within halves, then 2 to 1 between them. */
SCENARIO(wildcards)
{
	MPI_Request request = MPI_REQUEST_NULL;
	MPI_Comm half, across;

	MPI_Comm_split(WORLD, rank % 2, -rank, &half);
	MPI_Intercomm_create(half, 0, WORLD, 3 - rank % 2, 0, &across);
	if (rank < 2)
		MPI_Send(out, 10 + rank, MPI_CHAR, 0, 5, half);
	else
		MPI_Irecv(in, 1000, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
	MPI_Comm_free(&half);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	if (rank == 2)
		MPI_Send(out, 30, MPI_CHAR, 1, 6, across);
	if (rank == 1)
		MPI_Recv(in, 1000, MPI_CHAR, MPI_ANY_SOURCE, 6, across, MPI_STATUS_IGNORE);
	MPI_Barrier(across);
	MPI_Comm_free(&across);
}

SCENARIO(halo)
{
	int left = rank ? rank - 1 : MPI_PROC_NULL,
	    right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
	MPI_Request requests[2];

	MPI_Sendrecv(out, 8, MPI_CHAR, right, 0, in, 8, MPI_CHAR, left, 0, WORLD,
		     MPI_STATUS_IGNORE);
	MPI_Sendrecv_replace(in, 16, MPI_CHAR, left, 0, right, 0, WORLD, MPI_STATUS_IGNORE);
	MPI_Irecv(in, 32, MPI_CHAR, left, 0, WORLD, &requests[0]);
	MPI_Isend(out, 32, MPI_CHAR, right, 0, WORLD, &requests[1]);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Untouched pages cost the sender nothing. */
SCENARIO(huge)
{
	const size_t bytes = (size_t)3 << 30;
	char *buffer = calloc(bytes, 1);

	CHECK(buffer);
	if (rank == 0)
		MPI_Send(buffer, bytes / sizeof(double), MPI_DOUBLE, 1, 0, WORLD);
	else
		MPI_Recv(buffer, bytes / sizeof(double), MPI_DOUBLE, 0, 0, WORLD,
			 MPI_STATUS_IGNORE);
#if MPI_VERSION >= 4
	if (rank == 0)
		MPI_Send_c(buffer, bytes, MPI_CHAR, 1, 0, WORLD);
	else
		MPI_Recv_c(buffer, bytes, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
#endif
	free(buffer);
}

#if MPI_VERSION >= 4
SCENARIO(mpi4)
{
	MPI_Request request;

	MPI_Isendrecv(out, 12, MPI_CHAR, 1 - rank, 0, in, 12, MPI_CHAR, 1 - rank, 0, WORLD,
		      &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	if (rank == 0)
		MPI_Psend_init(out, 4, 5, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
	else
		MPI_Precv_init(in, 4, 5, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
	MPI_Start(&request);
	if (rank == 0)
		MPI_Pready_range(0, 3, request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Request_free(&request);
	MPI_Allreduce_init(out, in, 2, MPI_INT, MPI_BOR, WORLD, MPI_INFO_NULL, &request);
	for (int i = 0; i < 3; i++) {
		MPI_Startall(1, &request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
	MPI_Request_free(&request);
	MPI_Alltoallv_c(out, (MPI_Count[]){3, 3}, (MPI_Aint[]){0, 3}, MPI_INT, in,
			(MPI_Count[]){3, 3}, (MPI_Aint[]){0, 3}, MPI_INT, WORLD);
	rank ? MPI_Bcast(in, 1, MPI_INT, 0, WORLD) : MPI_Bcast_c(in, 1, MPI_INT, 0, WORLD);
}
#endif

/* A freed type's handle comes back as another type. */
SCENARIO(types)
{
	for (int length = 1; length <= 4; length++) {
		MPI_Datatype type;

		MPI_Type_vector(length, 1, 2, MPI_INT, &type);
		MPI_Type_commit(&type);
		MPI_Sendrecv(out, 1, type, rank, 0, in, 1, type, rank, 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Type_free(&type);
	}
}

SCENARIO(pcontrol)
{
	send_to_1(10, 1);
	MPI_Pcontrol(0);
	send_to_1(10, 1);
	MPI_Pcontrol(1);
	send_to_1(10, 1);
}

SCENARIO(keeps_errno)
{
	MPI_Request request;
	int flag;

	for (int i = 0; i < 3; i++) {
		errno = EDOM;
		MPI_Irecv(in, 1, MPI_SHORT, 0, 0, MPI_COMM_SELF, &request);
		MPI_Send(out, 1, MPI_SHORT, 0, 0, MPI_COMM_SELF);
		MPI_Testall(1, &request, &flag, MPI_STATUSES_IGNORE);
		MPI_Barrier(MPI_COMM_SELF);
		printf("%d\n", errno);
	}
}

enum { THREADS = 8, ROUNDS = 10000 };

static void in_parallel(void *(*work)(void *))
{
	pthread_t threads[THREADS];

	for (long i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, (void *)i);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* Thread t sends t + 1 bytes at a time to its own rank, on a communicator named after it. */
static MPI_Comm lanes[THREADS];

static void *exchange(void *argument)
{
	int thread = (int)(long)argument, index;
	char received[16];

	for (int round = 0; round < ROUNDS; round++) {
		MPI_Request requests[2];

		MPI_Irecv(received, 16, MPI_CHAR, MPI_ANY_SOURCE, 0, lanes[thread], &requests[1]);
		MPI_Isend(out, thread + 1, MPI_CHAR, rank, 0, lanes[thread], &requests[0]);
		if (round % 2)
			MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	}
	return NULL;
}

SCENARIO(threads)
{
	for (int i = 0; i < THREADS; i++) {
		MPI_Comm_dup(WORLD, &lanes[i]);
		MPI_Comm_set_name(lanes[i], (char[]){(char)('1' + i), 0});
	}
	in_parallel(exchange);
}

static MPI_Request handed[THREADS][2];

static void *finish_handed(void *argument)
{
	MPI_Waitall(2, handed[(long)argument], MPI_STATUSES_IGNORE);
	return NULL;
}

SCENARIO(other_threads_wait)
{
	for (int i = 0; i < THREADS; i++) {
		MPI_Irecv(in + 16 * i, 16, MPI_CHAR, rank, i, WORLD, &handed[i][0]);
		MPI_Isend(out, 5, MPI_CHAR, rank, i, WORLD, &handed[i][1]);
	}
	in_parallel(finish_handed);
}

SCENARIO(spawn)
{
	MPI_Comm other;

	MPI_Comm_get_parent(&other);
	if (other == MPI_COMM_NULL) {
		MPI_Comm_spawn(arguments[0], arguments + 1, 2, MPI_INFO_NULL, 0, WORLD, &other,
			       MPI_ERRCODES_IGNORE);
		MPI_Send(out, 6, MPI_CHAR, rank, 0, other);
	} else {
		MPI_Recv(in, 6, MPI_CHAR, rank, 0, other, MPI_STATUS_IGNORE);
	}
	MPI_Barrier(WORLD);
	MPI_Comm_disconnect(&other);
}

SCENARIO(churn)
{
	for (int i = 0; i < 500; i++) {
		MPI_Comm copy;

		MPI_Comm_dup(MPI_COMM_SELF, &copy);
		MPI_Barrier(copy);
		MPI_Comm_free(&copy);
	}
}

#if MPI_VERSION >= 4
SCENARIO(session)
{
	MPI_Session session;
	MPI_Group group;
	MPI_Comm comm;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
	MPI_Sendrecv_replace(in, 16, MPI_CHAR, 1 - rank, 0, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
	MPI_Group_free(&group);
	MPI_Comm_free(&comm);
	MPI_Session_finalize(&session);
}
#endif
