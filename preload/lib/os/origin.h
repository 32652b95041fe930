/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/process.h"
#include "preload/common/settings/identity.h"

/* Who this process is and what it was told: gathered on the application's threads. */
struct origin {
	struct settings settings; /* with an absolute dir */
	struct launch launch;
	struct dump_process process; /* the fields that never change */
	/* The first task under "dramtally run" notes its inputs, and keeps its binaries. */
	bool keeps_evidence;
};

/* From the constructor: what the application may change before it is recorded. Opens nothing. */
void origin_remember(int argc, char **argv);

/* The program's path. */
const char *origin_program(void);

/* Does the environment say never to record this process? This opens nothing either. */
bool origin_is_ruled_out(void);

/* Gathers the rest, the first time. NULL if the settings say not to record this process. */
struct origin *origin_get(void);
