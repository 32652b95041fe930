/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>

#include "mpi/calls.h"
#include "preload/lib/api/runtime.h"

/* The handles and constants of the MPI that is recorded, and what we ask of it. */

struct mpi_abi {
	word handle_mask; /* 0 for an unknown MPI, none of whose handles is ever touched */
	word comm_world;
	word no_op;
	word in_place;
	int root;
	int cartesian;
	int graph;
};

extern __attribute__((visibility("hidden"))) struct mpi_abi mpi_abi;

/*
 * Sets mpi_abi and the world's library, once this MPI is initialised. It is alone if the process
 * has loaded no other with a profiling interface.
 */
void mpi_abi_recognise(const struct image *library, bool is_alone, struct mpi_world *world);

static inline bool mpi_abi_is_known(void)
{
	return mpi_abi.handle_mask != 0;
}

static inline word mpi_handle(word argument)
{
	return argument & mpi_abi.handle_mask;
}

/* An element of an array of handles. */
word mpi_handle_at(word array, size_t index);

/* These are all local, and need a known MPI and a valid handle. */
int mpi_comm_rank(word comm);
int mpi_comm_size(word comm);
/* The size of the group that a collective sends to: an intercommunicator's remote one. */
int mpi_comm_peers(word comm);
bool mpi_comm_is_root(word comm, int root);
uint64_t mpi_type_size(word type);

/* The blocks in the send buffer of a neighbourhood collective. */
struct mpi_neighbours {
	int count;
	uint64_t absent; /* a bit for each block that lies off the edge of a grid */
};

struct mpi_neighbours mpi_comm_neighbours(word comm);
