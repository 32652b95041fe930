/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/*
 * To the kernel, each thread has a user and groups of its own. glibc changes them in all the
 * threads that it knows, which ours are not among. So they follow by themselves: a program that
 * gives up root must not keep a thread that has it.
 */

/* Makes the calling thread's user and groups the ones to follow. */
void credentials_publish(void);

/* Changes each time that they are published. */
unsigned int credentials_version(void);

/* Gives the calling thread the ones that were published last. */
void credentials_adopt(void);
