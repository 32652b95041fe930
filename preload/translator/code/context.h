/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/*
 * What translated code knows of its thread. The gs register points here; Linux leaves that register
 * to the program, and next to none uses it.
 *
 * Translated code keeps the program's r11 in this block, and has the real one for its own use. It
 * loads the program's value only for the instructions that name it. Other registers are borrowed
 * for a few instructions at a time. Nothing is ever put on the program's stack.
 */

/* For routines.S. */
#define CONTEXT_REGISTERS 0
#define CONTEXT_ORIGIN 128
#define CONTEXT_TARGET 136
#define CONTEXT_R11 144
#define CONTEXT_RAX 152
#define CONTEXT_SELF 160
#define CONTEXT_STACK 168
#define CONTEXT_XSAVE_AREA 176
#define CONTEXT_XSAVE_MASK 184
#define CONTEXT_SIGNAL_MASK 192
#define CONTEXT_IS_INSIDE 200
#define CONTEXT_LANDINGS 208
#define CONTEXT_RECORD_RCX 224
#define CONTEXT_ADDRESS 232
#define CONTEXT_MASK 240
#define CONTEXT_HEAD 248
#define CONTEXT_TAIL 256
#define CONTEXT_RECORD_RAX 264
#define CONTEXT_RECORDS 4096
#define CONTEXT_PREDICTED 12288

#define RECORDS_MAX 256
#define RECORDS_TO_DRAIN 240
#define PREDICTED_COUNT 65536

/* Why the gate was entered. The byte before its origin says. */
#define REASON_LINK 1	 /* a direct branch to code that had no translation */
#define REASON_LANDING 2 /* likewise an indirect one */
#define REASON_ENTER 3	 /* from native code, at any instruction */
#define REASON_NATIVE 4	 /* an instruction that cannot be translated */
#define REASON_SYSCALL 5
#define REASON_DRAIN 6 /* the ring of records is full */

/* The ways in which the processor's state can differ from the program's: see struct mark. */
#define STATE_PC_IN_R11 0x01
#define STATE_PC_IN_TARGET 0x02
#define STATE_R11_IS_LIVE 0x04 /* it holds the program's value, and the context may not */
#define STATE_RCX_SPILLED 0x08
#define STATE_RAX_SPILLED 0x10
#define STATE_FLAGS_SAVED 0x20
#define STATE_EXTRA_WORD 0x40	 /* on the stack: a call is half done, or a return */
#define STATE_AFTER_SYSCALL 0x80 /* rcx should hold pc */

#ifndef __ASSEMBLER__

#include <stdatomic.h>

#include "preload/decode/instruction.h"

#define COUNTERS_MAX (1U << 19)
#define PROBE_SPAN_MAX 1024
#define PROBE_SPAN_UNIT 8
#define LAST_LINES 251

enum mode {
	MODE_COUNT, /* counts FLOPs */
	MODE_TRACE, /* also probes accesses for the cache model */
	MODE_NATIVE,
};

/* An access that may have touched the sample. */
struct record {
	uint64_t address;
	uint64_t mask;	       /* or the count of a repeated access */
	const uint8_t *origin; /* in the probe's code, just after its struct probe */
};

struct context {
	uint64_t registers[GPR_COUNT]; /* in the gate */
	const uint8_t *origin;	       /* where the gate was entered, and where it will go on */
	uint64_t target;
	uint64_t r11;
	uint64_t rax;
	struct context *self;
	void *stack;
	void *xsave_area;
	uint64_t xsave_mask;
	uint64_t signal_mask;
	/* The program's state depends on this block, so nothing else may enter the code cache. */
	volatile uint64_t is_inside;
	const void *landings[2];
	uint64_t record_rcx;
	uint64_t address;
	uint64_t mask;
	_Atomic uint64_t head; /* of the ring of records */
	_Atomic uint64_t tail;
	uint64_t record_rax;

	uint64_t rcx;
	uint64_t flags;
	uint64_t borrowed;
	uint64_t loop_register;
	const void *gate;
	const void *record;
	const void *look_up[2];
	uint8_t indices[64];	       /* of a gather */
	uint8_t watched_syscalls[256]; /* by the number's low byte */
	uint64_t multiplier;
	uint64_t limits[PROBE_SPAN_MAX / PROBE_SPAN_UNIT + 1];
	uint64_t line_spoiler; /* added to a line that is remembered: if not 0, it never matches */
	uint64_t last_lines[LAST_LINES]; /* that each probe has recorded; probes take turns at them
					  */

	_Alignas(4096) struct record records[RECORDS_MAX];
	/* For each mode, a guess at an indirect branch's landing, by the low bits of its target. */
	_Alignas(4096) const void *predicted[2][PREDICTED_COUNT];
	uint64_t counters[COUNTERS_MAX];
};

#define CONTEXT_AT(member) ((uint32_t)offsetof(struct context, member))

#endif
