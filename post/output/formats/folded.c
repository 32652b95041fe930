/* SPDX-License-Identifier: BSD-3-Clause */
/* Folded stacks, as flamegraph.pl and speedscope read them: "main;solve;memcpy MICROSECONDS". */
#include "post/output/flames.h"
#include "post/output/format.h"

static void print_stack(FILE *out, const struct flame *flame)
{
	if (flame->caller->name) {
		print_stack(out, flame->caller);
		fputc(';', out);
	}
	for (const char *letter = flame->name; *letter; letter++)
		fputc(*letter == ';' ? ':' : *letter, out);
}

static void print_callees(FILE *out, const struct flame *caller)
{
	MAP_FOR_EACH(const struct flame, flame, &caller->callees) {
		if (flame->own_seconds > 0) {
			print_stack(out, flame);
			fprintf(out, " %.0f\n", flame->own_seconds * 1e6);
		}
		print_callees(out, flame);
	}
}

static const char *find_obstacle(const struct report *report, struct arena *arena)
{
	return report->model->profile ? NULL
				      : "no stacks were sampled; run the job under 'dramtally run'";
}

static void print_folded(FILE *out, const struct report *report, struct arena *arena)
{
	print_callees(out, flames_of(report->model->profile, arena));
}

const struct format format_folded = { "folded", ".folded", .obstacle = find_obstacle,
				      .print = print_folded };
