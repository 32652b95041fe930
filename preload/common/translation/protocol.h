/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "preload/common/cache/share.h"
#include "preload/common/plan/cache_level.h"
#include "preload/common/plan/simulator_protocol.h"

/* What the translator has in common with the library and the command. */

/* It is preloaded after the library. */
#define TRANSLATOR_LIBRARY "libdramtally-translator.so"

/* The command sets these. With this one, all code is translated; it is the cache's size in bytes.
 */
#define VARIABLE_SIMULATE "DRAMTALLY_SIMULATE"
/* For estimates: each rank's cache in bytes, if the user has given one. */
#define VARIABLE_RANK_CACHE "DRAMTALLY_RANK_CACHE"
/* For estimates: "REPORTED:MEASURED", as in struct measured_cache. */
#define VARIABLE_MEASURED_CACHE "DRAMTALLY_MEASURED_CACHE"

/* Why code cannot be translated in this process, in words that can follow a colon; or NULL. */
const char *translation_obstacle(void);
/* The same for estimates, which ask for more. */
const char *estimate_obstacle(void);
#define DECODER_IS_MISSING "the decoder, " ZYDIS_SONAME ", is not installed here"

bool timers_spare_system_calls(void);

/* An estimate's error is the half-width of its range, in its own unit. */
enum translator_value {
	/* Before these come those of enum simulator_counter. */
	VALUE_FLOPS_ERROR = COUNTER_COUNT,
	VALUE_READ_ERROR,
	VALUE_WRITE_ERROR,
	/* Bytes by what was known at the time. Unlike the others, these are never revised. */
	VALUE_TIMELINE_BYTES,
	VALUE_COUNT,
};

/*
 * What a thread has done since it was last read. As an estimate gets better it can fall, and the
 * change then wraps around, so that the sum is right.
 */
struct translator_counts {
	uint64_t values[VALUE_COUNT];
	uint64_t untranslated_ns; /* CPU time that the values do not stand for */
	bool has_flops;		  /* false before the thread's first burst */
	bool has_bytes;		  /* false before the process's first tracing burst */
};

struct translator_profile_entry {
	struct simulator_profile_entry counts;
	uint64_t flops_error;
	uint64_t read_error;
	uint64_t write_error;
	uint64_t cache_bytes[CACHE_LEVELS];
	uint64_t cache_errors[CACHE_LEVELS];
};

struct translated_thread;

/* Any thread may call these, with all signals blocked. They use no thread-local data. */
struct translator {
	const char *version;
	const char *obstacle;		/* if there is one, nothing below may be used */
	uint64_t simulated_cache_bytes; /* not 0 exactly when all code is translated */

	/* From the environment as it was at the start, which the sampler may not read. 0 if unset.
	 */
	uint64_t rank_cache_bytes;
	struct measured_cache measured_cache;
	uint32_t openmp_threads;

	/* Lets bursts run in the threads that are opened from now on. Without a cache, none traces.
	 */
	void (*start_bursts)(uint64_t cache_bytes);

	/* NULL if there are too many. */
	struct translated_thread *(*open_thread)(pid_t tid);
	void (*read_thread)(struct translated_thread *thread, struct translator_counts *counts);
	void (*close_thread)(struct translated_thread *thread);

	/* Zeroes all counts. */
	void (*forget)(void);
	/* Gives each entry that has changed since the last call, by how much. */
	void (*take_profile)(void (*add)(const struct translator_profile_entry *entry));
	/* The program's address that an address in translated code stands for; or the same again.
	 */
	uintptr_t (*program_address)(uintptr_t address);
	bool (*is_out_of_room)(void);
};

/* The translator's one export of its own. */
#define TRANSLATOR_FUNCTION "dramtally_translator"
const struct translator *dramtally_translator(void);
