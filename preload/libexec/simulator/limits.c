/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "preload/libexec/simulator/limits.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_guest.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_vkiscnums.h"

#include "preload/libexec/simulator/instruction.h"

/* Valgrind's table has room for 30,000, and it ends the program when that is full. */
#define SEGMENTS_TO_WARN_AT 27000
#define CALLS_BETWEEN_COUNTS 256
#define LARGE_MAPPING ((UWord)16 << 30)

#ifdef VGA_amd64
#define WAY_OUT " The translator has no such limit: use '--engine translator'."
#else
#define WAY_OUT ""
#endif

#define SAY_ONCE(text)                                                \
	do {                                                          \
		static Bool has_said;                                 \
                                                                      \
		if (!has_said)                                        \
			VG_(printf)("dramtally: " text WAY_OUT "\n"); \
		has_said = True;                                      \
	} while (0)

#ifdef VGA_amd64

static void set_rounding(UWord mode)
{
	if (mode != Irrm_NEAREST)
		SAY_ONCE(
			"the program sets a rounding mode, which Valgrind ignores in most arithmetic, so its results may differ.");
}

static void set_other_modes(UWord note)
{
	if (note != EmNote_NONE)
		SAY_ONCE(
			"the program turns on floating-point traps or flushes denormals to zero, which Valgrind ignores, so its results may differ.");
}

static void use_x87(void)
{
	SAY_ONCE(
		"the program computes in long double, of which Valgrind keeps only 64 bits, so its results may differ.");
}

static void watch_put(IRSB *out, const IRStmt *put)
{
	IRExpr *value = put->Ist.Put.data;

	if (put->Ist.Put.offset == offsetof(VexGuestArchState, guest_SSEROUND))
		ir_call(out, "set_rounding", set_rounding, mkIRExprVec_1(value));
	if (put->Ist.Put.offset == offsetof(VexGuestArchState, guest_EMNOTE))
		ir_call(out, "set_other_modes", set_other_modes,
			mkIRExprVec_1(ir_value(out, IRExpr_Unop(Iop_32Uto64, value))));
}

void limits_watch_statement(IRSB *out, const IRStmt *statement)
{
	if (statement->tag == Ist_Put)
		watch_put(out, statement);
	if (statement->tag == Ist_IMark &&
	    is_x87_arithmetic((const uint8_t *)statement->Ist.IMark.addr, statement->Ist.IMark.len))
		ir_call(out, "use_x87", use_x87, mkIRExprVec_0());
}

#else

void limits_watch_statement(IRSB *out, const IRStmt *statement)
{
}

#endif

/* Given too little room, it returns how many segments there are, negated. */
void limits_before_syscall(ThreadId thread, UInt number, UWord *arguments, UInt count)
{
	static UInt calls;
	Addr start;

	if ((number == __NR_mmap || number == __NR_mprotect) &&
	    ++calls % CALLS_BETWEEN_COUNTS == 0 &&
	    -VG_(am_get_segment_starts)(~0U, &start, 1) > SEGMENTS_TO_WARN_AT)
		SAY_ONCE("the program has nearly 30,000 mappings, at which Valgrind will end it.");
}

void limits_after_syscall(ThreadId thread, UInt number, UWord *arguments, UInt count, SysRes result)
{
	if (number == __NR_mmap && sr_isError(result) && arguments[1] >= LARGE_MAPPING)
		SAY_ONCE(
			"a mapping of many GiB has failed, as Valgrind gives a program only part of the address space.");
}
