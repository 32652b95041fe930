/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* Runs a command as a child so that, to our own parent, we behave as the command would. */

/*
 * Calls start(data), which execs or returns an exit status, in a new process. Waits for it, and
 * passes on the signals that were meant for it. Returns its wait status, or -errno.
 */
int child_run(int (*start)(void *data), void *data);

/* Dies by the signal that killed the child, or returns its exit status. */
int child_end_alike(int wait_status);
