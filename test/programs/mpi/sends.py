"""100 sends and a sum through mpi4py, which loads MPI late."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
values = array("i", [1, 2, 3])
for _ in range(100):
    if world.rank == 0:
        world.Send(values, 1)
    else:
        world.Irecv(values, 0).Wait()
print(world.allreduce(1))
