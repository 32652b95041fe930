/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/code/calls.h"

#include "preload/common/base/text.h"

static void add(struct map *calls, const struct model_call *part, struct arena *arena)
{
	struct model_call *call =
		MAP_GET(calls, hash_text(HASH_START, part->name), struct model_call, arena);

	if (!call->name)
		*call = (struct model_call){ FORMAT(arena, "%s", part->name), part->collective,
					     .bytes_known = true };
	call->count += part->count;
	call->seconds += part->seconds;
	call->bytes += part->bytes;
	call->bytes_known &= part->bytes_known;
}

void calls_add(struct host_work *work, const struct dump_process *process)
{
	FOR_EACH(call, process->calls, process->call_count)
		add(&work->host->calls,
		    &(struct model_call){ call->name, call->collective, call->count,
					  (double)call->time_ns / 1e9, call->bytes,
					  process->mpi_bytes_known },
		    work->arena);
}

static int compare_calls(const void *left, const void *right)
{
	const struct model_call *a = left, *b = right;

	return ORDER(b->seconds, a->seconds) ?: strcmp(a->name, b->name);
}

void calls_finish(struct model *model, double rank_seconds)
{
	struct map calls = { 0 };

	FOR_EACH(host, model->state->hosts, model->state->host_count)
		MAP_FOR_EACH(const struct model_call, call, &(*host)->calls)
			add(&calls, call, &model->arena);
	model->calls = NEW(&model->arena, struct model_call, calls.count);
	MAP_FOR_EACH(struct model_call, call, &calls) {
		call->share = rank_seconds > 0 ? MIN(call->seconds / rank_seconds, 1) : 0;
		model->calls[model->call_count++] = *call;
	}
	SORT(model->calls, model->call_count, compare_calls);
}
