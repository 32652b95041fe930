/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/verdict/evidence.h"

/* Adds the advice to a verdict whose kind is decided. */
void verdict_advise(struct verdict *verdict, const struct evidence *evidence);
