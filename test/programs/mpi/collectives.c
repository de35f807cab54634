/* Collectives, one-sided calls and files on three ranks, with null for whatever MPI ignores. */
#include "scenario.h"

#define NO_TYPE MPI_DATATYPE_NULL

static int out[64], in[64];
static const int uneven[] = {1, 2, 3}, offsets[] = {0, 8, 16}, byte_offsets[] = {0, 32, 64};

SCENARIO(rooted)
{
	MPI_Bcast(out, 2, MPI_INT, 1, WORLD);
	MPI_Reduce(rank == 1 ? MPI_IN_PLACE : out, rank == 1 ? in : NULL, 3, MPI_INT, MPI_SUM, 1,
		   WORLD);
	if (rank == 1) {
		MPI_Gather(MPI_IN_PLACE, -1, NO_TYPE, in, 2, MPI_INT, 1, WORLD);
		MPI_Gatherv(MPI_IN_PLACE, -1, NO_TYPE, in, uneven, offsets, MPI_INT, 1, WORLD);
		MPI_Scatter(out, 4, MPI_INT, MPI_IN_PLACE, -1, NO_TYPE, 1, WORLD);
		MPI_Scatterv(out, uneven, offsets, MPI_INT, MPI_IN_PLACE, -1, NO_TYPE, 1, WORLD);
	} else {
		MPI_Gather(out, 2, MPI_INT, NULL, -1, NO_TYPE, 1, WORLD);
		MPI_Gatherv(out, rank + 1, MPI_INT, NULL, NULL, NULL, NO_TYPE, 1, WORLD);
		MPI_Scatter(NULL, -1, NO_TYPE, in, 4, MPI_INT, 1, WORLD);
		MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, in, rank + 1, MPI_INT, 1, WORLD);
	}
}

SCENARIO(everyone)
{
	const int mine[] = {rank + 1, rank + 1, rank + 1};
	const MPI_Datatype theirs[] = {MPI_CHAR, MPI_SHORT, MPI_INT};
	const MPI_Datatype own[] = {theirs[rank], theirs[rank], theirs[rank]};
	MPI_Request requests[2];

	MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, WORLD);
	MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
	MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
	MPI_Reduce_scatter(out, in, uneven, MPI_INT, MPI_SUM, WORLD);
	MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD);
	MPI_Allgather(MPI_IN_PLACE, 0, NO_TYPE, in, 2, MPI_INT, WORLD);
	MPI_Allgatherv(out, rank + 1, MPI_INT, in, uneven, offsets, MPI_INT, WORLD);
	MPI_Alltoall(MPI_IN_PLACE, 0, NO_TYPE, in, 2, MPI_INT, WORLD);
	MPI_Alltoallv(out, uneven, offsets, MPI_INT, in, mine, offsets, MPI_INT, WORLD);
	MPI_Alltoallw(out, uneven, byte_offsets, theirs, in, mine, byte_offsets, own, WORLD);
	MPI_Iallgather(out, 1, MPI_INT, in, 1, MPI_INT, WORLD, &requests[0]);
	MPI_Ibarrier(WORLD, &requests[1]);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Ranks 0 and 1 are one group, and rank 2 the other. */
SCENARIO(between_groups)
{
	int root = rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0;
	MPI_Comm side, across;

	MPI_Comm_split(WORLD, rank == 2, 0, &side);
	MPI_Intercomm_create(side, 0, WORLD, rank == 2 ? 0 : 2, 0, &across);
	MPI_Bcast(out, 2, MPI_INT, root, across);
	MPI_Gather(out, 3, rank == 2 ? MPI_INT : NO_TYPE, in, 3, rank == 0 ? MPI_INT : NO_TYPE,
		   root, across);
	MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, across);
}

/* A line, so that the ends have one neighbour; then a star with its centre at rank 0. */
SCENARIO(neighbors)
{
	MPI_Comm line, star;

	MPI_Cart_create(WORLD, 1, &ranks, (int[]){0}, 0, &line);
	MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, line);
	MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, line);
	MPI_Dist_graph_create_adjacent(WORLD, rank != 0, (int[]){0}, uneven, rank ? 0 : 2,
				       (int[]){1, 2}, uneven, MPI_INFO_NULL, 0, &star);
	MPI_Neighbor_alltoallv(out, uneven, offsets, MPI_INT, in, &rank, offsets, MPI_INT, star);
}

SCENARIO(one_sided)
{
	int next = (rank + 1) % ranks, *memory;
	MPI_Request request;
	MPI_Win window;

	MPI_Win_allocate(256, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
	MPI_Win_fence(0, window);
	MPI_Put(out, 2, MPI_INT, next, 0, 2, MPI_INT, window);
	MPI_Put(out, 2, MPI_INT, MPI_PROC_NULL, 0, 2, MPI_INT, window);
	MPI_Get(in, 3, MPI_INT, next, 8, 3, MPI_INT, window);
	MPI_Accumulate(out, 4, MPI_INT, next, 16, 4, MPI_INT, MPI_SUM, window);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
	MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
	MPI_Get_accumulate(NULL, 0, NO_TYPE, in, 5, MPI_INT, next, 24, 5, MPI_INT, MPI_NO_OP,
			   window);
	MPI_Fetch_and_op(out, in + 8, MPI_INT, next, 32, MPI_SUM, window);
	MPI_Rget(in + 16, 6, MPI_INT, next, 40, 6, MPI_INT, window, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Win_unlock(next, window);
	MPI_Win_free(&window);
}

/* The file has 120 bytes, so the last reads come short. */
SCENARIO(files)
{
	MPI_Request request;
	MPI_File file;

	MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
	MPI_File_seek(file, 10 * rank, MPI_SEEK_SET);
	MPI_File_write_all(file, out, 10, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_sync(file);
	MPI_Barrier(WORLD);
	MPI_File_read_at(file, 25, in, 10, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_iread_at(file, 0, in, 7, MPI_INT, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
}
