/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/bytes.h"

#include "mpi/handles.h"

struct invocation {
	struct mpi_thread *thread;
	const struct mpi_call *call;
	const word *arguments;
	uint64_t began; /* by datatypes_now() */
	word comm;
	int rank; /* the destination or root; 0 if the call has neither */
};

/* The cache must not keep a type that was freed after the call began, not even just now. */
static uint64_t type_size(const struct invocation *this, word handle)
{
	struct cached_type *cached = mpi_cached_type(this->thread, handle);
	enum datatype_answer answer;
	uint64_t size;

	if (PEEK(cached->handle) == handle)
		return cached->size;
	answer = datatype_size(handle, this->began, &size);
	if (answer == DATATYPE_ASK_MPI)
		size = mpi_type_size(handle);
	else if (answer == DATATYPE_LOST)
		mpi_bytes_were_lost = true;
	cached->size = size;
	cached->handle = handle;
	if (datatypes_now() != this->began)
		cached->handle = 0;
	return size;
}

/* With a count of 0 the type may be null. */
static uint64_t bytes_of(const struct invocation *this, int64_t count, word type)
{
	return count > 0 ? count * type_size(this, mpi_handle(type)) : 0;
}

/* The count at this position, of the type at the next. */
static uint64_t buffer_bytes(const struct invocation *this, int at)
{
	word count = this->arguments[at];

	return bytes_of(this, this->call->flags & CALL_LARGE ? (int64_t)count : (int)count,
			this->arguments[at + 1]);
}

static int64_t count_in_array(const struct invocation *this, int at, int index)
{
	if (this->call->flags & CALL_LARGE)
		return ((const int64_t *)this->arguments[at])[index];
	return ((const int *)this->arguments[at])[index];
}

static bool is_in_place(const struct invocation *this)
{
	return this->arguments[0] == mpi_abi.in_place;
}

/* In place, a rank's block is the one that it has in the receive buffer. */
static uint64_t gather_bytes(const struct invocation *this)
{
	enum {
		RECEIVE_COUNT = 4,
		RECEIVE_TYPE_V = 6
	};

	if (!is_in_place(this))
		return buffer_bytes(this, this->call->count_at);
	if (this->call->payload == PAYLOAD_GATHER)
		return buffer_bytes(this, RECEIVE_COUNT);
	return bytes_of(this, count_in_array(this, RECEIVE_COUNT, mpi_comm_rank(this->comm)),
			this->arguments[RECEIVE_TYPE_V]);
}

/* The counts are followed by displacements, and then by the type or the types. */
static uint64_t uneven_blocks_bytes(const struct invocation *this, int at,
				    struct mpi_neighbours peers)
{
	word types = this->arguments[at + 2];
	bool one_type = this->call->payload == PAYLOAD_BLOCKS_V;
	uint64_t elements = 0, bytes = 0;

	for (int i = 0; i < peers.count; i++) {
		if (i < 64 && (peers.absent >> i & 1))
			continue;
		if (one_type)
			elements += count_in_array(this, at, i);
		else
			bytes += bytes_of(this, count_in_array(this, at, i),
					  mpi_handle_at(types, i));
	}
	return one_type ? bytes_of(this, elements, types) : bytes;
}

static uint64_t blocks_bytes(const struct invocation *this)
{
	const struct mpi_call *call = this->call;
	struct mpi_neighbours peers = { 0 };
	int at = call->count_at;

	if (call->rank_at && !mpi_comm_is_root(this->comm, this->rank))
		return 0;
	if (call->to_neighbours)
		peers = mpi_comm_neighbours(this->comm);
	else
		peers.count = mpi_comm_peers(this->comm);
	/* The arguments for receiving mirror those for sending, and stand for them in place. */
	if (is_in_place(this))
		at += call->payload == PAYLOAD_BLOCKS ? 3 : 4;
	if (call->payload != PAYLOAD_BLOCKS)
		return uneven_blocks_bytes(this, at, peers);
	return buffer_bytes(this, at) * (peers.count - __builtin_popcountll(peers.absent));
}

static uint64_t reduce_scatter_bytes(const struct invocation *this)
{
	int at = this->call->count_at;
	int64_t elements = 0;

	for (int i = mpi_comm_size(this->comm); i-- > 0;)
		elements += count_in_array(this, at, i);
	return bytes_of(this, elements, this->arguments[at + 1]);
}

uint64_t mpi_bytes_sent(struct mpi_thread *thread, const struct mpi_call *call,
			const word *arguments, uint64_t began)
{
	struct invocation this = {
		.thread = thread,
		.call = call,
		.arguments = arguments,
		.began = began,
		.comm = arguments[call->comm_at],
		.rank = call->rank_at ? (int)arguments[call->rank_at] : 0,
	};
	int at = call->count_at;

	if (call->op_at && mpi_handle(arguments[call->op_at]) == mpi_abi.no_op)
		return 0;
	/* In every ABI, MPI_PROC_NULL and MPI_ROOT are negative. */
	switch ((enum mpi_payload)call->payload) {
	case PAYLOAD_NONE:
		break;
	case PAYLOAD_BUFFER:
	case PAYLOAD_MESSAGE:
		return this.rank < 0 ? 0 : buffer_bytes(&this, at);
	case PAYLOAD_ELEMENT:
		return this.rank < 0 ? 0 : bytes_of(&this, 1, arguments[call->rank_at - 1]);
	case PAYLOAD_PARTITIONS:
		return this.rank < 0 ? 0 : (int)arguments[at - 1] * buffer_bytes(&this, at);
	case PAYLOAD_BROADCAST:
		return mpi_comm_is_root(this.comm, this.rank) ? buffer_bytes(&this, at) : 0;
	case PAYLOAD_GATHER:
	case PAYLOAD_GATHERV:
		return this.rank < 0 ? 0 : gather_bytes(&this);
	case PAYLOAD_BLOCKS:
	case PAYLOAD_BLOCKS_V:
	case PAYLOAD_BLOCKS_W:
		return blocks_bytes(&this);
	case PAYLOAD_REDUCE_SCATTER:
		return reduce_scatter_bytes(&this);
	case PAYLOAD_REDUCE_SCATTER_BLOCK:
		return mpi_comm_size(this.comm) * buffer_bytes(&this, at);
	}
	return 0;
}
