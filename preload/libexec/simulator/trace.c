/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "preload/libexec/simulator/trace.h"

#include "pub_tool_libcassert.h"

#include "preload/libexec/simulator/counts.h"

struct touch {
	IRExpr *address; /* NULL if the statement leaves memory alone */
	Int size;
	Bool writes;
	IRExpr *guard; /* NULL if it always happens */
};

static Int size_of(const IRTypeEnv *types, const IRExpr *data)
{
	return sizeofIRType(typeOfIRExpr(types, data));
}

static struct touch guarded_load(const IRLoadG *load)
{
	IRType result, loaded;

	typeOfIRLoadGOp(load->cvt, &result, &loaded);
	return (struct touch){ load->addr, sizeofIRType(loaded), False, load->guard };
}

static struct touch find_touch(const IRTypeEnv *types, const IRStmt *statement)
{
	const __typeof__(statement->Ist) *is = &statement->Ist;

	switch (statement->tag) {
	case Ist_WrTmp:
		if (is->WrTmp.data->tag != Iex_Load)
			break;
		return (struct touch){ is->WrTmp.data->Iex.Load.addr,
				       size_of(types, is->WrTmp.data) };
	case Ist_Store:
		return (struct touch){ is->Store.addr, size_of(types, is->Store.data), True };
	case Ist_LoadG:
		return guarded_load(is->LoadG.details);
	case Ist_StoreG:
		return (struct touch){ is->StoreG.details->addr,
				       size_of(types, is->StoreG.details->data), True,
				       is->StoreG.details->guard };
	/* Atomic accesses are aligned, so their first byte tells their line. */
	case Ist_CAS:
		return (struct touch){ is->CAS.details->addr, 1, True };
	case Ist_LLSC:
		return (struct touch){ is->LLSC.addr, 1, is->LLSC.storedata != NULL };
	case Ist_Dirty:
		return (struct touch){ is->Dirty.details->mAddr,
				       VG_MIN(is->Dirty.details->mSize, ACCESS_SIZE_MAX),
				       is->Dirty.details->mFx != Ifx_Read,
				       is->Dirty.details->guard };
	default:
		break;
	}
	return (struct touch){};
}

static Bool touches_memory(const IRSB *block)
{
	for (Int i = 0; i < block->stmts_used; i++)
		if (find_touch(block->tyenv, block->stmts[i]).address)
			return True;
	return False;
}

void trace_begin(struct tracer *tracer, const IRSB *in, IRSB *out, unsigned int entry)
{
	IRExpr *next, *full;

	*tracer = (struct tracer){ out, entry };
	if (!touches_memory(in))
		return;
	tracer->origins = LibVEX_Alloc(in->tyenv->types_used * sizeof(struct origin));
	for (Int i = 0; i < in->tyenv->types_used; i++)
		tracer->origins[i] = (struct origin){ i };

	next = ir_load_word(out, &running.next_access);
	full = ir_value(out,
			IRExpr_Binop(Iop_CmpLT64U, ir_pointer(&running.trace[TRACE_BATCH]), next));
	ir_call(out, "counts_run_trace", counts_run_trace, mkIRExprVec_0())->guard = full;
	tracer->first_entry = ir_load_word(out, &running.next_access);
}

static struct origin origin_of(const struct tracer *tracer, const IRExpr *atom)
{
	if (atom->tag == Iex_Const)
		return (struct origin){ IRTemp_INVALID, atom->Iex.Const.con->Ico.U64 };
	return tracer->origins[atom->Iex.RdTmp.tmp];
}

static void follow_arithmetic(struct tracer *tracer, IRTemp result, const IRExpr *value)
{
	const __typeof__(value->Iex.Binop) *sum = &value->Iex.Binop;
	struct origin origin;
	ULong amount;

	if (value->tag != Iex_Binop || (sum->op != Iop_Add64 && sum->op != Iop_Sub64) ||
	    sum->arg2->tag != Iex_Const)
		return;
	origin = origin_of(tracer, sum->arg1);
	amount = sum->arg2->Iex.Const.con->Ico.U64;
	origin.offset += sum->op == Iop_Add64 ? amount : -amount;
	tracer->origins[result] = origin;
}

/*
 * Accesses that span no more than a line's length touch only the lines of their two ends, so one
 * entry stands for them exactly. That takes care of pushes, structs and unrolled loops.
 */
static Bool widen(struct tracer *tracer, struct origin origin, Int size, enum access_kind kind)
{
	for (struct open_access *open = tracer->open; open < tracer->open + TRACE_OPEN_MAX;
	     open++) {
		Long distance = (Long)(origin.offset - open->start.offset), low, high;

		if (!open->tag || open->start.base != origin.base || open->kind != kind ||
		    distance < -CACHE_LINE || distance > CACHE_LINE)
			continue;
		low = VG_MIN(distance, 0);
		high = VG_MAX(distance + size, (Long)open->size);
		if (high - low > CACHE_LINE)
			continue;
		open->start.offset += low;
		open->size = high - low;
		open->displacement->Ico.U64 += low;
		open->tag->Ico.U64 = access_tag(kind, open->size, tracer->entry);
		return True;
	}
	return False;
}

static void add_entry(struct tracer *tracer, IRExpr *address, IRExpr *tag)
{
	ULong entry = tracer->entries++ * sizeof(struct access);
	IRSB *out = tracer->out;

	tl_assert(tracer->entries < TRACE_SLACK);
	ir_store(out, ir_add(out, tracer->first_entry, entry), address);
	ir_store(out, ir_add(out, tracer->first_entry, entry + offsetof(struct access, tag)), tag);
}

static void add_open_entry(struct tracer *tracer, const struct touch *touch, enum access_kind kind)
{
	struct open_access *open = &tracer->open[tracer->entries % TRACE_OPEN_MAX];
	IRExpr *address;

	*open = (struct open_access){ origin_of(tracer, touch->address), touch->size, kind,
				      IRConst_U64(0),
				      IRConst_U64(access_tag(kind, touch->size, tracer->entry)) };
	address = IRExpr_Binop(Iop_Add64, touch->address, IRExpr_Const(open->displacement));
	add_entry(tracer, ir_value(tracer->out, address), IRExpr_Const(open->tag));
}

void trace_statement(struct tracer *tracer, const IRStmt *statement, Bool streams)
{
	struct touch touch = find_touch(tracer->out->tyenv, statement);
	enum access_kind kind = !touch.writes ? ACCESS_READ
				: streams     ? ACCESS_STREAM
					      : ACCESS_WRITE;

	if (!tracer->origins)
		return;
	if (statement->tag == Ist_WrTmp)
		follow_arithmetic(tracer, statement->Ist.WrTmp.tmp, statement->Ist.WrTmp.data);
	if (!touch.address)
		return;
	/* An access that does not happen goes to line 0, which costs at most its one miss. */
	if (touch.guard)
		touch.address =
			ir_value(tracer->out, IRExpr_ITE(touch.guard, touch.address, ir_word(0)));
	if (touch.guard || kind == ACCESS_STREAM)
		add_entry(tracer, touch.address,
			  ir_word(access_tag(kind, touch.size, tracer->entry)));
	else if (!widen(tracer, origin_of(tracer, touch.address), touch.size, kind))
		add_open_entry(tracer, &touch, kind);
}

void trace_commit(struct tracer *tracer)
{
	IRSB *out = tracer->out;

	if (tracer->entries > tracer->committed)
		ir_store(out, ir_pointer(&running.next_access),
			 ir_add(out, tracer->first_entry, tracer->entries * sizeof(struct access)));
	tracer->committed = tracer->entries;
	for (Int i = 0; i < TRACE_OPEN_MAX; i++)
		tracer->open[i].tag = NULL;
}
