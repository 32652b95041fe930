/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Runs a loop's integer arithmetic for a few iterations, from the registers of a sample, to see
 * which addresses it uses. We have none of its memory. So what is loaded, and the result of any
 * operation that is not linear, is a hash of its inputs. That is the same in each iteration if the
 * inputs are, and so cancels out of a stride. Otherwise it makes the addresses irregular.
 */
#include "post/loops/body.h"
#include "preload/common/base/text.h"

#define STORES_KEPT 32

struct value {
	uint64_t number;
	bool is_real;
	bool is_scattered; /* it derives from a load, or from a product that was then hashed */
	bool is_product;
};

struct machine {
	struct value registers[GPR_COUNT];
	/* For a counter or a pointer that is kept in the frame. */
	struct store {
		uint64_t address;
		struct value value;
	} stores[STORES_KEPT];
	size_t store_count;
};

static struct value constant(int64_t number)
{
	return (struct value){ (uint64_t)number, true };
}

static struct value combine(uint64_t number, struct value a, struct value b)
{
	return (struct value){ number, a.is_real && b.is_real, a.is_scattered || b.is_scattered,
			       a.is_product || b.is_product };
}

static struct value hashed(struct value value)
{
	return (struct value){ hash_bytes(HASH_START, &value.number, sizeof(value.number)), false,
			       value.is_scattered || value.is_product };
}

static struct value value_in(const struct machine *machine, int gpr)
{
	return gpr == GPR_NONE ? constant(0) : machine->registers[gpr];
}

static struct value evaluate(const struct machine *machine, const struct address *address)
{
	struct value base = value_in(machine, address->base);
	struct value index = value_in(machine, address->index);
	struct value sum = combine(
		base.number + index.number * address->scale + address->displacement, base, index);

	/* An absolute address is the file's, and not the process's. */
	sum.is_real &=
		(address->base != GPR_NONE || address->index != GPR_NONE) && !address->is_in_fs;
	return sum;
}

static struct store *find_store(struct machine *machine, uint64_t address)
{
	FOR_EACH(store, machine->stores, machine->store_count)
		if (store->address == address)
			return store;
	return NULL;
}

static struct value load(struct machine *machine, struct value address)
{
	const struct store *store = find_store(machine, address.number);

	address.is_scattered = true;
	return store ? store->value : hashed(address);
}

static struct value compute(const struct machine *machine, const struct instruction *instruction,
			    struct value old, struct value operand)
{
	const struct dataflow *dataflow = &instruction->dataflow;
	struct value mixed = combine(old.number * 31 + operand.number, old, operand), product;

	switch (dataflow->operation) {
	case OPERATION_MOVE:
		return dataflow->reads & ~ALL_GPRS ? hashed(mixed) : operand;
	case OPERATION_ADD:
		return combine(old.number + operand.number, old, operand);
	case OPERATION_SUBTRACT:
		return combine(old.number - operand.number, old, operand);
	case OPERATION_SHIFT_LEFT:
		return combine(old.number << (operand.number & 63), old, operand);
	case OPERATION_ADDRESS:
		return evaluate(machine, &dataflow->address);
	case OPERATION_MULTIPLY:
		if (dataflow->has_immediate)
			old = constant(dataflow->immediate);
		product = combine(old.number * operand.number, old, operand);
		product.is_product = true;
		return product;
	default:
		return hashed(mixed);
	}
}

static void execute(struct machine *machine, const struct instruction *instruction,
		    struct value address)
{
	const struct dataflow *dataflow = &instruction->dataflow;
	const struct memory_access *access = access_of(instruction);
	bool stores = access && access->kind != ACCESS_READ;
	bool is_unary = dataflow->source == GPR_NONE && !dataflow->has_immediate;
	struct value old =
		stores ? load(machine, address) : value_in(machine, dataflow->destination);
	struct value operand = dataflow->source != GPR_NONE ? value_in(machine, dataflow->source)
			       : access && !stores	    ? load(machine, address)
			       : is_unary		    ? old
							    : constant(dataflow->immediate);
	struct value result = compute(machine, instruction, old, operand);
	struct store *store = stores ? find_store(machine, address.number) : NULL;

	/* What comes from a vector register is the program's data. */
	result.is_scattered |= (dataflow->reads & ~ALL_GPRS) != 0;
	if (stores && !store && machine->store_count < STORES_KEPT &&
	    (access->address.base == GPR_RSP || access->address.base == GPR_RBP))
		store = &machine->stores[machine->store_count++];
	if (store)
		*store = (struct store){ address.number, result };
	for (int gpr = 0; gpr < GPR_COUNT; gpr++)
		if (dataflow->writes >> gpr & 1 && gpr != GPR_RSP)
			machine->registers[gpr] =
				gpr == dataflow->destination ? result : hashed(result);
}

/* A sample just behind an access still has its address, even one that was loaded. */
static void look_back(const struct body *body, const struct machine *machine, size_t start,
		      struct trace *traces)
{
	register_set changed = 0;

	for (size_t back = 1; back <= body->count; back++) {
		size_t index = (start + body->count - back) % body->count;
		const struct memory_access *access = access_of(&body->instructions[index]);
		struct value address;

		changed |= body->instructions[index].dataflow.writes;
		if (!access || access->shape == SHAPE_GATHERED ||
		    changed & address_registers(access))
			continue;
		address = evaluate(machine, &access->address);
		traces[index].real_address = address.is_real ? address.number : 0;
	}
}

void trace_addresses(const struct body *body, const struct dump_snapshot *snapshot,
		     struct trace *traces)
{
	size_t start = snapshot ? body_index(body, snapshot->code.address) : body->count;
	struct machine machine = {};

	for (int gpr = 0; gpr < GPR_COUNT; gpr++)
		machine.registers[gpr] = start < body->count
						 ? constant((int64_t)snapshot->registers[gpr])
						 : hashed(constant(gpr));
	memset(traces, 0, body->count * sizeof(*traces));
	look_back(body, &machine, start, traces);
	/* The rest of the sampled iteration, and one more, let the registers settle. */
	for (size_t step = start; step < (2 + PASSES) * body->count; step++) {
		const struct instruction *instruction = &body->instructions[step % body->count];
		const struct memory_access *access = access_of(instruction);
		struct trace *trace = &traces[step % body->count];
		bool has_address = access && access->shape != SHAPE_GATHERED;
		struct value address = has_address ? evaluate(&machine, &access->address)
						   : hashed(constant((int64_t)step));

		if (address.is_real && !trace->real_address)
			trace->real_address = address.number;
		if (step >= 2 * body->count)
			trace->addresses[step / body->count - 2] = address.number;
		trace->is_scattered = address.is_scattered || !has_address;
		execute(&machine, instruction, address);
	}
}
