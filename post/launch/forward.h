/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/arena.h"

/*
 * srun and MPICH's mpiexec give every task the whole environment. Open MPI's mpirun gives tasks on
 * other hosts only the variables that it is told to. If the program is that mpirun, this tells it,
 * and returns the command to run in place of the given one. The lists end with NULL.
 */
char *const *forward_variables(const char *program, char *const *command, const char *const *names,
			       struct arena *arena);
