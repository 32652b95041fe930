/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/calls.h"

/* The bytes that each start of a persistent request sends. Safe in any thread. */

void persistent_remember(word request, uint64_t bytes);
void persistent_forget(word request);
/* 0 for a request that is not known. */
uint64_t persistent_bytes(word request);
