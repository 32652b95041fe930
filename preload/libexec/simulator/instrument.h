/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "preload/libexec/simulator/ir.h"

/*
 * Returns a copy of the block with code that counts its FLOPs and traces its accesses. With a
 * profile, they are also added to the block's own entry.
 */
IRSB *instrument_block(const IRSB *in, Addr address, Bool with_profile);
