/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/loops/body.h"
#include "preload/common/support/alloc.h"

#define LOOP_BYTES_MAX 8192
/* A few instructions retire together with a slow one, before the sample is taken. */
#define SKID 4
#define INSTRUCTIONS_JUDGED 400

static bool has_decoder(void)
{
	static bool was_tried, is_loaded;

	if (!was_tried)
		is_loaded = decoder_load();
	was_tried = true;
	return is_loaded;
}

static bool decode_at(struct instruction *instruction, const struct code_bytes *code,
		      uint64_t address)
{
	uint64_t offset = address - code->address;

	*instruction = (struct instruction){ address };
	return offset < code->size && has_decoder() &&
	       decode_with_dataflow(&instruction->decoded, &instruction->dataflow,
				    code->bytes + offset, code->size - offset, address);
}

/*
 * Compilers lay a loop out in one piece, with a branch back at its end. So the first branch back to
 * before the address closes the innermost loop, and any later one to the same head extends it. The
 * search ends where control cannot go on: at a return or a jump that no earlier branch has passed.
 */
bool loop_find(const struct code_bytes *code, uint64_t address, struct loop_range *range)
{
	uint64_t reach = address, pc = address;
	struct instruction instruction;

	*range = (struct loop_range){};
	while (pc - address < LOOP_BYTES_MAX && decode_at(&instruction, code, pc)) {
		enum flow flow = instruction.decoded.flow;
		uint64_t target = instruction.decoded.target;
		bool is_direct = flow == FLOW_JUMP || flow == FLOW_BRANCH;

		pc += instruction.decoded.length;
		if (is_direct && target >= code->address && address - target < LOOP_BYTES_MAX) {
			if (range->end && target != range->start)
				break;
			*range = (struct loop_range){ target, pc };
		}
		if (is_direct && target >= pc && target - address < LOOP_BYTES_MAX && !range->end)
			reach = MAX(reach, target);
		if (pc > reach && (range->end || flow == FLOW_RETURN || flow == FLOW_JUMP ||
				   flow == FLOW_INDIRECT_JUMP))
			break;
	}
	return range->end != 0;
}

size_t body_index(const struct body *body, uint64_t address)
{
	size_t index = 0;

	while (index < body->count && body->instructions[index].address != address)
		index++;
	return index;
}

static struct body read_body(const struct code_bytes *code, struct loop_range range,
			     struct arena *arena)
{
	struct instruction next;
	struct body body = {};

	for (uint64_t pc = range.start; pc < range.end && decode_at(&next, code, pc);
	     pc += next.decoded.length) {
		if (next.decoded.flow == FLOW_CALL || next.decoded.flow == FLOW_INDIRECT_CALL)
			next.dataflow = (struct dataflow){ .writes = CALLER_SAVED,
							   .destination = GPR_NONE,
							   .source = GPR_NONE };
		body.written |= next.dataflow.writes;
		*APPEND(arena, body.instructions, body.count) = next;
	}
	return body;
}

static void count_arithmetic(const struct body *body, struct loop_facts *facts)
{
	unsigned int singles = 0, doubles = 0;

	FOR_EACH(instruction, body->instructions, body->count) {
		const struct flops *flops = &instruction->decoded.flops;
		unsigned int width = flops->counter % 4;

		if (!flops->per_lane)
			continue;
		++*(flops->counter >= COUNTER_DOUBLE ? &doubles : &singles);
		++*(width ? &facts->vector_operations : &facts->scalar_operations);
		facts->vector_bits = MAX(facts->vector_bits, width ? 64U << width : 0);
		facts->is_legacy_sse |= instruction->dataflow.is_legacy_sse;
	}
	facts->number_bytes = singles > doubles ? 4 : doubles ? 8 : 0;
}

static void count_slow_operations(struct body *body, struct loop_facts *facts)
{
	FOR_EACH(instruction, body->instructions, body->count) {
		const struct dataflow *dataflow = &instruction->dataflow;
		const struct memory_access *access = access_of(instruction);
		register_set divisor = dataflow->divisor ?: access ? address_registers(access) : 0;
		bool divides = dataflow->operation == OPERATION_FLOAT_DIVIDE ||
			       dataflow->operation == OPERATION_DIVIDE;

		facts->divisions += divides;
		facts->has_invariant_divisor |= divides && !(divisor & body->written);
		facts->roots += dataflow->operation == OPERATION_FLOAT_ROOT;
		facts->gathers += access && access->shape == SHAPE_GATHERED;
		if (divides || dataflow->operation == OPERATION_FLOAT_ROOT)
			instruction->stalls |= 1U << STALL_DIVISION;
		if (dataflow->operation == OPERATION_ATOMIC)
			instruction->stalls |= 1U << STALL_ATOMIC;
	}
}

static void count_transfers(const struct body *body, struct loop_facts *facts)
{
	for (size_t i = 0; i + 1 < body->count; i++) {
		const struct instruction *instruction = &body->instructions[i];
		enum flow flow = instruction->decoded.flow;
		uint64_t target = instruction->decoded.target;

		facts->calls += flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL;
		facts->branches += flow == FLOW_BRANCH;
		facts->has_inner_loop |= (flow == FLOW_BRANCH || flow == FLOW_JUMP) &&
					 target > body->instructions->address &&
					 target <= instruction->address;
	}
}

/* Every access is a plain move, and the rest only counts. */
static bool only_copies(const struct body *body, const struct loop_facts *facts)
{
	bool loads = false, stores = false;

	FOR_EACH(instruction, body->instructions, body->count) {
		const struct memory_access *access = access_of(instruction);
		const struct dataflow *dataflow = &instruction->dataflow;

		if (dataflow->operation != OPERATION_MOVE &&
		    (access || dataflow->writes & ~ALL_GPRS))
			return false;
		loads |= access && access->kind == ACCESS_READ;
		stores |= access && access->kind != ACCESS_READ;
	}
	return loads && stores && !facts->calls && !facts->branches;
}

static bool is_behind(const struct body *body, size_t index, enum stall stall)
{
	for (size_t back = 1; back <= MIN(SKID, body->count); back++)
		if (body->instructions[(index + body->count - back) % body->count].stalls >> stall &
		    1)
			return true;
	return false;
}

/* In a long loop, what falls behind such instructions by mere chance does not count. */
static double share_behind(const struct body *body, const struct loop_observations *seen,
			   enum stall stall)
{
	double behind = 0, all = 0, by_chance = 0;

	for (size_t i = 0; i < body->count; i++)
		by_chance += is_behind(body, i, stall) / (double)body->count;
	FOR_EACH(sample, seen->samples, seen->sample_count) {
		all += sample->seconds;
		if (is_behind(body, body_index(body, sample->address), stall))
			behind += sample->seconds;
	}
	if (all <= 0)
		return 0;
	return by_chance > 0.5 ? behind / all : MAX(behind / all - by_chance, 0) / (1 - by_chance);
}

struct loop_facts loop_examine(const struct code_bytes *code, struct loop_range range,
			       const struct loop_observations *seen, struct arena *arena)
{
	AUTO_ARENA struct arena scratch = {};
	struct body body = read_body(code, range, &scratch);
	struct loop_facts facts = { .instructions = (unsigned int)body.count };

	if (body.count == 0)
		return facts;
	count_arithmetic(&body, &facts);
	count_slow_operations(&body, &facts);
	count_transfers(&body, &facts);
	facts.only_copies = only_copies(&body, &facts);
	find_dependence(&body, &facts);
	find_streams(&body, seen, &facts, arena);
	for (int stall = 0; stall < STALL_COUNT; stall++)
		facts.stalls[stall] = share_behind(&body, seen, stall);
	return facts;
}

/*
 * Optimised code with many spills uses its frame much too. But it spills only when it has
 * used all the registers.
 */
bool function_is_unoptimised(const struct code_bytes *function)
{
	const unsigned int callee_saved = GPR_BIT(GPR_R13) | GPR_BIT(GPR_R14) | GPR_BIT(GPR_R15);
	unsigned int count = 0, in_frame = 0, used = 0;
	struct instruction next;

	for (uint64_t pc = function->address;
	     count < INSTRUCTIONS_JUDGED && decode_at(&next, function, pc);
	     pc += next.decoded.length) {
		const struct memory_access *access = access_of(&next);

		count++;
		in_frame += access && access->address.base == GPR_RBP &&
			    access->address.displacement < 0 && access->address.index == GPR_NONE;
		used |= next.decoded.gprs_used;
	}
	return in_frame >= 3 && 4 * in_frame >= count && !(used & callee_saved);
}
