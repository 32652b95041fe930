/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "preload/common/base/text.h"

/* Reading the environment variables of launchers and schedulers. */

/* The variable's value; empty if it is not set. */
static inline const char *variable_text(const char *name)
{
	const char *value = name ? secure_getenv(name) : NULL;

	return value ? value : "";
}

/* The variable as a number up to INT32_MAX, or -1. */
static inline int32_t variable_number(const char *name)
{
	uint64_t value;

	if (text_to_u64(variable_text(name), &value) < 0 || value > INT32_MAX)
		return -1;
	return (int32_t)value;
}
