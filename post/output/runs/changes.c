/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/runs/changes.h"

#include <math.h>

#include "post/output/json.h"
#include "post/output/phrases.h"
#include "post/output/screen.h"
#include "post/output/views/cells.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#define SCHEMA 1
#define PLACES_SHOWN 5

static const struct {
	const char *name, *heading;
} scopes[CHANGE_SCOPE_COUNT] = {
	[CHANGE_OF_JOB] = { "job", "Job" },
	[CHANGE_OF_REGION] = { "region", "Region" },
	[CHANGE_OF_FUNCTION] = { "function", "Function" },
	[CHANGE_OF_LOOP] = { "loop", "Loop" },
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

/* As a share of A. */
static double relative_noise(const struct change *change)
{
	return change->noise / figure_value(&change->a);
}

static void fill_change(struct row *row, const void *item)
{
	const struct change *change = item;

	row_text(row, "scope", NULL, scopes[change->scope].name);
	row_text(row, "place", NULL, change->place);
	row_text(row, "name", NULL, change->name);
	row_figure(row, "a", NULL, change->unit, &change->a)->group = NULL;
	row_figure(row, "b", NULL, change->unit, &change->b)->group = NULL;
	row_number(row, "relative_change", NULL, UNIT_SHARE, change->relative);
}

static void fill_with_noise(struct row *row, const void *item)
{
	const struct change *change = item;

	fill_change(row, item);
	row_number(row, "noise", NULL, UNIT_SHARE, relative_noise(change));
	row_text(row, "verdict", NULL,
		 isnan(change->noise)	  ? NULL
		 : change_is_real(change) ? "real"
					  : "noise");
	row_text(row, "moved_to", NULL, change->moved_to);
}

/*
 * A line of the text: a change, or the name of the region or function that the next lines are
 * about.
 */
struct line {
	const char *label;
	const struct change *change;
	bool has_repeats;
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

/* NULL without repeats, which leaves the column out. */
static const char *noise_text(struct row *row, const struct line *line)
{
	if (!line->change || !isfinite(relative_noise(line->change)))
		return line->has_repeats ? "" : NULL;
	return FORMAT(&row->arena, "+-%s", quantity(relative_noise(line->change), UNIT_SHARE).text);
}

static const char *place_text(const struct change *change, struct arena *arena)
{
	return change->moved_to ? FORMAT(arena, "%s, now%s", change->place,
					 strrchr(change->moved_to, ':')
						 ? FORMAT(arena, " line %ld",
							  strtol(strrchr(change->moved_to, ':') + 1,
								 NULL, 10))
						 : " moved")
				: change->place;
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
	row_words(row, "Noise", noise_text(row, line));
	row_text(row, NULL, "Quality", change ? weakest_quality(change) : "");
}

/* The job's table shows that one side lacks such a figure, and no place needs to repeat it. */
static bool is_lacking_throughout(const struct comparison *comparison, const struct change *change)
{
	FOR_EACH(of_job, comparison->changes, comparison->change_count) {
		if (of_job->scope != CHANGE_OF_JOB)
			break;
		if (text_equal(of_job->name, change->name))
			return !figure_known(&of_job->a) || !figure_known(&of_job->b);
	}
	return false;
}

static bool is_shown(const struct comparison *comparison, const struct change *change)
{
	bool in_a = figure_known(&change->a), in_b = figure_known(&change->b);

	if (in_a != in_b && change->place && is_lacking_throughout(comparison, change))
		return false;
	return change->headline && (in_a || in_b);
}

static void print_scope(struct terminal *terminal, const struct comparison *comparison,
			enum change_scope scope, struct arena *arena)
{
	struct line *lines = NULL;
	size_t count = 0, places = 0;
	const char *place = NULL;
	bool partial = false, has_repeats = comparison_has_repeats(comparison);

	FOR_EACH(change, comparison->changes, comparison->change_count) {
		const char *label = change->unit == UNIT_INTENSITY ? "FLOP/byte" : change->label;

		if (change->scope != scope || !is_shown(comparison, change))
			continue;
		if (change->place != place) {
			if (++places > PLACES_SHOWN)
				break;
			place = change->place;
			*APPEND(arena, lines, count) =
				(struct line){ place_text(change, arena), NULL, has_repeats };
		}
		*APPEND(arena, lines, count) =
			(struct line){ FORMAT(arena, "%s%s", place ? "  " : "", label), change,
				       has_repeats };
		partial |= figure_partial(&change->a) || figure_partial(&change->b);
	}
	if (!count)
		return;
	terminal_end_line(terminal);
	table_print_text(terminal, &TABLE_OF(lines, count, fill_for_people, scopes[scope].heading));
	if (partial)
		terminal_wrap(terminal, STYLE_FAINT, 2, TABLE_PARTIAL_NOTE);
}

static void print_side(struct terminal *terminal, const char *letter, const struct side *side,
		       struct arena *arena)
{
	const struct model *model = side->typical->model;
	const char *label = model->job.identity.label, *size = phrase_size(model, arena);
	const char *what =
		FORMAT(arena, "%s%s, %s: %s;", model->job.program,
		       *label ? FORMAT(arena, " (%s)", label) : "",
		       side->count > 1 ? FORMAT(arena, "the mean of %zu runs", side->count)
				       : FORMAT(arena, "job %s", model->job.id),
		       state_name(model->job.complete));
	bool fits;

	terminal_print(terminal, STYLE_BOLD, "%s  ", letter);
	fits = terminal->column + terminal_width_of(what) + terminal_width_of(size) <
	       TERMINAL_WIDTH;
	terminal_wrap(terminal, STYLE_PLAIN, terminal->column, "%s%s%s", what, fits ? " " : "\n",
		      size);
}

static bool is_a_time(const struct change *change)
{
	return text_equal(change->name, change->place ? "seconds" : "elapsed_seconds");
}

static void add_real_changes(struct screen *screen, const struct comparison *comparison)
{
	size_t shown = 0;

	FOR_EACH(change, comparison->changes, comparison->change_count) {
		bool is_slower = change->relative > 0;

		if (!is_a_time(change) || !change_is_real(change) || shown++ > PLACES_SHOWN)
			continue;
		screen_add(screen, is_slower ? "Slower" : "Faster", "%s, from %s to %s",
			   change->place ? FORMAT(screen->arena, "%s %s",
						  scopes[change->scope].name, change->place)
					 : "the job",
			   quantity(change->a.value, UNIT_SECONDS).text,
			   quantity(change->b.value, UNIT_SECONDS).text)
			->label_style = is_slower ? STYLE_BAD : STYLE_GOOD;
	}
	if (!shown && !isnan(comparison->changes->noise))
		screen_add(screen, "Same", "No time has changed by more than its noise.");
}

static const char *fate_name(const struct fate *fate)
{
	return !fate->a ? "new" : fate->b ? "remains" : "gone";
}

static void add_fates(struct screen *screen, const struct comparison *comparison)
{
	double measured = comparison->measured_gain;

	FOR_EACH(fate, comparison->fates, MIN(comparison->fate_count, PLACES_SHOWN + 1)) {
		const struct finding *finding = fate->b ?: fate->a;

		if (!finding)
			continue;
		screen_add(screen,
			   !fate->a  ? "New"
			   : fate->b ? "Remains"
				     : "Gone",
			   "%s%s%s, %s %.0f%%", finding_kinds[finding->kind].name,
			   finding->place.function ? " in " : "",
			   finding->place.function ? place_label(&finding->place, screen->arena)
						   : "",
			   fate->b ? "which could save" : "which was to save", 100 * finding->gain);
	}
	if (!isnan(comparison->forecast_gain))
		screen_add(screen, "Gain", "B %s %.0f%% %s; the forecast was a saving of %.0f%%.",
			   measured < 0 ? "takes" : "saves", 100 * fabs(measured),
			   measured < 0 ? "longer" : "of the time",
			   100 * comparison->forecast_gain);
}

static void print_remarks(struct terminal *terminal, struct screen *remarks)
{
	if (remarks->count)
		terminal_end_line(terminal);
	screen_print(remarks, terminal, true);
}

void changes_print_text(FILE *out, const struct comparison *comparison, struct arena *arena)
{
	struct terminal terminal = terminal_open(out);
	struct screen answers = { .arena = arena }, remarks = answers;

	print_side(&terminal, "A", &comparison->a, arena);
	print_side(&terminal, "B", &comparison->b, arena);
	add_real_changes(&answers, comparison);
	add_fates(&answers, comparison);
	print_remarks(&terminal, &answers);
	for (enum change_scope scope = 0; scope < CHANGE_SCOPE_COUNT; scope++)
		print_scope(&terminal, comparison, scope, arena);
	FOR_EACH(note, comparison->notes, comparison->note_count)
		screen_add(&remarks, "Note", "%s", note->message)->label_style = STYLE_WARNING;
	FOR_EACH(gate, comparison->gates, comparison->gate_count)
		screen_add(&remarks, outcomes[gate->outcome].label, "%s", gate->message)
			->label_style = outcomes[gate->outcome].style;
	print_remarks(&terminal, &remarks);
}

static json_t *json_of_side(const struct side *side)
{
	const struct model *model = side->typical->model;
	const struct model_job *job = &model->job;
	json_t *ids = must_have(json_array());

	FOR_EACH(run, side->runs, side->count)
		json_array_append_new(ids, json_of_text(run->model->job.id));
	return must_have(json_pack(
		"{so so ss sI sI sI so so so}", "id", json_of_text(job->id), "program",
		json_of_text(job->program), "state", state_name(job->complete), "nodes",
		(json_int_t)job->nodes, "ranks", (json_int_t)job->ranks, "threads",
		(json_int_t)job->threads, "processor", json_of_text(model->nodes[0]->processor),
		"label", json_of_text(text_or_missing(job->identity.label)), "runs", ids));
}

static void fill_gate(struct row *row, const void *item)
{
	const struct gate *gate = item;

	row_text(row, "name", NULL, gate->name);
	row_number(row, "limit", NULL, UNIT_SHARE, gate->most);
	row_text(row, "outcome", NULL, outcomes[gate->outcome].name);
	row_text(row, "message", NULL, gate->message);
}

static void fill_fate(struct row *row, const void *item)
{
	static const struct finding none = { .place = { NULL, "", "" } };
	const struct fate *fate = item;
	const struct finding *finding = fate->a ?: fate->b ?: &none;

	row_text(row, "kind", NULL, finding_kinds[finding->kind].name);
	row_place(row, NULL, &finding->place);
	row_text(row, "outcome", NULL, fate_name(fate));
	row_number(row, "gain_a", NULL, UNIT_SHARE, fate->a ? fate->a->gain : NAN);
	row_number(row, "gain_b", NULL, UNIT_SHARE, fate->b ? fate->b->gain : NAN);
}

void changes_print_json(FILE *out, const struct comparison *comparison, struct arena *arena)
{
	struct json_stream stream = { out };
	struct table notes = table_of_warnings(comparison->notes, comparison->note_count);

	json_stream_value(&stream, "schema", json_of_number(SCHEMA));
	json_stream_value(&stream, "a", json_of_side(&comparison->a));
	json_stream_value(&stream, "b", json_of_side(&comparison->b));
	json_stream_value(&stream, "failed", json_boolean(comparison->failed));
	json_stream_table(&stream, "gates",
			  &TABLE_OF(comparison->gates, comparison->gate_count, fill_gate, NULL));
	json_stream_table(&stream, "notes", &notes);
	json_stream_table(&stream, "findings",
			  &TABLE_OF(comparison->fates, comparison->fate_count, fill_fate, NULL));
	json_stream_value(&stream, "forecast_gain", json_of_number(comparison->forecast_gain));
	json_stream_value(&stream, "measured_gain", json_of_number(comparison->measured_gain));
	json_stream_table(
		&stream, "changes",
		&TABLE_OF(comparison->changes, comparison->change_count, fill_with_noise, NULL));
	json_stream_end(&stream);
}

/* Without repeats the columns stay where a script has always found them. */
void changes_print_csv(FILE *out, const struct comparison *comparison, struct arena *arena)
{
	table_print_csv(
		out, &TABLE_OF(comparison->changes, comparison->change_count,
			       comparison_has_repeats(comparison) ? fill_with_noise : fill_change,
			       NULL));
}
