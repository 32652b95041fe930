/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "preload/simulator/fma.h"

#ifdef VGA_amd64

#include <cpuid.h>

/* By way of memory: VEX passes a helper only integers, and is slow to turn a double into one. */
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

Bool fma_replace(IRSB *out, const IRStmt *statement)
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

#else

Bool fma_replace(IRSB *out, const IRStmt *statement)
{
	return False;
}

#endif
