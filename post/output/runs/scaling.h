/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/scaling.h"
#include "post/output/table.h"

/* What "scale" prints. */
void scaling_print_text(FILE *out, const struct scaling *scaling, struct arena *arena);
void scaling_print_json(FILE *out, const struct scaling *scaling, struct arena *arena);
void scaling_print_csv(FILE *out, const struct scaling *scaling, struct arena *arena);
void scaling_print_html(FILE *out, const struct scaling *scaling, struct arena *arena);
/* The plot of the speed-up alone. */
void scaling_print_svg(FILE *out, const struct scaling *scaling, struct arena *arena);

/* What those have in common. */

struct table scaling_runs_table(const struct scaling *scaling);
struct table scaling_routines_table(const struct scaling *scaling);

/* "solver, strong scaling from 1 to 64 cores". */
const char *scaling_title(const struct scaling *scaling, struct arena *arena);
/* "8 ranks x 2 threads on 1 node". */
const char *scaling_shape(const struct scaled_run *run, struct arena *arena);
/* Why the advised run is the one to ask for, in whole sentences. */
const char *scaling_reason(const struct scaling *scaling, struct arena *arena);
/* "#SBATCH --nodes=1 ..." for the advised run. */
const char *scaling_request(const struct scaling *scaling, struct arena *arena);
