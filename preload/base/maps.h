/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <limits.h>
#include <stdint.h>

/*
 * The absolute path of the file that is mapped at an address. Unlike dladdr(), this takes no lock
 * of the loader's and stays right after a change of directory. 0 or -errno.
 */
int maps_find_file(uintptr_t address, char path[PATH_MAX]);
