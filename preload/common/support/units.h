/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Values are always in base units; prefixes are decimal, so that a GB is 10^9 bytes. */
enum unit {
	UNIT_RATIO,	       /* 1.53 */
	UNIT_SHARE,	       /* of 1, shown as 45.2% */
	UNIT_COUNT,	       /* 1,234,567 */
	UNIT_LARGE_COUNT,      /* 1.23 G */
	UNIT_INDEX,	       /* 1234567, as for a rank */
	UNIT_SECONDS,	       /* 1.23 ms, 12.3 s, 2 h 05 min */
	UNIT_BYTES,	       /* 1.23 GB */
	UNIT_BYTES_PER_SECOND, /* 1.23 GB/s */
	UNIT_FLOPS,	       /* 1.23 GFLOP */
	UNIT_FLOPS_PER_SECOND, /* 1.23 GFLOP/s */
	UNIT_INTENSITY,	       /* 0.0625 FLOP/byte */
	UNIT_JOULES,	       /* 1.23 kJ */
	UNIT_WATTS,	       /* 123 W */
};

/* Returned by value, so that quantity(...).text can be an argument of printf. */
struct quantity {
	char text[48];
};

/* For people: three significant digits and the unit, in ASCII. NAN is "n/a". */
struct quantity quantity(double value, enum unit unit);
/* The same without zeros at the end, for round numbers such as those on an axis: "10 GB/s". */
struct quantity quantity_round(double value, enum unit unit);
/* For programs: in base units, a whole number in full and any other to 15 digits. NAN is "". */
struct quantity quantity_exact(double value);
/* The same with the base unit: "12345678901 B/s". */
struct quantity quantity_in_full(double value, enum unit unit);
/* "1 rank", "1,024 ranks". */
struct quantity quantity_of(double count, const char *noun);

/* Of the base unit, such as "B/s"; empty for a pure number. */
const char *unit_symbol(enum unit unit);

/* Whether the value is a whole number that fits 64 bits. */
bool is_whole_number(double value);

/*
 * A size of memory as people type it: "4096", "32M", "1.5 GiB", "512kb". K, M, G and T are powers
 * of 1024 however they are spelt, since that is how caches are sold. 0, -EINVAL or -ERANGE.
 */
int size_parse(const char *text, uint64_t *bytes);
