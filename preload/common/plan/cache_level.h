/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/*
 * A level's traffic is what it exchanges with the one nearer the core: for L1 the bytes of loads
 * and stores, and for the others the lines that the nearer one fetches and writes back.
 */
enum cache_level {
	CACHE_L1,
	CACHE_L2,
	CACHE_L3,
	CACHE_LEVELS,
};
