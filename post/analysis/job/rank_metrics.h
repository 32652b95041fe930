/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* Computes the figures of a rank or a thread from its counts, when an output asks for them. */
extern const struct rank_evaluator rank_evaluator;
