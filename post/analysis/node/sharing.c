/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Sharing out a socket's traffic. Memory controllers count everybody, and there are three parties:
 * the ranks in question (a job's, or one step's), the job's other steps, and other jobs.
 *
 * Other jobs tell us nothing. They show only in "busy", the kernel's CPU time for the whole socket
 * while it was read. A process of ours that left no record looks like another job, and one that was
 * killed does so from its last totals onward. With "own" for the ranks' CPU time on the socket:
 *
 *	others = busy - own - (time in MPI_Init)
 *
 * The socket is in one of three states:
 *
 * - Not shared: others, less the error of the kernel's ticks, are within 5% of busy or within 5% of
 *   one CPU. The ranks get the whole count, and it stays measured.
 * - Only others used it: the ranks hardly ran there, and get nothing.
 * - Shared: the ranks get count x share, and the figure is estimated.
 *
 *	share = own DRAM fills / the socket's bytes read    (if the cores count fills)
 *	share = own / busy                                  (otherwise)
 *
 * For a step, the second formula is applied to each interval of the timeline, since steps start and
 * end at different times.
 *
 * For example, a socket is read for 100 s and moves 900 GB, of which 600 GB are reads. It is busy
 * for 1600 CPU-seconds, and 400 of them are the job's. By CPU time the job gets 400 / 1600 = 25%,
 * or 225 GB. If its threads counted 300 GB of fills, it gets 300 / 600 = 50%, or 450 GB. Fills
 * lack some prefetches and the kernel's reads, so that is a lower bound. The socket's 900 GB are
 *the upper one.
 *
 * resctrl counts the job's own bytes, and needs none of this. But it books them where the threads
 * run, and the controllers where the data lies. So a node takes all its sockets' bytes from the one
 * or all from the other, or remote traffic would count twice.
 */

#include "post/analysis/node/sharing.h"

#include "post/analysis/common/warnings.h"
#include "post/model/reasons.h"
#include "preload/common/base/text.h"

/* A socket is shared if others have more than this share of its busy time, and of one CPU. */
#define OTHERS_SHARE 0.05
#define OTHERS_CPUS 0.05
/* With more of resctrl's count missing, an estimate is better. */
#define RESCTRL_COVERAGE_MIN 0.9
/* The resolution of a CPU's busy time in /proc/stat. */
#define TICK_SECONDS 0.01

/*
 * One of the job's processes. It is assumed to use the socket's CPUs evenly throughout its window.
 */
struct cpu_user {
	struct span window;
	double cpus;
	bool is_own;
};

struct cpu_users {
	struct cpu_user *items;
	size_t count;
	double other_jobs_cpus; /* what is left of the busy time: other jobs' */
};

static double cpu_seconds_on(const struct record *record, uint32_t socket)
{
	for (size_t i = 0; record->plan && i < record->plan->socket_count; i++)
		if (record->plan->sockets[i].id == socket && i < record->process.socket_count)
			return (double)record->process.socket_cpu_ns[i] / 1e9;
	return 0;
}

static struct cpu_users find_cpu_users(const struct host_work *work,
				       const struct node_step *node_step,
				       const struct socket_count *count, struct arena *arena)
{
	struct span extent = spans_extent(&node_step->windows);
	double other_jobs_seconds = count->busy_seconds;
	struct cpu_users cpu_users = { 0 };

	FOR_EACH(item, work->records->items, work->records->count) {
		const struct record *record = *item;
		const struct dump_job *job = &record->process.job;
		double common, cpus;

		if (record->window.end <= extent.begin || record->window.begin >= extent.end)
			continue;
		common = spans_overlap(&node_step->windows, record->window);
		if (common <= 0)
			continue;
		cpus = cpu_seconds_on(record, count->socket) / span_length(record->window);
		*APPEND(arena, cpu_users.items, cpu_users.count) = (struct cpu_user){
			record->window,
			cpus,
			job->restarts == node_step->restarts &&
				text_equal(job->step, node_step->id),
		};
		other_jobs_seconds -= cpus * common * count->coverage;
	}
	cpu_users.other_jobs_cpus = MAX(other_jobs_seconds, 0) / count->seconds;
	return cpu_users;
}

static double own_share_in(const struct cpu_users *cpu_users, struct span span)
{
	double own = 0, all = cpu_users->other_jobs_cpus * span_length(span);

	FOR_EACH(cpu_user, cpu_users->items, cpu_users->count) {
		double seconds = cpu_user->cpus * span_length(span_common(cpu_user->window, span));

		own += cpu_user->is_own ? seconds : 0;
		all += seconds;
	}
	return all > 0 ? own / all : 0;
}

/*
 * Divides each interval's traffic among the steps that ran in that interval, so that the steps'
 * shares add up to the job's. Without a timeline it returns the plain share.
 */
static double share_among_steps(const struct host_work *work, const struct node_step *node_step,
				const struct socket_count *count, double plain_share)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct cpu_users cpu_users = find_cpu_users(work, node_step, count, &arena);
	struct span extent = spans_extent(&node_step->windows);
	double own = 0, all = 0;

	FOR_EACH(domain, work->domains, work->domain_count) {
		for (size_t i = spans_search(&domain->spans, extent.begin);
		     domain->socket == count->socket && i < domain->spans.count; i++) {
			const struct reading *reading = &domain->readings[i];
			struct span limit = span_common(reading->span, extent);

			if (reading->span.begin > extent.end)
				break;
			FOR_EACH(slice, reading->slices, reading->slice_count) {
				struct span span = span_common(slice->span, limit);
				double bytes = slice->bytes *
					       spans_overlap(&node_step->windows, span) /
					       span_length(slice->span);

				own += bytes > 0 ? bytes * own_share_in(&cpu_users, span) : 0;
				all += bytes;
			}
		}
	}
	return all > 0 ? own / all : plain_share;
}

struct sharing sharing_find(const struct host_work *work, const struct selection *selection,
			    const struct socket_count *count, const struct usage *usage)
{
	double own = usage->cpu_seconds * count->coverage, busy = count->busy_seconds;
	double doubt = TICK_SECONDS * (usage->threads + (double)count->readings);
	struct sharing sharing = { MAX(busy - own - usage->starting_seconds, 0), 1 };
	const struct figure *reads =
		figure_known(&count->read_bytes) ? &count->read_bytes : &count->bytes;

	sharing.shared = sharing.others_seconds - doubt >
			 MAX(OTHERS_SHARE * busy, OTHERS_CPUS * count->seconds);
	if (!sharing.shared)
		return sharing;
	if (own < NEGLIGIBLE_SHARE * usage->all_cpu_seconds && own < OTHERS_CPUS * count->seconds) {
		sharing.share = 0;
	} else if (usage->fill_bytes > 0 && figure_known(reads) && reads->value > 0) {
		sharing.share = MIN(usage->fill_bytes * count->coverage / reads->value, 1);
		sharing.by_fills = true;
		sharing.bound = sharing.share < 1 ? BOUND_LOWER : BOUND_UPPER;
	} else if (selection->node_step) {
		sharing.share = share_among_steps(work, selection->node_step, count, own / busy);
	} else {
		sharing.share = own / busy;
	}
	return sharing;
}

/* The group is the whole job's, and so says nothing of one step among others. */
bool sharing_prefer_resctrl(const struct selection *selection, const struct socket_count *counts,
			    struct sharing *sharings, size_t socket_count)
{
	bool is_needed = false;
	double bytes = 0;

	for (size_t i = 0; i < socket_count; i++) {
		const struct figure *own = &counts[i].job_bytes;

		if (!figure_known(own) || own->coverage < RESCTRL_COVERAGE_MIN * counts[i].coverage)
			return false;
		is_needed |= sharings[i].shared || !figure_known(&counts[i].bytes);
		bytes += own->value;
	}
	if (selection->node_step || !is_needed || bytes <= 0)
		return false;
	for (size_t i = 0; i < socket_count; i++) {
		double whole = figure_value(&counts[i].bytes);

		sharings[i].own_bytes = &counts[i].job_bytes;
		sharings[i].share = whole > 0 ? counts[i].job_bytes.value / whole : 1;
		sharings[i].bound = BOUND_NONE;
	}
	return true;
}

static const char *name_method(const struct sharing *sharing)
{
	return sharing->own_bytes  ? "memory controllers, shared out by resctrl"
	       : sharing->by_fills ? "memory controllers, shared out by DRAM fills"
				   : "memory controllers, shared out by CPU time";
}

struct figure sharing_apply(const struct sharing *sharing, const struct figure *whole)
{
	struct figure part = figure_with_value(whole, whole->value * sharing->share);

	if (!(sharing->shared || sharing->own_bytes) || sharing->share == 0 || !figure_known(&part))
		return part;
	part.quality = MIN(part.quality, QUALITY_ESTIMATED);
	/* The bounds of a count that is one already may point the other way. */
	part.bound = !whole->bound || whole->bound == sharing->bound ? sharing->bound : BOUND_NONE;
	part.source = name_method(sharing);
	figure_explain(&part, why(WHY_SHARED));
	return part;
}

void sharing_warn(struct host_work *work, const struct socket_count *count,
		  const struct sharing *sharing)
{
	const char *host = work->host->model.host;

	if (!sharing->shared || sharing->own_bytes || !figure_known(&count->bytes))
		return;
	if (sharing->share == 0)
		warnings_add(
			&work->host->warnings, work->arena, "shared_socket",
			"Only others used socket %u of %s, so its %s is not charged to the job.",
			count->socket, host, quantity(count->bytes.value, UNIT_BYTES).text);
	else
		warnings_add(
			&work->host->warnings, work->arena, "shared_socket",
			"Others had %s of the CPU time on socket %u of %s, so the job is charged %s of its traffic, going by %s. Its true part lies between %s and the socket's %s. %s",
			quantity(sharing->others_seconds / count->busy_seconds, UNIT_SHARE).text,
			count->socket, host, quantity(sharing->share, UNIT_SHARE).text,
			sharing->by_fills ? "its own DRAM fills" : "CPU time",
			sharing->bound == BOUND_LOWER
				? quantity(count->bytes.value * sharing->share, UNIT_BYTES).text
				: "nothing",
			quantity(count->bytes.value, UNIT_BYTES).text, why(WHY_SHARED)->fix);
}
