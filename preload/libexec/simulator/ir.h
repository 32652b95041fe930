/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "pub_tool_basics.h"
#include "pub_tool_machine.h"
#include "pub_tool_tooliface.h"

/* Short ways to add to a block of VEX's intermediate code, in which operands must be atoms. */

static inline IRExpr *ir_word(ULong value)
{
	return IRExpr_Const(IRConst_U64(value));
}

static inline IRExpr *ir_pointer(const void *pointer)
{
	return ir_word((HWord)pointer);
}

/* Evaluates the expression here, and gives an atom for its value. */
static inline IRExpr *ir_value(IRSB *out, IRExpr *expression)
{
	IRTemp temporary = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, expression));

	addStmtToIRSB(out, IRStmt_WrTmp(temporary, expression));
	return IRExpr_RdTmp(temporary);
}

static inline IRExpr *ir_add(IRSB *out, IRExpr *atom, ULong amount)
{
	return ir_value(out, IRExpr_Binop(Iop_Add64, atom, ir_word(amount)));
}

static inline IRExpr *ir_load_word(IRSB *out, const void *from)
{
	return ir_value(out, IRExpr_Load(Iend_LE, Ity_I64, ir_pointer(from)));
}

static inline void ir_store(IRSB *out, IRExpr *address, IRExpr *atom)
{
	addStmtToIRSB(out, IRStmt_Store(Iend_LE, address, atom));
}

/* The call stays open to changes, such as a guard. */
static inline IRDirty *ir_call(IRSB *out, const HChar *name, void *function, IRExpr **arguments)
{
	IRDirty *call = unsafeIRDirty_0_N(0, name, VG_(fnptr_to_fnentry)(function), arguments);

	addStmtToIRSB(out, IRStmt_Dirty(call));
	return call;
}
