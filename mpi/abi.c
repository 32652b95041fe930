/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/abi.h"

#include "preload/common/base/text.h"
#include "preload/lib/bind/loader.h"

#define LIBRARY_VERSION_BYTES 8192 /* the greatest MPI_MAX_LIBRARY_VERSION_STRING */
#define LIBRARY_NAME_BYTES 64

struct mpi_abi mpi_abi;

static const struct mpi_abi open_mpi_abi = {
	.handle_mask = UINTPTR_MAX,
	.in_place = 1,
	.root = -4,
	.cartesian = 1,
	.graph = 2,
};

/* Also that of Intel MPI, Cray MPICH and MVAPICH. */
static const struct mpi_abi mpich_abi = {
	.handle_mask = UINT32_MAX,
	.comm_world = 0x44000000,
	.no_op = 0x5800000e,
	.in_place = UINTPTR_MAX,
	.root = -3,
	.cartesian = 2,
	.graph = 1,
};

static const struct mpi_abi standard_abi = {
	.handle_mask = UINTPTR_MAX,
	.comm_world = 0x101,
	.no_op = 0x3d,
	.in_place = 1,
	.root = -4,
	.cartesian = 211,
	.graph = 212,
};

#define QUERIES(X)                                  \
	X(Comm_rank, word, int *)                   \
	X(Comm_size, word, int *)                   \
	X(Comm_remote_size, word, int *)            \
	X(Comm_test_inter, word, int *)             \
	X(Type_size_x, word, int64_t *)             \
	X(Topo_test, word, int *)                   \
	X(Cartdim_get, word, int *)                 \
	X(Cart_shift, word, int, int, int *, int *) \
	X(Graph_neighbors_count, word, int, int *)  \
	X(Dist_graph_neighbors_count, word, int *, int *, int *)

static struct {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
	QUERIES(DECLARE)
} pmpi;

static bool find_queries(const struct dynamic *library)
{
	bool found = true;

#define FIND(name, ...) found = found && (pmpi.name = dynamic_find(library, "PMPI_" #name));
	QUERIES(FIND)
	return found;
}

/*
 * A program holds its own copy of the handles that it uses, and the library's is then dead. The
 * library's GOT tells which one is alive.
 */
static word open_mpi_handle(const struct dynamic *library, const char *name)
{
	void **slot = dynamic_find_slot(library, name);

	return (word)(slot ? *slot : loader_find_global(name) ?: dynamic_find(library, name));
}

/*
 * A wrong handle is fatal. The version alone is no proof: MPICH gives the same one for both of its
 * ABIs, and a translating layer gives that of the MPI beneath it. Such a layer has no MPIR_Dup_fn,
 * and has that MPI either beside it or hidden by dlmopen().
 */
static struct mpi_abi identify(const struct image *image, const char *version, bool is_alone)
{
	const struct dynamic *library = &image->dynamic;

	if (!find_queries(library))
		return (struct mpi_abi){ 0 };
	if (text_starts_with(text_base_name(image->info.dlpi_name), "libmpi_abi."))
		return standard_abi;
	if (dynamic_defines(library, "ompi_mpi_comm_world")) {
		struct mpi_abi abi = open_mpi_abi;

		abi.comm_world = open_mpi_handle(library, "ompi_mpi_comm_world");
		abi.no_op = open_mpi_handle(library, "ompi_mpi_op_no_op");
		return abi;
	}
	if (!strstr(version, "MPICH") && !strstr(version, "MVAPICH") &&
	    !strstr(version, "Intel(R) MPI"))
		return (struct mpi_abi){ 0 };
	if (dynamic_defines(library, "MPIR_Dup_fn") ||
	    (is_alone && !dynamic_find_slot(library, "dlmopen")))
		return mpich_abi;
	return (struct mpi_abi){ 0 };
}

/* Up to the first comma or line's end, with single spaces: "Open MPI v4.1.4". */
static void shorten_version(char *version)
{
	size_t length = 0;

	for (const char *c = version; !strchr(",\n", *c) && length < LIBRARY_NAME_BYTES; c++) {
		if (*c != ' ' && *c != '\t')
			version[length++] = *c;
		else if (length > 0 && version[length - 1] != ' ')
			version[length++] = ' ';
	}
	version[length] = '\0';
}

void mpi_abi_recognise(const struct image *library, bool is_alone, struct mpi_world *world)
{
	static char version[LIBRARY_VERSION_BYTES + 1];
	int (*get_version)(char *, int *) =
		dynamic_find(&library->dynamic, "PMPI_Get_library_version");
	int length;

	if (!get_version || get_version(version, &length) != 0)
		version[0] = '\0';
	mpi_abi = identify(library, version, is_alone);
	shorten_version(version);
	world->library = version;
	world->bytes_known = mpi_abi_is_known();
}

word mpi_handle_at(word array, size_t index)
{
	if (mpi_abi.handle_mask == UINT32_MAX)
		return ((const uint32_t *)array)[index];
	return ((const word *)array)[index];
}

static int ask(int (*query)(word, int *), word comm)
{
	int answer = 0;

	query(comm, &answer);
	return answer;
}

int mpi_comm_rank(word comm)
{
	return ask(pmpi.Comm_rank, comm);
}

int mpi_comm_size(word comm)
{
	return ask(pmpi.Comm_size, comm);
}

int mpi_comm_peers(word comm)
{
	return ask(ask(pmpi.Comm_test_inter, comm) ? pmpi.Comm_remote_size : pmpi.Comm_size, comm);
}

bool mpi_comm_is_root(word comm, int root)
{
	if (root < 0)
		return root == mpi_abi.root;
	return root == mpi_comm_rank(comm) && !ask(pmpi.Comm_test_inter, comm);
}

uint64_t mpi_type_size(word type)
{
	int64_t size = 0;

	pmpi.Type_size_x(type, &size);
	return MAX(size, 0);
}

static struct mpi_neighbours grid_neighbours(word comm)
{
	struct mpi_neighbours neighbours = { .count = 2 * ask(pmpi.Cartdim_get, comm) };

	for (int block = 0; block < MIN(neighbours.count, 64); block += 2) {
		int below = 0, above = 0;

		pmpi.Cart_shift(comm, block / 2, 1, &below, &above);
		neighbours.absent |= (uint64_t)((below < 0) + 2 * (above < 0)) << block;
	}
	return neighbours;
}

struct mpi_neighbours mpi_comm_neighbours(word comm)
{
	struct mpi_neighbours neighbours = { 0 };
	int topology = ask(pmpi.Topo_test, comm);
	int sources, weighted;

	if (topology == mpi_abi.cartesian)
		return grid_neighbours(comm);
	if (topology == mpi_abi.graph)
		pmpi.Graph_neighbors_count(comm, mpi_comm_rank(comm), &neighbours.count);
	else
		pmpi.Dist_graph_neighbors_count(comm, &sources, &neighbours.count, &weighted);
	return neighbours;
}
