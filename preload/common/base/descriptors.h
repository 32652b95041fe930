/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* Closes the calling thread's descriptors from this one up, with system calls alone. */
void descriptors_close_from(int first);

/*
 * Gives the calling thread, and those that it creates, a descriptor table of their own, with
 * /dev/null as 0 to 2 and nothing else. 0 or -errno.
 */
int descriptors_make_private(void);

/* Another descriptor for the same file, or -errno; also if it is given one. */
int descriptors_duplicate(int fd);
