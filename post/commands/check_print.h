/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>

#include "post/commands/checkup.h"

/* The output of "dramtally check", from check_text.c and check_json.c. */

void checkup_print_text(FILE *out, const struct checkup *checkup, bool with_events);
/* One line, for all but the first node of a launch. */
void checkup_print_line(FILE *out, const struct checkup *checkup);
void checkup_print_json(FILE *out, const struct checkup *checkup, bool on_one_line);
