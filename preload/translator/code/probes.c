/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/code/probes.h"

#include "preload/common/base/macro.h"
#include "preload/translator/code/counting.h"

/* How far back to look for a probe to share, and for a place where the flags are dead. */
#define SHARED_PROBES_MAX 48
#define HOISTED_STEPS_MAX 48

struct planned {
	struct memory_access access; /* of a shared probe, the span of all that it stands for */
	const struct step *step;     /* the first of them */
	bool is_open;		     /* its registers have not changed since */
	bool is_dropped;
	struct planned *next; /* before the same step */
};

static struct {
	const struct step *first;
	bool has_emitted;
	struct planned probes[2 * REGION_STEPS_MAX];
	size_t count;
	struct planned *before[REGION_STEPS_MAX];
} block;

static unsigned int gprs_of(const struct memory_access *access)
{
	const struct address *address = &access->address;
	bool has_index = address->index != GPR_NONE && access->shape != SHAPE_GATHERED;

	return (address->base == GPR_NONE ? 0 : GPR_BIT(address->base)) |
	       (has_index ? GPR_BIT(address->index) : 0);
}

bool needs_probe(const struct memory_access *access)
{
	const struct address *address = &access->address;

	return !address->is_absolute && (address->base != GPR_RSP || address->index != GPR_NONE) &&
	       address->displacement < INT32_MAX - PROBE_SPAN_MAX;
}

static int64_t end_of(const struct memory_access *access)
{
	return access->address.displacement + access->size;
}

static bool has_same_registers(const struct address *a, const struct address *b)
{
	return a->base == b->base && a->index == b->index && a->scale == b->scale &&
	       a->is_in_fs == b->is_in_fs;
}

/*
 * With a gap of less than a line between them, every line of the span is touched. A streaming store
 * is counted by its bytes, so there can be no gap, and no overlap.
 */
static bool try_to_share(struct memory_access *span, const struct memory_access *access)
{
	int64_t start = MIN(span->address.displacement, access->address.displacement);
	int64_t size = MAX(end_of(span), end_of(access)) - start;
	int64_t gap = size - span->size - access->size;

	if (span->kind != access->kind || size > PROBE_SPAN_MAX || gap >= CACHE_LINE ||
	    (span->kind == ACCESS_STREAM && gap != 0))
		return false;
	span->address.displacement = start;
	span->size = size;
	return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): "probe" is declared here */
#define FOR_EACH_OPEN_PROBE(probe)                                                     \
	for (struct planned *probe =                                                   \
		     block.probes + block.count - MIN(block.count, SHARED_PROBES_MAX); \
	     probe < block.probes + block.count; probe++)                              \
		if (probe->is_open)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A write fetches its line anyway. */
static void drop_reads_within(const struct memory_access *write)
{
	FOR_EACH_OPEN_PROBE(probe) {
		const struct memory_access *read = &probe->access;

		if (read->kind == ACCESS_READ &&
		    has_same_registers(&read->address, &write->address) &&
		    read->address.displacement >= write->address.displacement &&
		    end_of(read) <= end_of(write)) {
			probe->is_dropped = true;
			probe->is_open = false;
		}
	}
}

/*
 * The nearest step before which the flags are dead and the address is the same. Failing that the
 * earliest, so that several probes can share one saving of the flags.
 */
static const struct step *choose_position(const struct step *step,
					  const struct memory_access *access)
{
	const struct step *at = step;

	while (access->shape == SHAPE_WHOLE && at->live_flags && at > block.first &&
	       step - at < HOISTED_STEPS_MAX && !(at[-1].decoded.gprs_written & gprs_of(access)))
		at--;
	return at;
}

static const struct memory_access *add_access(const struct step *step,
					      const struct memory_access *access)
{
	struct planned *added = &block.probes[block.count], **last;

	FOR_EACH_OPEN_PROBE(probe) {
		if (access->shape == SHAPE_WHOLE &&
		    has_same_registers(&probe->access.address, &access->address) &&
		    try_to_share(&probe->access, access))
			return &probe->access;
	}
	*added = (struct planned){ *access, step, .is_open = access->shape == SHAPE_WHOLE };
	if (access->size > PROBE_SPAN_MAX)
		added->access.size = PROBE_SPAN_MAX;
	for (last = &block.before[choose_position(step, access) - block.first]; *last;)
		last = &(*last)->next;
	*last = added;
	block.count++;
	return &added->access;
}

static void plan_step(const struct step *step)
{
	block.before[step - block.first] = NULL;
	FOR_EACH(access, step->decoded.accesses, step->decoded.access_count) {
		const struct memory_access *span =
			needs_probe(access) ? add_access(step, access) : NULL;

		if (span && span->kind == ACCESS_WRITE && span->shape == SHAPE_WHOLE)
			drop_reads_within(span);
	}
	if (!step->decoded.gprs_written)
		return;
	FOR_EACH_OPEN_PROBE(probe) {
		probe->is_open = !(step->decoded.gprs_written & gprs_of(&probe->access));
	}
}

void probes_plan(const struct step *first, const struct step *end)
{
	block.first = first;
	block.count = 0;
	block.has_emitted = false;
	for (const struct step *step = first; step < end; step++)
		plan_step(step);
}

bool probes_precede(const struct step *step)
{
	for (const struct planned *probe = block.before[step - block.first]; probe;
	     probe = probe->next)
		if (!probe->is_dropped)
			return true;
	return false;
}

/* Of a gather: r11 = base + index * scale + displacement, where the base may be the program's r11.
 */
static void emit_lane_address(struct emitter *emitter, const struct memory_access *access,
			      struct address address, unsigned int lane)
{
	bool is_from_r11 = address.base == GPR_R11;

	emit_with_context(emitter, access->index_size == 4 ? OP_MOVSXD : OP_LOAD, GPR_R11,
			  CONTEXT_AT(indices) + lane * access->index_size);
	address.index = GPR_R11;
	if (is_from_r11)
		address.base = GPR_NONE;
	emit_with_memory(emitter, OP_LEA, GPR_R11, &address);
	if (is_from_r11)
		emit_with_context(emitter, OP_ADD, GPR_R11, CONTEXT_AT(r11));
}

/* Into r11, which must be free. */
static void emit_address(struct emitter *emitter, const struct memory_access *access,
			 unsigned int lane, int offset)
{
	struct address address = access->address;

	address.displacement += offset;
	address.is_in_fs = false;
	if (access->shape == SHAPE_GATHERED) {
		emit_lane_address(emitter, access, address, lane);
	} else {
		if (gprs_of(access) & GPR_BIT(GPR_R11))
			emit_with_context(emitter, OP_LOAD, GPR_R11, CONTEXT_AT(r11));
		emit_with_memory(emitter, OP_LEA, GPR_R11, &address);
	}
	/* By the ABI, the first word of a thread's own data is its address. */
	if (access->address.is_in_fs)
		emit_with_memory(emitter, OP_ADD, GPR_R11,
				 &(struct address){ 0, GPR_NONE, GPR_NONE, .is_in_fs = true });
}

static void emit_record(struct emitter *emitter, const struct planned *planned, unsigned int lane)
{
	const struct memory_access *access = &planned->access;
	struct probe probe = {
		block.first->counter, !block.has_emitted,
		access->size,	      access->kind,
		access->shape,	      access->shape == SHAPE_GATHERED ? lane : access->lanes,
		REASON_DRAIN
	};

	block.has_emitted = true;
	if (access->shape == SHAPE_REPEATED) {
		emit_with_context(emitter, OP_STORE, GPR_RCX, CONTEXT_AT(mask));
	} else if (access->shape != SHAPE_WHOLE) {
		emit_mask_bits(emitter, &planned->step->decoded, access->lanes, access->size);
		emit_with_context(emitter, OP_STORE, GPR_R11, CONTEXT_AT(mask));
	}
	emit_address(emitter, access, lane, 0);
	emit_with_context(emitter, OP_STORE, GPR_R11, CONTEXT_AT(address));
	emit_routine_call(emitter, CONTEXT_AT(record), &probe, sizeof(probe));
}

/*
 * A scalar loop comes to each line eight times running, and only the first can move anything. This
 * is not for streaming stores, which count by the byte, nor where a mask may have hidden the first.
 */
static void emit_skip_if_repeated(struct emitter *emitter, const struct memory_access *access,
				  const uint8_t *resume)
{
	static unsigned int turn;
	uint32_t last_line = CONTEXT_AT(last_lines) + turn++ % LAST_LINES * sizeof(uint64_t);

	emit_address(emitter, access, 0, access->size - 1);
	EMIT(emitter, 0x49, 0xc1, 0xeb, 6); /* shr $6, %r11 */
	emit_with_context(emitter, OP_CMP, GPR_R11, last_line);
	emit_jump(emitter, CONDITION_EQUAL, resume);
	emit_with_context(emitter, OP_ADD, GPR_R11, CONTEXT_AT(line_spoiler));
	emit_with_context(emitter, OP_STORE, GPR_R11, last_line);
}

static void emit_test(struct emitter *emitter, const struct planned *planned, unsigned int lane,
		      unsigned int size)
{
	struct emitter aside = emit_aside(emitter);

	emit_address(emitter, &planned->access, lane, (int)size - 1);
	emit_with_context(emitter, OP_IMUL, GPR_R11, CONTEXT_AT(multiplier));
	emit_with_context(emitter, OP_CMP, GPR_R11,
			  CONTEXT_AT(limits) + howmany(size, PROBE_SPAN_UNIT) * sizeof(uint64_t));
	emit_jump(emitter, CONDITION_BELOW, emit_here(&aside));
	if (planned->access.shape == SHAPE_WHOLE && planned->access.kind != ACCESS_STREAM)
		emit_skip_if_repeated(&aside, &planned->access, emit_here(emitter));
	emit_record(&aside, planned, lane);
	emit_jump(&aside, CONDITION_ALWAYS, emit_here(emitter));
}

/* vmovups, of as much of the register as has indices. */
static void emit_store_indices(struct emitter *emitter, const struct planned *planned)
{
	unsigned int reg = (uint8_t)planned->access.address.index;
	unsigned int length = planned->access.lanes * planned->access.index_size / 32;

	if (reg < 16 && length < 2)
		EMIT(emitter, 0x65, 0xc5, (reg < 8) << 7 | 0x78 | length << 2, 0x11);
	else
		EMIT(emitter, 0x65, 0x62, !(reg & 8) << 7 | 0x61 | (reg < 16) << 4, 0x7c,
		     length << 5 | 0x08, 0x11);
	emit_context_operand(emitter, reg, CONTEXT_AT(indices));
}

static void emit_probe(struct emitter *emitter, const struct planned *planned)
{
	const struct memory_access *access = &planned->access;

	switch (access->shape) {
	case SHAPE_WHOLE:
		emit_test(emitter, planned, 0, access->size);
		break;
	case SHAPE_MASKED:
	case SHAPE_COMPRESSED:
		emit_test(emitter, planned, 0, access->size * access->lanes);
		break;
	case SHAPE_GATHERED:
		emit_store_indices(emitter, planned);
		for (unsigned int lane = 0; lane < access->lanes; lane++)
			emit_test(emitter, planned, lane, access->size);
		break;
	case SHAPE_REPEATED:
		emit_record(emitter, planned, 0);
		break;
	}
}

void emit_probes(struct emitter *emitter, const struct step *step)
{
	emit_free_r11(emitter);
	for (const struct planned *probe = block.before[step - block.first]; probe;
	     probe = probe->next)
		if (!probe->is_dropped)
			emit_probe(emitter, probe);
}
