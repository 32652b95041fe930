/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/report_list.h"

#include <math.h>

#include "post/analysis/load/load.h"
#include "post/output/json.h"
#include "post/output/phrases.h"
#include "post/util/dates.h"
#include "preload/common/support/alloc.h"

#define SCHEMA 1

struct listed_run {
	struct stored_run run;
	const char *state;
	const char *program, *command; /* from here on, missing if it has no native dumps to read */
	double seconds, ranks, threads;
};

static struct listed_run describe(const struct stored_run *run, struct arena *arena)
{
	struct listed_run listed = { *run, "unreadable", NULL, NULL, NAN, NAN, NAN };
	struct load_request request = { run->dir, .job = run->name,
					.options = { .native_only = true, .totals_only = true } };
	AUTO_MODEL struct model *model = NULL;
	struct failure failure;

	if (run->is_simulated)
		listed.state = "simulated";
	else if (model_load(&request, &model, &failure) == 0)
		listed = (struct listed_run){ *run,
					      state_name(model->job.complete),
					      FORMAT(arena, "%s", model->job.program),
					      FORMAT(arena, "%s", model->job.command),
					      model->job.elapsed_seconds,
					      model->job.ranks,
					      model->job.threads };
	return listed;
}

static void fill_run(struct row *row, const void *item)
{
	const struct listed_run *listed = item;
	double begin_time = (double)listed->run.begin_wall_ns / 1e9;

	row_text(row, "id", "Job", listed->run.name);
	row_text(row, "label", "Label", text_or_missing(listed->run.label ?: ""));
	row_text(row, "program", "Program", listed->program);
	row_text(row, "command", NULL, listed->command);
	row_number(row, "ranks", "Ranks", UNIT_COUNT, listed->ranks);
	row_number(row, "threads", "Threads", UNIT_COUNT, listed->threads);
	row_number(row, "elapsed_seconds", "Time", UNIT_SECONDS, listed->seconds);
	row_text(row, "state", "State", listed->state);
	row_number(row, "begin_time", NULL, UNIT_SECONDS, begin_time);
	row_text(row, NULL, "Began",
		 FORMAT(&row->arena, "%s", date_format(begin_time, "%F %R").text))
		->optional = true;
}

void report_list(FILE *out, struct stored_runs runs, size_t most, const struct format *format,
		 struct arena *arena)
{
	size_t count = MIN(runs.count, most);
	struct listed_run *listed = NEW(arena, struct listed_run, count + 1);
	struct table table = TABLE_OF(listed, count, fill_run, NULL);
	struct terminal terminal = terminal_open(out);
	struct json_stream stream = { out };

	table.naming_cells = 1;
	for (size_t i = 0; i < count; i++)
		listed[i] = describe(&runs.items[runs.count - 1 - i], arena);
	if (format == &format_csv) {
		table_print_csv(out, &table);
	} else if (format == &format_json) {
		json_stream_value(&stream, "schema", json_of_number(SCHEMA));
		json_stream_table(&stream, "runs", &table);
		json_stream_end(&stream);
	} else if (count == 0) {
		terminal_wrap(&terminal, STYLE_PLAIN, 0,
			      "There are no runs here. Make one with 'dramtally run'.");
	} else {
		table_print_text(&terminal, &table);
		if (count < runs.count)
			terminal_wrap(&terminal, STYLE_FAINT, 0,
				      "The newest %zu of %zu; --top shows more.", count,
				      runs.count);
	}
}
