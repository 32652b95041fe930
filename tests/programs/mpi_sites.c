/* SPDX-License-Identifier: BSD-3-Clause */
/* One function of MPI, called from many places: 1,000 on one line, and first two with sizes of
 * their own. */
#include <mpi.h>

#define TEN(call) call, call, call, call, call, call, call, call, call, call

static char out[4096], in[sizeof(out)];

#define SWAP(bytes)                                                                        \
	MPI_Sendrecv(out, bytes, MPI_BYTE, 0, 0, in, bytes, MPI_BYTE, 0, 0, MPI_COMM_SELF, \
		     MPI_STATUS_IGNORE)

static __attribute__((noinline)) void halo(void)
{
	for (int i = 0; i < 300; i++)
		SWAP(8);
}

static __attribute__((noinline)) void field(void)
{
	for (int i = 0; i < 20; i++)
		SWAP(4096);
}

/* NOLINTNEXTLINE(readability-function-size): it is meant to have many calls */
static __attribute__((noinline)) void crowd(void)
{
	for (int i = 0; i < 2; i++)
		TEN((TEN((TEN(SWAP(1))))));
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	halo();
	field();
	crowd();
	return MPI_Finalize();
}
