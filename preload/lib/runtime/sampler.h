/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/runtime/recording.h"

/*
 * The thread that holds our descriptors and does all the accounting, as the application's threads
 * see it. Each call returns when the sampler has done what it says. Those that a process makes
 * only a few times must be made AS_GUEST; the others see to that themselves.
 */

/* "process" has the fields that are known so far. NULL if our threads cannot start. */
struct recording *sampler_start(const struct origin *origin, const struct dump_process *process,
				struct self_start self_start);

void sampler_open_window(struct recording *recording);

/* Returns at once: the plan is fetched while the real MPI_Init runs. */
void sampler_mpi_init_entered(struct recording *recording);
void sampler_mpi_init_returned(struct recording *recording, const struct mpi_world *world,
			       uint64_t init_ns);
/* Returns at once too: the window is closed while the real MPI_Finalize runs. */
void sampler_mpi_finalize_entered(struct recording *recording);
void sampler_mpi_finalize_returned(struct recording *recording);

void sampler_thread_began(struct recording *recording);
void sampler_thread_ended(struct recording *recording);
bool sampler_read_counters(struct recording *recording, unsigned int scope,
			   struct counter_reading *reading);

/* Has all our threads take on the credentials that were last published. */
void sampler_follow_credentials(struct recording *recording);

/* These two wait for the dump to be written, but never long. They are safe in a signal handler. */

/* Writes the totals as if this were the end, but goes on. ENDING_NONE takes that back. */
void sampler_checkpoint(struct recording *recording, enum ending ending);
/* Closes the window and ends the sampler. */
void sampler_finish(struct recording *recording, enum ending ending);

/* After sampler_finish(). False if one of our threads hangs. */
bool sampler_join(struct recording *recording);
