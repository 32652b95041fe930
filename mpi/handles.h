/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/calls.h"

/* What we remember of MPI's handles. Safe in any thread. */

/* The bytes that each start of a persistent request sends; 0 for a request that is not known. */
void persistent_remember(word request, uint64_t bytes);
void persistent_forget(word request);
uint64_t persistent_bytes(word request);

/*
 * A call's bytes are worked out when it has returned. By then another thread, or a callback, may
 * have freed its datatype, and to ask MPI about that would be fatal. So the size of a derived type
 * is taken when it is committed, and kept for a while after it is freed. Commits and frees are
 * numbered, and a call notes the number at which it began.
 */
uint64_t datatypes_now(void);
void datatype_committed(word type, uint64_t size);
void datatype_freed(word type);

enum datatype_answer {
	DATATYPE_KNOWN,
	DATATYPE_ASK_MPI, /* it is predefined, or else has not been freed since the call began */
	DATATYPE_LOST,
};

enum datatype_answer datatype_size(word type, uint64_t call_began, uint64_t *size);

void handles_forked(void);
