/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>
#include <time.h>

/*
 * A time as sacct takes it, in the local zone: see DATE_FORMS. 0, -EINVAL, or -ENOTUNIQ if it can
 * be read in two ways.
 */
int date_parse(const char *text, time_t now, time_t *result);

/* The same for the value of a flag. Returns 0, or says what to write and returns EXIT_USAGE. */
int date_of_option(const char *flag, const char *text, time_t *result);
/* Likewise for an age, which needs a unit that cannot be mistaken, since things are removed by it.
 */
int age_of_option(const char *flag, const char *text, uint64_t *ns);

#define DATE_FORMS \
	"YYYY-MM-DD[THH:MM[:SS]], MM/DD[/YY][-HH:MM[:SS]], MMDD[YY], HH:MM[:SS] [AM|PM], today, noon or now-2days"

struct date_text {
	char text[32];
};

/* By strftime(), in the local zone. Empty if there is no such time. */
struct date_text date_format(double seconds, const char *format);
