/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/*
 * The library's getenv(). A variable that the program has set is read as it is now. One that it has
 * taken away, by clearenv() or by writing its title over them, is read as it was at the start.
 */

/* Copies our own variables, and those of schedulers and launchers. */
void environment_remember(void);

/* Takes a variable out of the program's environment. Only while the process has one thread. */
void environment_remove(const char *name);
