/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/runs/changes.h"

#include <math.h>

#include "post/output/json.h"
#include "post/output/phrases.h"
#include "post/output/screen.h"
#include "preload/common/support/alloc.h"

#define SCHEMA 1
#define PLACES_SHOWN 5

static const struct {
	const char *name, *heading;
} scopes[CHANGE_SCOPE_COUNT] = {
	[CHANGE_OF_JOB] = { "job", "Job" },
	[CHANGE_OF_REGION] = { "region", "Region" },
	[CHANGE_OF_FUNCTION] = { "function", "Function" },
};

static const struct {
	const char *name, *label;
	enum style style;
} outcomes[] = {
	[GATE_PASSED] = { "passed", "Passed", STYLE_GOOD },
	[GATE_FAILED] = { "failed", "FAILED", STYLE_BAD },
	[GATE_UNDECIDED] = { "undecided", "UNDECIDED", STYLE_BAD },
	[GATE_SKIPPED] = { "skipped", "Skipped", STYLE_WARNING },
};

static void fill_for_programs(struct row *row, const void *item)
{
	const struct change *change = item;

	row_text(row, "scope", NULL, scopes[change->scope].name);
	row_text(row, "place", NULL, change->place);
	row_text(row, "name", NULL, change->name);
	row_figure(row, "a", NULL, change->unit, &change->a)->group = NULL;
	row_figure(row, "b", NULL, change->unit, &change->b)->group = NULL;
	row_number(row, "relative_change", NULL, UNIT_SHARE, change->relative);
}

/*
 * A line of the text: a change, or the name of the region or function that the next lines are
 * about.
 */
struct line {
	const char *label;
	const struct change *change;
};

static const char *side_text(struct row *row, const struct change *change,
			     const struct figure *figure)
{
	struct cell cell = { .kind = CELL_FIGURE,
			     .figure = *figure,
			     .unit = change->unit == UNIT_INTENSITY ? UNIT_RATIO : change->unit };

	return cell_text(row, &cell);
}

static const char *change_text(struct row *row, const struct change *change)
{
	if (!isfinite(change->relative))
		return "-";
	if (change->relative >= 9)
		return FORMAT(&row->arena, "x%s", quantity(1 + change->relative, UNIT_RATIO).text);
	return FORMAT(&row->arena, "%s%s", change->relative > 0 ? "+" : "",
		      quantity(change->relative, UNIT_SHARE).text);
}

static const char *weakest_quality(const struct change *change)
{
	if (!figure_known(&change->a) || !figure_known(&change->b))
		return quality_name(MAX(change->a.quality, change->b.quality));
	return quality_name(MIN(change->a.quality, change->b.quality));
}

/* A column holds figures of every origin, so each row tells its own. */
static void fill_for_people(struct row *row, const void *item)
{
	const struct line *line = item;
	const struct change *change = line->change;

	row_text(row, NULL, row->context, line->label);
	row_words(row, "A", change ? side_text(row, change, &change->a) : "");
	row_words(row, "B", change ? side_text(row, change, &change->b) : "");
	row_words(row, "Change", change ? change_text(row, change) : "");
	row_text(row, NULL, "Quality", change ? weakest_quality(change) : "");
}

static void print_scope(struct terminal *terminal, const struct comparison *comparison,
			enum change_scope scope, struct arena *arena)
{
	struct line *lines = NULL;
	size_t count = 0, places = 0;
	const char *place = NULL;
	bool partial = false;

	FOR_EACH(change, comparison->changes, comparison->change_count) {
		const char *label = change->unit == UNIT_INTENSITY ? "FLOP/byte" : change->label;

		if (change->scope != scope || !change->headline ||
		    (!figure_known(&change->a) && !figure_known(&change->b)))
			continue;
		if (change->place != place) {
			if (++places > PLACES_SHOWN)
				break;
			place = change->place;
			*APPEND(arena, lines, count) = (struct line){ place };
		}
		*APPEND(arena, lines, count) =
			(struct line){ FORMAT(arena, "%s%s", place ? "  " : "", label), change };
		partial |= figure_partial(&change->a) || figure_partial(&change->b);
	}
	if (!count)
		return;
	terminal_end_line(terminal);
	table_print_text(terminal, &TABLE_OF(lines, count, fill_for_people, scopes[scope].heading));
	if (partial)
		terminal_wrap(terminal, STYLE_FAINT, 2, TABLE_PARTIAL_NOTE);
}

static void print_run(struct terminal *terminal, const char *letter, const struct model *model,
		      struct arena *arena)
{
	terminal_print(terminal, STYLE_BOLD, "%s  ", letter);
	terminal_wrap(terminal, STYLE_PLAIN, terminal->column, "%s, job %s: %s; %s",
		      model->job.program, model->job.id, state_name(model->job.complete),
		      phrase_size(model, arena));
}

void changes_print_text(FILE *out, const struct comparison *comparison, struct arena *arena)
{
	struct terminal terminal = terminal_open(out);
	struct screen remarks = { .arena = arena };

	print_run(&terminal, "A", comparison->a, arena);
	print_run(&terminal, "B", comparison->b, arena);
	for (enum change_scope scope = 0; scope < CHANGE_SCOPE_COUNT; scope++)
		print_scope(&terminal, comparison, scope, arena);
	FOR_EACH(note, comparison->notes, comparison->note_count)
		screen_add(&remarks, "Note", "%s", note->message)->label_style = STYLE_WARNING;
	FOR_EACH(gate, comparison->gates, comparison->gate_count)
		screen_add(&remarks, outcomes[gate->outcome].label, "%s", gate->message)
			->label_style = outcomes[gate->outcome].style;
	if (remarks.count)
		terminal_end_line(&terminal);
	screen_print(&remarks, &terminal, true);
}

static json_t *json_of_run(const struct model *model)
{
	const struct model_job *job = &model->job;

	return must_have(json_pack("{so so ss sI sI sI so}", "id", json_of_text(job->id), "program",
				   json_of_text(job->program), "state", state_name(job->complete),
				   "nodes", (json_int_t)job->nodes, "ranks", (json_int_t)job->ranks,
				   "threads", (json_int_t)job->threads, "processor",
				   json_of_text(model->nodes[0]->processor)));
}

static void fill_gate(struct row *row, const void *item)
{
	const struct gate *gate = item;

	row_text(row, "name", NULL, gate->name);
	row_number(row, "limit", NULL, UNIT_SHARE, gate->most);
	row_text(row, "outcome", NULL, outcomes[gate->outcome].name);
	row_text(row, "message", NULL, gate->message);
}

static struct table all_changes(const struct comparison *comparison)
{
	return TABLE_OF(comparison->changes, comparison->change_count, fill_for_programs, NULL);
}

void changes_print_json(FILE *out, const struct comparison *comparison, struct arena *arena)
{
	struct json_stream stream = { out };
	struct table changes = all_changes(comparison);
	struct table notes = table_of_warnings(comparison->notes, comparison->note_count);

	json_stream_value(&stream, "schema", json_of_number(SCHEMA));
	json_stream_value(&stream, "a", json_of_run(comparison->a));
	json_stream_value(&stream, "b", json_of_run(comparison->b));
	json_stream_value(&stream, "failed", json_boolean(comparison->failed));
	json_stream_table(&stream, "gates",
			  &TABLE_OF(comparison->gates, comparison->gate_count, fill_gate, NULL));
	json_stream_table(&stream, "notes", &notes);
	json_stream_table(&stream, "changes", &changes);
	json_stream_end(&stream);
}

void changes_print_csv(FILE *out, const struct comparison *comparison, struct arena *arena)
{
	struct table changes = all_changes(comparison);

	table_print_csv(out, &changes);
}
