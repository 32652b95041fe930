/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "preload/libexec/simulator/shortcuts.h"

#ifdef VGA_amd64

#include <cpuid.h>

/*
 * Operands go through memory: VEX passes only integers to a helper function, and is slow to turn a
 * double into one.
 */
static union operand {
	double as_double;
	float as_float;
} operands[3];

static void __attribute__((target("fma"))) fuse_doubles(void)
{
	operands[0].as_double =
		__builtin_fma(operands[0].as_double, operands[1].as_double, operands[2].as_double);
}

static void __attribute__((target("fma"))) fuse_floats(void)
{
	operands[0].as_float =
		__builtin_fmaf(operands[0].as_float, operands[1].as_float, operands[2].as_float);
}

/* Asked once, since a hypervisor takes long to answer. */
static Bool processor_has_fma(void)
{
	static unsigned int features;
	unsigned int unused;

	if (!features)
		__get_cpuid(1, &unused, &unused, &features, &unused);
	return (features & bit_FMA) != 0;
}

/* Runs a fused multiply-add on the processor. VEX would emulate it in software. */
static Bool fuse_in_hardware(IRSB *out, const IRStmt *statement)
{
	const IRQop *fused;
	Bool doubles;

	if (statement->tag != Ist_WrTmp || statement->Ist.WrTmp.data->tag != Iex_Qop)
		return False;
	fused = statement->Ist.WrTmp.data->Iex.Qop.details;
	doubles = fused->op == Iop_MAddF64;
	if ((!doubles && fused->op != Iop_MAddF32) || !processor_has_fma())
		return False;

	ir_store(out, ir_pointer(&operands[0]), fused->arg2);
	ir_store(out, ir_pointer(&operands[1]), fused->arg3);
	ir_store(out, ir_pointer(&operands[2]), fused->arg4);
	ir_call(out, "fuse", doubles ? fuse_doubles : fuse_floats, mkIRExprVec_0());
	addStmtToIRSB(out, IRStmt_WrTmp(statement->Ist.WrTmp.tmp,
					IRExpr_Load(Iend_LE, doubles ? Ity_F64 : Ity_F32,
						    ir_pointer(&operands[0]))));
	return True;
}

/*
 * If the same instruction's previous write zeroed a vector register, returns that register's
 * offset; otherwise -1.
 */
static Int zeroed_before(const IRSB *in, Int index)
{
	const IRStmt *before;
	const IRExpr *data;

	do
		before = in->stmts[--index];
	while (before->tag == Ist_WrTmp || before->tag == Ist_NoOp);
	data = before->tag == Ist_Put ? before->Ist.Put.data : NULL;
	if (!data || data->tag != Iex_Const || data->Iex.Const.con->tag != Ico_V128 ||
	    data->Iex.Const.con->Ico.V128 != 0)
		return -1;
	return before->Ist.Put.offset;
}

/*
 * A scalar load zeroes a register and then writes its low part. The processor cannot forward two
 * writes to the read that follows, and stalls: so write it whole.
 */
static Bool write_register_whole(IRSB *out, const IRSB *in, Int index)
{
	const IRStmt *statement = in->stmts[index];
	IRExpr *whole;
	IRType type;

	if (statement->tag != Ist_Put || zeroed_before(in, index) != statement->Ist.Put.offset)
		return False;
	type = typeOfIRExpr(in->tyenv, statement->Ist.Put.data);
	if (type != Ity_I64 && type != Ity_I32)
		return False;
	whole = IRExpr_Unop(type == Ity_I64 ? Iop_64UtoV128 : Iop_32UtoV128,
			    statement->Ist.Put.data);
	addStmtToIRSB(out, IRStmt_Put(statement->Ist.Put.offset, ir_value(out, whole)));
	return True;
}

Bool shortcut_statement(IRSB *out, const IRSB *in, Int index)
{
	return fuse_in_hardware(out, in->stmts[index]) || write_register_whole(out, in, index);
}

#else

Bool shortcut_statement(IRSB *out, const IRSB *in, Int index)
{
	return False;
}

#endif
