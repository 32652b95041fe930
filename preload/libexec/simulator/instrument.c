/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "preload/libexec/simulator/instrument.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_vki.h"

#include "preload/libexec/simulator/counts.h"
#include "preload/libexec/simulator/instruction.h"
#include "preload/libexec/simulator/limits.h"
#include "preload/libexec/simulator/shortcuts.h"
#include "preload/libexec/simulator/trace.h"

#ifdef VGA_amd64
#define decode decode_amd64
#define name_refused name_refused_amd64
#define PORTABLE_FLAGS "-march=haswell (Intel's compilers: -xCORE-AVX2)"
#define OTHER_WAY "use '--engine translator', or "
#else
#define decode decode_arm64
#define name_refused name_refused_arm64
#define PORTABLE_FLAGS "-march=armv8-a"
#define OTHER_WAY ""
#endif

/* Enough of an instruction to tell its kind. */
#define OPENING_BYTES 4

static void explain_refusal(Addr address)
{
	static Bool explained;
	Bool readable = VG_(am_is_valid_for_client)(address, OPENING_BYTES, VKI_PROT_READ);
	const char *name = name_refused((const uint8_t *)address, readable ? OPENING_BYTES : 0);
	const NSegment *segment = VG_(am_find_nsegment)(address);
	const HChar *file = segment ? VG_(am_get_filename)(segment) : NULL;

	if (!name || explained)
		return;
	explained = True;
	VG_(printf)
	("dramtally: %s uses %s that Valgrind lacks, so the program gets SIGILL. To simulate it, " OTHER_WAY
	 "rebuild that file with " PORTABLE_FLAGS " in place of -march=native or the like.\n",
	 file ? file : "generated code", name);
}

static void add_to_counter(IRSB *out, uint64_t *counter, uint64_t amount)
{
	if (amount)
		ir_store(out, ir_pointer(counter), ir_add(out, ir_load_word(out, counter), amount));
}

/*
 * FLOPs are summed once, at translation. The block only adds those sums before each of its exits.
 */
static void commit(struct tracer *tracer, uint64_t flops[COUNTER_READ_BYTES])
{
	uint64_t total = 0;

	for (int i = 0; i < COUNTER_READ_BYTES; i++) {
		add_to_counter(tracer->out, &running.flops[i], flops[i]);
		total += flops[i];
		flops[i] = 0;
	}
	if (tracer->entry)
		add_to_counter(tracer->out, &running.entries[tracer->entry].flops, total);
	trace_commit(tracer);
}

IRSB *instrument_block(const IRSB *in, Addr address, Bool with_profile)
{
	IRSB *out = deepCopyIRSBExceptStmts(in);
	uint64_t flops[COUNTER_READ_BYTES] = {};
	struct instruction instruction = {};
	struct tracer tracer;
	Int i = 0;

	/* What precedes the first instruction is Valgrind's own. */
	while (i < in->stmts_used && in->stmts[i]->tag != Ist_IMark)
		addStmtToIRSB(out, in->stmts[i++]);
	trace_begin(&tracer, in, out, with_profile ? counts_profile_entry(address) : 0);

	for (; i < in->stmts_used; i++) {
		IRStmt *statement = in->stmts[i];

		if (statement->tag == Ist_IMark) {
			instruction = decode((const uint8_t *)statement->Ist.IMark.addr,
					     statement->Ist.IMark.len);
			flops[instruction.counter] += instruction.flops;
		}
		if (statement->tag == Ist_Exit)
			commit(&tracer, flops);
		trace_statement(&tracer, statement, instruction.streams);
		if (!shortcut_statement(out, in, i))
			addStmtToIRSB(out, statement);
		limits_watch_statement(out, statement);
	}
	commit(&tracer, flops);
	if (in->jumpkind == Ijk_NoDecode)
		ir_call(out, "explain_refusal", explain_refusal, mkIRExprVec_1(in->next));
	return out;
}
