/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/code/context.h"

/*
 * The translated code, which all threads share, and the tables that describe it. Everything is
 * reserved at the start and only ever appended to. So a thread can run or look up old code without
 * a lock, even after that has been forgotten. Changes need code_lock (run/translator.h).
 */

/*
 * From its offset to the next mark's, a mark says how to get from the processor's state to that of
 * the program, as it was just before the instruction at pc. Thus a signal can end translated code
 * between any two instructions.
 */
struct mark {
	uint64_t pc : 48;
	uint64_t state : 8;    /* STATE_ bits */
	uint64_t borrowed : 4; /* a register whose value is in context.borrowed; rax for none */
	uint64_t loop_register : 4; /* likewise one that stands in for a loop's counter */
	uint32_t offset;
	uint32_t loop_counter; /* without a loop_register, it lacks its induction variable */
};

struct section {
	uint8_t *code;
	uint32_t used;
	struct mark *marks;
	_Atomic uint32_t mark_count;
};

/* What one increment of a thread's counter stands for: a run of a block, a masked lane, or a
 * repeat. */
struct counter {
	uint64_t pc;
	uint32_t region; /* for an estimate, each innermost loop is numbered as one of its own */
	float instructions;
	uint16_t added_cycles; /* what translation costs in MODE_COUNT, in tenths */
	bool is_traced_only;   /* MODE_COUNT leaves it out, and so it has no instructions */
	bool has_probes;
	/* If not 0, MODE_COUNT sums how far this register moves, which is so much in each run. */
	int32_t increment;
	int8_t induction;
	uint32_t access_bytes; /* of its loads and stores */
	uint32_t flops[COUNTER_READ_BYTES];
};

static inline uint64_t counter_flops(const struct counter *counter)
{
	uint64_t flops = 0;

	for (int kind = 0; kind < COUNTER_READ_BYTES; kind++)
		flops += counter->flops[kind];
	return flops;
}

/* What a record stands for. It lies in the code, and ends with REASON_DRAIN. */
struct probe {
	uint32_t counter : 31; /* of its block */
	uint32_t is_first : 1; /* of the block's probes */
	uint16_t size;
	uint8_t kind;  /* enum access_kind */
	uint8_t shape; /* enum access_shape */
	uint8_t lanes; /* or, of a gather, which lane this is */
	uint8_t reason;
} __attribute__((packed));

#define REGIONS_MAX (1U << 17)

struct code_cache {
	struct section hot;
	struct section cold; /* stubs, and the rare paths of probes */
	struct counter *counters;
	_Atomic uint32_t counter_count; /* 0 stands for none, here and in the next */
	_Atomic uint32_t region_count;
	bool is_full;
};

extern struct code_cache code_cache;

/* 0 or -errno. A second call starts afresh. */
int code_cache_init(void);

/* Whether this many more instructions can be translated, in both modes. */
bool code_cache_has_room(size_t instructions);

/* NULL if the address is not in translated code. It takes no lock. */
const struct mark *code_cache_mark_at(uintptr_t address);

enum entry_kind {
	ENTRY_BLOCK,	   /* for direct branches */
	ENTRY_LANDING,	   /* for indirect ones: it checks that r11 holds its address */
	ENTRY_INSTRUCTION, /* for the gate alone, which can set up any mark's state */
};

/* Makes the hot section's latest mark the way into its pc. */
void code_cache_add_entry(enum mode mode, enum entry_kind kind);
const struct mark *code_cache_find(uint64_t pc, enum mode mode, enum entry_kind kind);

static inline uint8_t *code_of(const struct mark *entry)
{
	return code_cache.hot.code + entry->offset;
}

/* For the look_up routines. */
const void *code_cache_landings(enum mode mode);
void code_cache_publish_landing(const struct mark *landing, enum mode mode);
void code_cache_withdraw_landings(void);

/* Drops the entries for these addresses, and withdraws all landings. */
void code_cache_forget(uint64_t start, uint64_t end);

/* Zeroed address space that costs nothing until it is touched. NULL if there is none. */
void *reserve_memory(size_t size);
