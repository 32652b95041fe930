/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/unwind.h"

#include <string.h>

#include "preload/lib/profile/cfi.h"

#define FUNCTIONS_MAX (1 << 22)
#define CACHED_RULE_BITS 10
/* Above these bits, AArch64 may sign a return address. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* How .eh_frame_hdr starts. Every linker uses the same version and encodings. */
struct eh_frame_hdr {
	uint8_t version_and_encodings[4];
	int32_t section;
	uint32_t count;
};

static bool read_index(struct code_object *object)
{
	struct eh_frame_hdr header;
	size_t size;

	if (code_map_read(&header, object->eh_frame_hdr, sizeof(header)) != sizeof(header) ||
	    memcmp(header.version_and_encodings, "\x01\x1b\x03\x3b", 4) != 0 ||
	    header.count > FUNCTIONS_MAX)
		return false;
	size = header.count * sizeof(struct fde_table_entry);
	object->functions = code_map_alloc(size, 1);
	object->function_sizes = code_map_alloc(header.count, sizeof(uint32_t));
	if (!object->functions || !object->function_sizes ||
	    code_map_read(object->functions, object->eh_frame_hdr + sizeof(header), size) != size)
		return false;
	object->function_count = header.count;
	return true;
}

static uint32_t read_function_size(const struct code_object *object,
				   const struct fde_table_entry *entry)
{
	struct fde_header fde;
	int64_t field = (int64_t)entry->fde + offsetof(struct fde_header, function);

	if (code_map_read(&fde, object->eh_frame_hdr + entry->fde, sizeof(fde)) != sizeof(fde) ||
	    field + fde.function != entry->function)
		return 0;
	return fde.function_size;
}

static const struct fde_table_entry *find_function(struct code_object *object, uintptr_t address)
{
	int64_t offset = (int64_t)(address - object->eh_frame_hdr);
	size_t low = 0, high;

	if (object->eh_frame_hdr && !object->functions && !read_index(object))
		object->eh_frame_hdr = 0;
	if (!object->functions)
		return NULL;
	for (high = object->function_count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (object->functions[middle].function <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (low-- == 0)
		return NULL;
	if (!object->function_sizes[low])
		object->function_sizes[low] = read_function_size(object, &object->functions[low]);
	if (offset - object->functions[low].function >= object->function_sizes[low])
		return NULL;
	return &object->functions[low];
}

uintptr_t unwind_function_start(struct code_object *object, uintptr_t address)
{
	const struct fde_table_entry *entry = find_function(object, address);

	return entry ? object->eh_frame_hdr + entry->function : address;
}

static bool read_rule(struct code_object *object, uintptr_t pc, struct cfi_rule *rule)
{
	const struct fde_table_entry *entry = find_function(object, pc);
	union {
		struct fde_header start;
		uint8_t bytes[4096];
	} fde_bytes = {};
	uint8_t cie_bytes[64];
	struct cfi_bytes fde = { fde_bytes.bytes }, cie = { cie_bytes };
	uintptr_t address;

	if (!entry)
		return false;
	address = object->eh_frame_hdr + entry->fde;
	fde.size = code_map_read(&fde_bytes, address, sizeof(fde_bytes));
	address += offsetof(struct fde_header, cie_pointer);
	cie.size =
		code_map_read(cie_bytes, address - fde_bytes.start.cie_pointer, sizeof(cie_bytes));
	return cfi_find_rule(cie, fde, pc - (object->eh_frame_hdr + entry->function), rule);
}

/* The same callers come again and again, and reading a rule takes two system calls. NULL if none.
 */
static const struct cfi_rule *find_rule(struct code_object *object, uintptr_t pc)
{
	static struct cached_rule {
		uintptr_t pc;
		uint64_t header_hash;
		bool exists;
		struct cfi_rule rule;
	} cache[1 << CACHED_RULE_BITS];
	struct cached_rule *cached =
		&cache[pc * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHED_RULE_BITS)];

	if (cached->pc != pc || cached->header_hash != object->header_hash) {
		*cached = (struct cached_rule){ pc, object->header_hash };
		cached->exists = read_rule(object, pc, &cached->rule);
	}
	return cached->exists ? &cached->rule : NULL;
}

/* 0 if it is beyond the copy. */
static uintptr_t stack_word(const struct stack_frame *frame, uintptr_t address)
{
	uintptr_t word = 0, offset = address - frame->stack_address;

	if (offset < frame->stack_size && frame->stack_size - offset >= sizeof(word))
		memcpy(&word, frame->stack + offset, sizeof(word));
	return word;
}

bool unwind_step(struct code_object *object, struct stack_frame *frame)
{
	const struct cfi_rule *rule = find_rule(object, frame->pc);
	uintptr_t cfa, back;

	if (!rule)
		return false;
	cfa = rule->cfa_register == CFI_STACK_POINTER	? frame->stack_pointer
	      : rule->cfa_register == CFI_FRAME_POINTER ? frame->frame_pointer
							: 0;
	if (cfa)
		cfa = rule->cfa_is_stored ? stack_word(frame, cfa + rule->cfa_offset)
					  : cfa + rule->cfa_offset;
	if (cfa < frame->stack_pointer)
		return false;
	back = rule->return_slot ? stack_word(frame, cfa + rule->return_slot) : frame->link;
	if (rule->frame_pointer_is_at_itself)
		frame->frame_pointer = stack_word(frame, frame->frame_pointer);
	/* A slot below the stack pointer has been popped, so the register is right again. */
	else if (rule->frame_pointer_slot && cfa + rule->frame_pointer_slot >= frame->stack_pointer)
		frame->frame_pointer = stack_word(frame, cfa + rule->frame_pointer_slot);
	frame->stack_pointer = cfa;
	frame->link = 0;
	frame->pc = (back & ADDRESS_MASK) - 1;
	return back != 0;
}

bool unwind_call_is_direct(uintptr_t pc)
{
	uint8_t call[6] = {};

	code_map_read(call, pc + 1 - sizeof(call), sizeof(call));
#ifdef __x86_64__
	return call[1] == 0xe8 || (call[0] == 0xff && call[1] == 0x15); /* by the PLT or the GOT */
#else
	return (call[5] & 0xfc) == 0x94;
#endif
}

bool unwind_follows_system_call(uintptr_t pc)
{
#ifdef __x86_64__
	const uint8_t system_call[] = { 0x0f, 0x05 };
#else
	const uint8_t system_call[] = { 0x01, 0x00, 0x00, 0xd4 };
#endif
	uint8_t before[sizeof(system_call)] = {};

	code_map_read(before, pc - sizeof(before), sizeof(before));
	return memcmp(before, system_call, sizeof(before)) == 0;
}
