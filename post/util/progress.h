/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* One line on a terminal's stderr, which appears only once the work has taken a while. */
struct progress {
	uint64_t total; /* bytes; set it first */
	bool wanted;
	_Atomic uint64_t done;
	_Atomic uint64_t next_ns;
	atomic_bool shown;
};

void progress_begin(struct progress *progress, bool wanted);
/* From any thread. */
void progress_add(struct progress *progress, uint64_t bytes);
void progress_end(struct progress *progress);
