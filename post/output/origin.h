/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/figure.h"
#include "preload/common/support/units.h"

/* A figure in words. */

/* "12.3 GB/s", ">=12.3 GB/s" for a lower bound, "<=0.125 FLOP/byte" for an upper; or "unavailable".
 */
struct quantity figure_text(const struct figure *figure, enum unit unit);

/* "measured, memory controllers (uncore_imc)". */
const char *figure_origin(const struct figure *figure, struct arena *arena);

/* "scaled, covers 87%", "estimated, lower bound". */
const char *figure_quality(const struct figure *figure, struct arena *arena);

/* The cause as a sentence, with its code: "This machine has no counters (no_pmu)." NULL if none. */
const char *figure_cause(const struct figure *figure, struct arena *arena);
