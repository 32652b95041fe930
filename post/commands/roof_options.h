/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/verdict/roofs.h"
#include "post/cli/command.h"

/* The rows of a command's options that fill a roof_request. */
/* clang-format off */
#define ROOF_OPTIONS(request) \
	{ "roofs", 0, "PATH", "take the roofs from this result of calibrate, or directory of results", \
	  OPTION_PATH(&(request)->path) }, \
	{ "roof-bandwidth", 0, "GB/S", "the memory roof of the cores that the job had on one node", \
	  OPTION_POSITIVE(&(request)->gigabytes_per_second) }, \
	{ "roof-flops", 0, "GFLOP/S", "the compute roof of the same cores", \
	  OPTION_POSITIVE(&(request)->gigaflops_per_second) }
/* clang-format on */

/* 0; or, if --roofs names a path that holds no calibration, says so and returns EXIT_FAILURE. */
int roof_options_check(const struct roof_request *request);
