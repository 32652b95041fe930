/* SPDX-License-Identifier: BSD-3-Clause */
/* What to fix, and the profile by line, by loop, by caller and by wait. */
#include <math.h>
#include <string.h>

#include "post/output/views/cells.h"
#include "preload/common/support/alloc.h"

#define NO_SAMPLES "No stacks were sampled. Run the job under 'dramtally run'."

static void fill_finding(struct row *row, const void *item)
{
	const struct finding *finding = item;

	row_text(row, "kind", "Kind", finding_kinds[finding->kind].name);
	row_place(row, "Place", &finding->place);
	row_number(row, "seconds", "Time", UNIT_SECONDS, finding->seconds);
	row_number(row, "gain", "Gain", UNIT_SHARE, finding->gain);
	row_text(row, "evidence", NULL, finding->evidence);
	row_text(row, "advice", NULL, finding->advice);
}

static struct table finding_table(const struct report *report, struct arena *arena)
{
	return VIEW_TABLE(report->findings.items, report->findings.count, fill_finding, report, 1);
}

const struct view finding_view = { "finding", "findings", "Findings", finding_table,
				   "No rule has found anything to fix." };

static void row_spent(struct row *row, const struct spent *spent)
{
	const struct model_profile *profile = report_of_row(row)->model->profile;
	double share = profile ? profile_share(profile, spent) : NAN;

	row_number(row, "seconds", "Time", UNIT_SECONDS, spent_seconds(spent));
	row_number(row, "time_share", "Share", UNIT_SHARE, share);
	row_number(row, "time_share_error", "Error", UNIT_SHARE, sampling_error(row, share));
}

static struct table table_of_sites(const struct report *report, size_t offset,
				   void (*fill)(struct row *, const void *))
{
	const char *profile = (const char *)report->model->profile;
	struct model_sites sites =
		profile ? *(const struct model_sites *)(profile + offset) : (struct model_sites){};

	return VIEW_TABLE(sites.items, sites.count, fill, report, 1);
}

static void fill_line(struct row *row, const void *item)
{
	const struct model_site *site = item;

	row_place(row, "Line", &site->place);
	row_spent(row, &site->spent);
}

static struct table line_table(const struct report *report, struct arena *arena)
{
	return table_of_sites(report, offsetof(struct model_profile, lines), fill_line);
}

const struct view line_view = { "line", "lines", "Lines", line_table, NO_SAMPLES };

static void fill_caller(struct row *row, const void *item)
{
	const struct model_site *site = item;

	row_text(row, "callee", "Function", site->callee);
	row_place(row, "Called from", &site->place);
	row_spent(row, &site->spent);
}

static struct table caller_table(const struct report *report, struct arena *arena)
{
	return table_of_sites(report, offsetof(struct model_profile, callers), fill_caller);
}

const struct view caller_view = { "caller", "callers", "Callers", caller_table, NO_SAMPLES };

static double mean_message_bytes(const struct model *model, const struct model_site *wait)
{
	FOR_EACH(site, model->call_sites, model->call_site_count)
		if (wait->callee && wait->place.function && site->place.function &&
		    site->place.line == wait->place.line &&
		    strcmp(site->place.function, wait->place.function) == 0 &&
		    strcmp(site->call.name, wait->callee) == 0)
			return mean_bytes_sent(&site->call);
	return NAN;
}

static void fill_wait(struct row *row, const void *item)
{
	const struct model_site *site = item;

	row_text(row, "kind", "Wait", activity_name(site->activity));
	row_text(row, "callee", "In", site->callee);
	row_place(row, "Called from", &site->place);
	row_spent(row, &site->spent);
	row_number(row, "mean_message_bytes", "Message", UNIT_BYTES,
		   mean_message_bytes(report_of_row(row)->model, site))
		->optional = true;
}

static struct table wait_table(const struct report *report, struct arena *arena)
{
	return table_of_sites(report, offsetof(struct model_profile, waits), fill_wait);
}

const struct view wait_view = { "wait", "waits", "Waits", wait_table,
				"No sample fell in a wait, or none was taken." };

/* The one with the worst pattern, or NULL if none moves. */
static const struct access_stream *telling_stream(const struct loop_facts *facts)
{
	const struct access_stream *telling = NULL;

	FOR_EACH(stream, facts->streams, facts->stream_count)
		if (stream->pattern > (telling ? telling->pattern : PATTERN_INVARIANT))
			telling = stream;
	return telling;
}

static void row_arithmetic(struct row *row, const struct loop_facts *facts)
{
	static const char *const dependences[] = { NULL, "reduction", "recurrence", "pointer" };
	bool is_scalar = facts->scalar_operations > facts->vector_operations;
	double bits = is_scalar ? 8 * facts->number_bytes : facts->vector_bits;

	row_text(row, NULL, "Width",
		 !facts->number_bytes ? NULL
		 : is_scalar	      ? "scalar"
				      : FORMAT(&row->arena, "%.0f bits", bits));
	row_number(row, "instructions", NULL, UNIT_COUNT, facts->instructions);
	row_number(row, "scalar_operations", NULL, UNIT_COUNT, facts->scalar_operations);
	row_number(row, "vector_operations", NULL, UNIT_COUNT, facts->vector_operations);
	row_number(row, "vector_bits", NULL, UNIT_COUNT, facts->vector_bits);
	row_number(row, NULL, "Div/sqrt", UNIT_COUNT, facts->divisions + facts->roots ?: NAN)
		->optional = true;
	row_number(row, "divisions", NULL, UNIT_COUNT, facts->divisions);
	row_number(row, "square_roots", NULL, UNIT_COUNT, facts->roots);
	row_number(row, "gathers", NULL, UNIT_COUNT, facts->gathers);
	row_text(row, "dependence", "Chain", dependences[facts->dependence]);
	row_number(row, "chain_length", NULL, UNIT_COUNT, facts->chain_length);
}

static void row_accesses(struct row *row, const struct model_loop *loop)
{
	static const char *const patterns[] = {
		[PATTERN_CONTIGUOUS] = "contiguous", "strided", "indirect", "chased"
	};
	const struct access_stream *stream = telling_stream(&loop->facts);
	bool is_strided = stream && stream->pattern == PATTERN_STRIDED;

	row_text(row, "access", "Access", stream ? patterns[stream->pattern] : NULL);
	row_number(row, "stride_bytes", "Stride", UNIT_BYTES,
		   is_strided ? fabs((double)stream->stride) : NAN);
	row_number(row, "line_use", "Line use", UNIT_SHARE, is_strided ? stream->line_use : NAN);
	row_number(row, "footprint_bytes", "Data", UNIT_BYTES, loop->facts.footprint_bytes ?: NAN);
	row_number(row, "dram_bytes_per_second", "Bandwidth", UNIT_BYTES_PER_SECOND,
		   loop->bytes_per_second);
}

static void fill_loop(struct row *row, const void *item)
{
	const struct model_loop none = { .build = &(const struct build){} };
	const struct model_loop *loop = *(const struct model_loop *const *)item ?: &none;

	row_place(row, "Loop", &loop->place);
	row_spent(row, &loop->spent);
	row_arithmetic(row, &loop->facts);
	row_accesses(row, loop);
	row_text(row, "object", NULL, loop->build->object);
	row_text(row, "compiler", NULL, text_or_missing(loop->build->producer));
}

static struct table loop_table(const struct report *report, struct arena *arena)
{
	const struct model_profile *profile = report->model->profile;

	return VIEW_TABLE(profile ? profile->loops : NULL, profile ? profile->loop_count : 0,
			  fill_loop, report, 1);
}

const struct view loop_view = {
	"loop", "loops", "Loops", loop_table,
	"No loop was found. That takes a run under 'dramtally run' on x86-64, its program where it can be read, and a dramtally that was built with Zydis and libdw."
};
