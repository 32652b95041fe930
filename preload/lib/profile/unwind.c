/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/unwind.h"

#include <string.h>

#include "preload/lib/profile/cfi.h"
#include "preload/lib/profile/memory.h"

#define FUNCTIONS_MAX (1 << 22)
/* Above these bits, AArch64 may sign a return address. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* How .eh_frame_hdr starts. Every linker uses the same version and encodings. */
struct index_header {
	uint8_t version_and_encodings[4];
	int32_t section;
	uint32_t count;
};

static bool read_index(struct code_object *object)
{
	struct index_header header;
	size_t size;

	if (memory_read(&header, object->frame_index, sizeof(header)) != sizeof(header) ||
	    memcmp(header.version_and_encodings, "\x01\x1b\x03\x3b", 4) != 0 ||
	    header.count > FUNCTIONS_MAX)
		return false;
	size = header.count * sizeof(struct frame_index_entry);
	object->functions = code_map_alloc(size, 1);
	object->function_sizes = code_map_alloc(header.count, sizeof(uint32_t));
	if (!object->functions || !object->function_sizes ||
	    memory_read(object->functions, object->frame_index + sizeof(header), size) != size)
		return false;
	object->function_count = header.count;
	return true;
}

static uint32_t read_function_size(const struct code_object *object,
				   const struct frame_index_entry *entry)
{
	struct cfi_description description;
	int64_t field = (int64_t)entry->description + offsetof(struct cfi_description, function);

	if (memory_read(&description, object->frame_index + entry->description,
			sizeof(description)) != sizeof(description) ||
	    field + description.function != entry->function)
		return 0;
	return description.function_size;
}

static const struct frame_index_entry *find_function(struct code_object *object, uintptr_t address)
{
	int64_t offset = (int64_t)(address - object->frame_index);
	size_t low = 0, high;

	if (object->frame_index && !object->functions && !read_index(object))
		object->frame_index = 0;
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

uintptr_t frames_function_start(struct code_object *object, uintptr_t address)
{
	const struct frame_index_entry *entry = find_function(object, address);

	return entry ? object->frame_index + entry->function : address;
}

static bool find_rule(struct code_object *object, uintptr_t pc, struct frame_rule *rule)
{
	const struct frame_index_entry *entry = find_function(object, pc);
	union {
		struct cfi_description start;
		uint8_t bytes[512];
	} own = {};
	uint8_t shared[64];
	struct cfi_bytes description = { own.bytes }, common = { shared };
	uintptr_t address;

	if (!entry)
		return false;
	address = object->frame_index + entry->description;
	description.size = memory_read(&own, address, sizeof(own));
	address += offsetof(struct cfi_description, common_distance);
	common.size = memory_read(shared, address - own.start.common_distance, sizeof(shared));
	return cfi_find_rule(common, description, pc - (object->frame_index + entry->function),
			     rule);
}

/* 0 if it is beyond the copy. */
static uintptr_t stack_word(const struct stack_frame *frame, uintptr_t address)
{
	uintptr_t word = 0, offset = address - frame->stack_address;

	if (offset < frame->stack_size && frame->stack_size - offset >= sizeof(word))
		memcpy(&word, frame->stack + offset, sizeof(word));
	return word;
}

bool frames_step_out(struct code_object *object, struct stack_frame *frame)
{
	struct frame_rule rule;
	uintptr_t base, back;

	if (!find_rule(object, frame->pc, &rule))
		return false;
	base = rule.base_register == CFI_STACK_POINTER	 ? frame->stack_pointer
	       : rule.base_register == CFI_FRAME_POINTER ? frame->frame_pointer
							 : 0;
	if (!base)
		return false;
	base += rule.base_offset;
	back = rule.return_slot ? stack_word(frame, base + rule.return_slot) : frame->link;
	/* A slot below the stack pointer has been popped, so the register is right again. */
	if (rule.frame_pointer_slot && base + rule.frame_pointer_slot >= frame->stack_pointer)
		frame->frame_pointer = stack_word(frame, base + rule.frame_pointer_slot);
	frame->stack_pointer = base;
	frame->link = 0;
	frame->pc = (back & ADDRESS_MASK) - 1;
	return back != 0;
}

bool frames_call_is_direct(uintptr_t pc)
{
	uint8_t call[6] = {};

	memory_read(call, pc + 1 - sizeof(call), sizeof(call));
#ifdef __x86_64__
	return call[1] == 0xe8 || (call[0] == 0xff && call[1] == 0x15); /* by the PLT or the GOT */
#else
	return (call[5] & 0xfc) == 0x94;
#endif
}
