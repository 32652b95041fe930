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

/* The CFA is the caller's stack pointer. A slot is an offset from the CFA, or 0 if not saved. */
struct cfi_rule {
	uint64_t cfa_register;
	int64_t cfa_offset;
	int64_t return_slot;
	int64_t frame_pointer_slot;
	/* In a frame that GCC has realigned, the CFA is stored at that register and offset. */
	bool cfa_is_stored;
	bool frame_pointer_is_at_itself; /* and the caller's frame pointer is where ours points */
};

/* The start of an FDE, in the one encoding that compilers use for our processors. */
struct fde_header {
	uint32_t length;      /* of what follows */
	uint32_t cie_pointer; /* back from this field to the CIE */
	int32_t function;     /* counted from this field */
	uint32_t function_size;
};

struct cfi_bytes {
	const uint8_t *data;
	size_t size;
};

/* The rule at this many bytes into the function. False if it cannot be told. */
bool cfi_find_rule(struct cfi_bytes cie, struct cfi_bytes fde, uint64_t offset,
		   struct cfi_rule *rule);
