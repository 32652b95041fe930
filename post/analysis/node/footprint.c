/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/node/footprint.h"

#include "post/analysis/common/host_state.h"
#include "post/model/reasons.h"

struct memory_change {
	double instant;
	double bytes; /* negative when a process ends */
};

static int compare_changes(const void *left, const void *right)
{
	const struct memory_change *a = left, *b = right;

	return ORDER(a->instant, b->instant) ?: ORDER(a->bytes, b->bytes);
}

struct figure footprint_of(struct model_rank *const *ranks, size_t count, double coverage)
{
	AUTO_FREE struct memory_change *changes = must_have(calloc(2 * count, sizeof(*changes)));
	double bytes = 0, most = 0;
	struct figure figure;

	for (size_t i = 0; i < count; i++) {
		struct span window = rank_window_in_job(ranks[i]);
		double own = ranks[i]->detail->peak_memory_bytes;

		changes[2 * i] = (struct memory_change){ window.begin, own };
		changes[2 * i + 1] = (struct memory_change){ window.end, -own };
		most = MAX(most, own);
	}
	SORT(changes, 2 * count, compare_changes);
	FOR_EACH(change, changes, 2 * count) {
		bytes += change->bytes;
		most = MAX(most, bytes);
	}
	figure = footprint_figure(most, ranks[0]->detail->simulated);
	figure_cover(&figure, coverage, why(WHY_MISSING_RANKS));
	return figure;
}

struct figure footprint_figure(double bytes, bool simulated)
{
	if (simulated)
		return *why(WHY_SIMULATED);
	return bytes > 0 ? figure_measured(bytes, "the kernel's peak resident size")
			 : *why(WHY_NO_MEMORY_SIZE);
}
