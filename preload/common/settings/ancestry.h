/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* A process's parent and start time, from /proc. Neither changes at exec. */
struct birth {
	pid_t parent;
	uint64_t since_boot_ns;
};

int birth_of_process(struct birth *birth, pid_t pid);

/*
 * Finds the nearest ancestor whose command line has the option, and copies the word that follows
 * it. Returns that process's id, or -ESRCH.
 */
pid_t ancestor_with_option(const char *option, char *value, size_t size);
