/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "preload/common/plan/simulator_protocol.h"

/*
 * What one instruction does, told from its encoding. Valgrind's own translation is no guide: it
 * splits an FMA into scalars, makes an addsub twice the work, drops results that go unused, and
 * forgets that a store was non-temporal.
 *
 * Add, subtract, multiply, divide and square root count 1 for each lane; a fused multiply-add, 2.
 */
struct instruction {
	unsigned int flops;
	enum simulator_counter counter; /* that they belong to */
	bool streams;			/* its stores go past the cache */
};

struct instruction decode_amd64(const uint8_t *code, size_t size);
struct instruction decode_arm64(const uint8_t *code, size_t size);

bool is_x87_arithmetic(const uint8_t *code, size_t size);

/*
 * For code that Valgrind could not translate: what to call it, or NULL if the program meant to
 * trap there.
 */
const char *name_refused_amd64(const uint8_t *code, size_t size);
const char *name_refused_arm64(const uint8_t *code, size_t size);
