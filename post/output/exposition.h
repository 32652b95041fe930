/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>

#include "preload/common/base/arena.h"

/* Prometheus's text format. Set the first two members and zero the rest. */
struct exposition {
	FILE *out;
	struct arena *arena;
	const char *name;
	const char *help; /* until it has been printed, with the first series */
};

/* It is a counter if its name ends in "_total", and else a gauge. */
void exposition_begin_family(struct exposition *exposition, const char *name, const char *help);

/*
 * The labels are names and values in turn, and end with a NULL name. A label without a value is
 * left out, and so is a series whose value is NAN.
 */
void exposition_add_series(struct exposition *exposition, double value, const char *const *labels);
#define EXPOSE(exposition, value, ...) \
	exposition_add_series(exposition, value, (const char *[]){ __VA_ARGS__, NULL })

/* A label's value, with its quotes. */
void exposition_print_quoted(FILE *out, const char *value, struct arena *arena);
