/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/runs/gates.h"

#include "post/analysis/runs/compare.h"
#include "post/analysis/runs/differences.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

const char *const *comparison_gate_names(struct arena *arena)
{
	const char **names = NEW(arena, const char *, METRIC_COUNT + 2);
	size_t count = 0;

	names[count++] = "elapsed_seconds";
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (metric_worsens_by(metric))
			names[count++] = metric_table[metric].name;
	}
	return names;
}

/* Measured and scaled counts can be compared: multiplexing only makes a count less exact. */
static enum quality kind_of(const struct figure *figure)
{
	return MIN(figure->quality, QUALITY_SCALED);
}

static bool is_complete(const struct side *side)
{
	FOR_EACH(run, side->runs, side->count)
		if (!run->model->job.complete)
			return false;
	return true;
}

/* Why the change would mislead, or NULL. */
static const char *doubt_about(const struct comparison *comparison, const struct change *change,
			       struct arena *arena)
{
	if (!is_complete(&comparison->a) || !is_complete(&comparison->b))
		return FORMAT(arena, "run %s is incomplete",
			      is_complete(&comparison->b) ? "A" : "B");
	if (kind_of(&change->a) != kind_of(&change->b))
		return FORMAT(arena, "it is %s in A and %s in B", quality_name(change->a.quality),
			      quality_name(change->b.quality));
	if (!figure_known(&change->a))
		return "it is unavailable in both runs";
	if (MIN(change->a.coverage, change->b.coverage) < LEAST_COVERAGE)
		return "it covers only a part of a run";
	return NULL;
}

static const char *movement(const struct change *change, struct arena *arena)
{
	if (change->relative == 0)
		return "did not change";
	if (isinf(change->relative))
		return "rose from 0";
	return FORMAT(arena, "%s by %s", change->relative < 0 ? "fell" : "rose",
		      quantity_round(fabs(change->relative), UNIT_SHARE).text);
}

static void judge(const struct comparison *comparison, struct gate *gate, struct arena *arena)
{
	const struct change *change = comparison->changes;
	const char *doubt;
	bool is_above;

	while (!text_equal(change->name, gate->name))
		change++;
	doubt = doubt_about(comparison, change, arena);
	if (doubt) {
		gate->outcome = gate->optional ? GATE_SKIPPED : GATE_UNDECIDED;
		gate->message = FORMAT(arena, "%s cannot be judged: %s.", gate->name, doubt);
		return;
	}
	/* The allowance is for rounding: 10% more is not above 10%. */
	is_above = change->relative * change->worse > gate->most + 1e-12;
	if (is_above && !isnan(change->noise) && !change_is_real(change)) {
		gate->outcome = GATE_PASSED;
		gate->message = FORMAT(
			arena,
			"%s %s, which is within the noise of %s; more runs would narrow that.",
			gate->name, movement(change, arena),
			quantity_round(change->noise / change->a.value, UNIT_SHARE).text);
		return;
	}
	gate->outcome = is_above ? GATE_FAILED : GATE_PASSED;
	gate->message = FORMAT(arena, "%s %s; it may %s by %s.", gate->name,
			       movement(change, arena), change->worse > 0 ? "rise" : "fall",
			       quantity_round(gate->most, UNIT_SHARE).text);
}

void comparison_judge(struct comparison *comparison, struct gate *gates, size_t count,
		      struct arena *arena)
{
	size_t skipped = 0;

	comparison->gates = gates;
	comparison->gate_count = count;
	FOR_EACH(gate, gates, count) {
		judge(comparison, gate, arena);
		skipped += gate->outcome == GATE_SKIPPED;
		comparison->failed |=
			gate->outcome == GATE_FAILED || gate->outcome == GATE_UNDECIDED;
	}
	comparison->failed |= count && skipped == count;
}
