/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/comparison.h"

/*
 * What "compare" prints. The text has only the headline figures and the costliest regions,
 * functions and loops. JSON and CSV have all.
 */
void changes_print_text(FILE *out, const struct comparison *comparison, struct arena *arena);
void changes_print_json(FILE *out, const struct comparison *comparison, struct arena *arena);
void changes_print_csv(FILE *out, const struct comparison *comparison, struct arena *arena);
