/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>

/* Whether the path is on NFS, Lustre or their like, where other machines see a write late. */
bool file_system_is_remote(const char *path);
