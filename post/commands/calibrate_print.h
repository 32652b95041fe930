/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>

#include "post/audit/audit.h"

/* What "dramtally calibrate" tells its user. */

struct calibration_run {
	const struct plan *plan;
	struct calibration calibration;
	struct measure_conditions conditions;
	const struct calibration *replaced; /* the earlier result in that place, or NULL */
	struct audit audit;
	const char *audit_fault; /* why that is incomplete, or NULL */
	const char *path;	 /* where it was stored; NULL if it was not */
};

/* A sentence if the memory roof wavered, within the run or since the last one; otherwise NULL. */
const char *calibration_doubt(const struct calibration_run *run, struct arena *arena);

void calibration_print_text(FILE *out, const struct calibration_run *run);
/* The stored form, with "path" and "checks" added. */
void calibration_print_json(FILE *out, const struct calibration_run *run);
