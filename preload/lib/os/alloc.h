/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* In a forked child, where the lock of runtime_alloc() may belong to a thread that is gone. */
void memory_forked(void);
