/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/code/emit.h"

/*
 * A probe tests whether some accesses touch the cache model's sample, in four instructions:
 *
 *	lea	last_byte, %r11
 *	imul	%gs:multiplier, %r11
 *	cmp	%gs:limit, %r11
 *	jb	record_it
 *
 * Neighbouring accesses from the same registers share one. The stack frame and static scalars get
 * none, since they are always in the cache.
 */

bool needs_probe(const struct memory_access *access);

/* Works out the probes of one block. They last until the next call. */
void probes_plan(const struct step *first, const struct step *end);

bool probes_precede(const struct step *step);

/* Emits those that come before this step. They change the flags. */
void emit_probes(struct emitter *emitter, const struct step *step);
