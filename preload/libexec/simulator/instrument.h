/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "preload/libexec/simulator/ir.h"

/* The block, with what counts its FLOPs and traces its accesses. With spots, also its own share. */
IRSB *instrument_block(const IRSB *in, Addr address, Bool with_profile);
