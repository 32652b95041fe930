/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/job/missing_ranks.h"

#include "post/analysis/common/warnings.h"
#include "preload/common/base/text.h"

#define RANK_LIST_BYTES 120

/* Numbers that come in rising order, written as "3,8-11". */
struct rank_list {
	char text[RANK_LIST_BYTES + 32];
	size_t length;
	size_t range_at; /* where the last range begins in the text */
	uint32_t first, last;
	uint64_t count;
};

static void list_add(struct rank_list *list, uint32_t first, uint32_t last)
{
	bool joins = list->count && first >= list->first && first <= list->last + 1;

	list->count += last - first + 1;
	if (text_ends_with(list->text, "..."))
		return;
	if (!joins && list->length > RANK_LIST_BYTES) {
		snprintf(list->text + list->length, sizeof(list->text) - list->length, ",...");
		return;
	}
	if (!joins) {
		if (list->length)
			list->text[list->length++] = ',';
		list->range_at = list->length;
		list->first = first;
	}
	list->last = joins ? MAX(last, list->last) : last;
	list->length = list->range_at + (size_t)snprintf(list->text + list->range_at,
							 sizeof(list->text) - list->range_at,
							 list->first == list->last ? "%u" : "%u-%u",
							 list->first, list->last);
}

static const char *noun(const struct rank_list *list)
{
	return list->count == 1 ? "Rank" : "Ranks";
}

/*
 * Of ranks that claim one size of world. Several MPI worlds of that size show as several of one
 * number, and then each number is due as often. A task may run any number of other programs.
 */
static void find_missing(struct model_rank *const *ranks, size_t count, struct rank_list *missing)
{
	const struct rank_detail *first = ranks[0]->detail;
	size_t worlds = 1, same = 0;
	uint32_t next = 0;

	for (size_t i = 0; i < count && first->uses_mpi && !first->is_singleton; i++) {
		same = i && ranks[i]->rank == ranks[i - 1]->rank ? same + 1 : 1;
		worlds = MAX(worlds, same);
	}
	for (size_t i = 0; i <= count; i += MAX(same, 1)) {
		uint32_t number = i < count ? (uint32_t)ranks[i]->rank : first->world;

		for (same = 0; i + same < count && ranks[i + same]->rank == ranks[i]->rank;)
			same++;
		if (next < number) {
			list_add(missing, next, number - 1);
			missing->count += (worlds - 1) * (number - next);
		}
		if (same && same < worlds) {
			list_add(missing, number, number);
			missing->count += worlds - same - 1;
		}
		next = number + 1;
	}
}

static const char *of_step(struct model *model, const struct model_step *step)
{
	return model->merged->step_count > 1 ? FORMAT(&model->arena, " of step %s", step->id) : "";
}

static void report_missing(struct model *model, const struct step *step)
{
	struct model_step *row = step->model;
	struct rank_list missing = { 0 };

	for (size_t first = 0, end = 0; first < row->ranks; first = end) {
		uint32_t world = step->ranks[first]->detail->world;

		while (end < row->ranks && step->ranks[end]->detail->world == world)
			end++;
		if (world)
			find_missing(&step->ranks[first], end - first, &missing);
	}
	row->ranks_expected = add_capped(row->ranks, missing.count);
	row->missing_ranks = FORMAT(&model->arena, "%s", missing.text);
	if (missing.count)
		warnings_add(
			&model->merged->warnings, &model->arena, "missing_ranks",
			"%s %s%s left no record, so the figures cover %u of %u ranks. A node's dump is missing, or the library was not preloaded there.",
			noun(&missing), missing.text, of_step(model, row), row->ranks,
			row->ranks_expected);
}

static void report_unfinished(struct model *model, const struct step *step)
{
	static const char *const fates[ENDING_COUNT] = {
		[ENDING_NONE] = "did not finish: killed, crashed or running still",
		[ENDING_EXIT_WITHOUT_FINALIZE] = "exited without MPI_Finalize",
		[ENDING_ABORT] = "called MPI_Abort",
	};
	struct rank_list all = { 0 }, lists[ENDING_COUNT] = { 0 };
	struct model_step *row = step->model;

	FOR_EACH(rank, step->ranks, row->ranks) {
		uint32_t number = (uint32_t)(*rank)->rank;

		if (fates[(*rank)->ending]) {
			list_add(&all, number, number);
			list_add(&lists[(*rank)->ending], number, number);
		}
	}
	row->unfinished_ranks = FORMAT(&model->arena, "%s", all.text);
	for (int ending = ENDING_COUNT - 1; ending >= 0; ending--)
		if (lists[ending].count)
			warnings_add(&model->merged->warnings, &model->arena, "incomplete",
				     "%s %s%s %s. The figures reach to the last that was written.",
				     noun(&lists[ending]), lists[ending].text, of_step(model, row),
				     fates[ending]);
}

static void warn_of_singletons(struct model *model, const struct step *step)
{
	FOR_EACH(rank, step->ranks, step->model->ranks)
		if (!(*rank)->detail->is_singleton)
			return;
	warnings_add(
		&model->merged->warnings, &model->arena, "every_task_rank_0",
		"Every task%s was rank 0 of 1, so each did the whole job alone. The launcher does not match the program's MPI: use that MPI's own mpirun, or the right 'srun --mpi='.",
		of_step(model, step->model));
}

void roll_call(struct model *model, const struct step *step)
{
	report_unfinished(model, step);
	report_missing(model, step);
	warn_of_singletons(model, step);
	step->model->complete = !*step->model->missing_ranks && !*step->model->unfinished_ranks;
}
