/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "preload/libexec/simulator/ir.h"

/*
 * VEX makes slow code of some floating-point instructions on amd64. If there is a quicker way to
 * the same result as the block's statement with this index, this adds it and returns True.
 */
Bool shortcut_statement(IRSB *out, const IRSB *in, Int index);
