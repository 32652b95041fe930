/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/run/translator.h"

/* The process's cache model, and how its threads' records get there. All of it needs counts_lock.
 */

extern struct sampled_cache cache_model;

/* With an empty model. It comes before the first thread. */
void traffic_start(uint64_t cache_bytes);

/* Gives a thread its inner caches, and its probes their constants. */
void traffic_prepare(struct translated_thread *thread);

/* Has the probes record all accesses, or only those that may touch the sample. */
void traffic_set_probes(struct context *context, bool records_all);

/* Feeds a thread's records to the model. The thread may be running meanwhile. */
void traffic_drain(struct translated_thread *thread);
