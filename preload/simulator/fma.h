/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "preload/simulator/ir.h"

/*
 * On amd64, VEX works out a fused multiply-add in software. If the statement is one and the
 * processor can do it, this adds a quicker way to the same result and returns True.
 */
Bool fma_replace(IRSB *out, const IRStmt *statement);
