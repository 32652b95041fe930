# SPDX-License-Identifier: BSD-3-Clause
"""The same calls as tests/programs/mpi_bindings.c."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
out, into, numbers = array("d", [1] * 100), array("d", [0] * 100), array("i", [0] * 25)

for _ in range(10):
    if world.rank == 0:
        world.Send(out, 1)
    else:
        world.Recv(into, 0)
for _ in range(3):
    other = 1 - world.rank
    MPI.Request.Waitall([world.Irecv([into, 50, MPI.DOUBLE], other),
                         world.Isend([out, 50, MPI.DOUBLE], other)])
world.Bcast(numbers, 0)
world.Allreduce(MPI.IN_PLACE, [out, 7, MPI.DOUBLE])
world.Barrier()
file = MPI.File.Open(world, "data", MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_at_all(100 * world.rank, numbers)
file.Close()
if world.rank == 0:
    print("sum", int(out[0]))
