/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/base/text.h"
#include "preload/settings/words.h"

/* Does the program start its tasks through daemons, where the simulator cannot follow? */
static inline bool is_launcher(const char *program)
{
	return word_patterns_match(
		"srun sbatch salloc mpirun mpirun.* mpirun_rsh mpiexec mpiexec.* oshrun orterun prterun prun aprun jsrun ibrun flux",
		text_base_name(program));
}
