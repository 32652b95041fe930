/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "preload/common/cache/cache.h"
#include "preload/libexec/simulator/ir.h"

/*
 * Makes a block write down its memory accesses, for the cache to take in batches. A call for each
 * access, even one that is mostly skipped, would have VEX spill the vector registers around it.
 */

#define TRACE_OPEN_MAX 8

/* An address as a temporary, or IRTemp_INVALID for none, plus a constant. */
struct origin {
	IRTemp base;
	ULong offset;
};

/* An entry that later accesses nearby may still widen, by changing its two constants. */
struct open_access {
	struct origin start;
	unsigned int size;
	enum access_kind kind;
	IRConst *displacement;
	IRConst *tag;
};

struct tracer {
	IRSB *out;
	unsigned int entry;
	struct origin *origins; /* of each temporary; NULL if the block leaves memory alone */
	IRExpr *first_entry;
	unsigned int entries;
	unsigned int committed;
	struct open_access open[TRACE_OPEN_MAX];
};

/* Adds to "out" what has to come before the block's first instruction. */
void trace_begin(struct tracer *tracer, const IRSB *in, IRSB *out, unsigned int entry);

/* Call it just before the statement is added. */
void trace_statement(struct tracer *tracer, const IRStmt *statement, Bool streams);

/* Call it before each way out of the block. */
void trace_commit(struct tracer *tracer);
