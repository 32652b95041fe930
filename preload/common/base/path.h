/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* Makes the directories that lead to a file. 0 or -errno. */
int path_make_directories(const char *file);
