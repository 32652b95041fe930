/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As much of DWARF's call frame information as it takes to find a function's caller. */

#ifdef __x86_64__
#define CFI_FRAME_POINTER 6
#define CFI_STACK_POINTER 7
#else
#define CFI_FRAME_POINTER 29
#define CFI_STACK_POINTER 31
#endif

/* The frame's base is the caller's stack pointer. A slot is counted from there; 0 is none. */
struct frame_rule {
	uint64_t base_register;
	int64_t base_offset;
	int64_t return_slot;
	int64_t frame_pointer_slot;
};

/* How a function's description (FDE) starts, in all that compilers make for our processors. */
struct cfi_description {
	uint32_t length;	  /* of what follows */
	uint32_t common_distance; /* back from this field to the common part (CIE) */
	int32_t function;	  /* counted from this field */
	uint32_t function_size;
};

struct cfi_bytes {
	const uint8_t *data;
	size_t size;
};

/* The rule at this many bytes into the function. False if it cannot be told. */
bool cfi_find_rule(struct cfi_bytes common, struct cfi_bytes description, uint64_t offset,
		   struct frame_rule *rule);
