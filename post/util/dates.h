/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <time.h>

/* A time as sacct takes it, in the local zone: see DATE_FORMS. 0 or -EINVAL. */
int date_parse(const char *text, time_t now, time_t *result);

#define DATE_FORMS \
	"YYYY-MM-DD[THH:MM[:SS]], MM/DD[/YY][-HH:MM[:SS]], MMDD[YY], HH:MM[:SS] [AM|PM], today, noon or now-2days"

struct date_text {
	char text[32];
};

/* By strftime(), in the local zone. Empty if there is no such time. */
struct date_text date_format(double seconds, const char *format);
