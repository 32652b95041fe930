/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* Makes the folders that lead to a file. 0 or -errno. */
int path_make_folders(const char *file);
