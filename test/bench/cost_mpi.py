"""The loop of cost_mpi.c, through mpi4py."""
import array
import sys

from mpi4py import MPI


def talk_to_self(iterations):
    sent, received, total = (array.array("d", [1]) for _ in range(3))
    world, alone = MPI.COMM_WORLD, MPI.COMM_SELF
    for _ in range(iterations):
        request = world.Irecv(received, 0, 0)
        world.Send(sent, 0, 0)
        request.Wait()
        alone.Allreduce(received, total)


ITERATIONS = int(sys.argv[1])
start = MPI.Wtime()
talk_to_self(ITERATIONS)
print("ns_per_op %.2f" % ((MPI.Wtime() - start) * 1e9 / 4 / ITERATIONS))
