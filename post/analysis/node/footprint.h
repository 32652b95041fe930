/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* The most memory that processes had at one time, if each was at its peak throughout its window. */
struct figure footprint_of(struct model_rank *const *ranks, size_t count, double coverage);

/* A peak resident size as a figure. */
struct figure footprint_figure(double bytes, bool simulated);
