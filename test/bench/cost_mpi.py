"""The loop of cost_mpi.c, through mpi4py."""
import array
import sys

from cost import report_cost
from mpi4py import MPI


def talk_to_self(iterations):
    sent, received, total = (array.array("d", [1]) for _ in range(3))
    world, alone = MPI.COMM_WORLD, MPI.COMM_SELF
    for _ in range(iterations):
        request = world.Irecv(received, 0, 0)
        world.Send(sent, 0, 0)
        request.Wait()
        alone.Allreduce(received, total)


report_cost(talk_to_self, int(sys.argv[1]), operations=4)
