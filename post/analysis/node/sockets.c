/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/node/sockets.h"

#include "post/analysis/node/ranks.h"
#include "post/analysis/node/sharing.h"
#include "post/analysis/node/timeline.h"
#include "post/model/reasons.h"

static int compare_sockets(const void *left, const void *right)
{
	const struct host_socket *a = left, *b = right;

	return ORDER(a->model.id, b->model.id);
}

void sockets_list(struct host_work *work)
{
	struct host *host = work->host;
	const struct plan *last = NULL;
	struct map found = { 0 };

	FOR_EACH(record, work->records->items, work->records->count) {
		const struct plan *plan = (*record)->plan;

		if (!plan || plan == last)
			continue;
		last = plan;
		if (!host->model.plan || host_wants(work, *record))
			host->model.plan = plan;
		FOR_EACH(socket, plan->sockets, plan->socket_count)
			if (found.count < PLAN_SOCKETS_MAX)
				*MAP_GET(&found, socket->id, struct plan_socket, work->scratch) =
					*socket;
	}
	host->sockets = NEW(work->arena, struct host_socket, found.count);
	MAP_FOR_EACH(const struct plan_socket, socket, &found)
		host->sockets[host->socket_count++] = (struct host_socket){
			.model = { &host->model, socket->id, socket->cores },
			.cpus = socket->cpus,
		};
	SORT(host->sockets, host->socket_count, compare_sockets);
}

double thread_share_of_socket(const struct host *host, const struct model_rank *rank,
			      const struct model_thread *thread, size_t socket)
{
	const double *seconds = rank->detail->socket_cpu_seconds;
	double all = 0;

	if (host_socket_index(host, thread->socket) >= 0)
		return (int64_t)host->sockets[socket].model.id == thread->socket;
	FOR_EACH(each, seconds, host->socket_count)
		all += *each;
	return all > 0 ? seconds[socket] / all : 1.0 / (double)host->socket_count;
}

static void add_thread(const struct host *host, const struct model_rank *rank,
		       const struct model_thread *thread, struct usage *usages,
		       struct amounts *unbound)
{
	const struct thread_detail *detail = thread->detail;
	struct amounts *amounts = unbound;

	for (size_t i = 0; i < host->socket_count; i++) {
		double share = thread_share_of_socket(host, rank, thread, i);

		usages[i].fill_bytes += share * detail->tallies[DERIVED_READ_BYTES].value;
		usages[i].threads += share;
		usages[i].thread_seconds += share * detail->cpu_seconds;
		if (share >= 1 - NEGLIGIBLE_SHARE)
			amounts = &usages[i].bound;
		else
			usages[i].unbound_seconds += share * detail->cpu_seconds;
	}
	thread_add_amounts(thread, amounts);
}

/* Returns the usage of each socket, and sets the amounts of all the threads. */
static struct usage *find_usages(const struct host_work *work, const struct selection *selection,
				 struct amounts *amounts)
{
	const struct host *host = work->host;
	struct usage *usages = must_have(calloc(host->socket_count + 1, sizeof(*usages)));
	struct figure cpu = time_figure(0, host->simulated);
	double cpu_seconds = 0;

	FOR_EACH(rank, selection->ranks, selection->rank_count) {
		const struct rank_detail *detail = rank->detail;
		double begin = detail->window.begin;
		double starting =
			spans_overlap(selection->windows,
				      (struct span){ begin - detail->mpi_init_seconds, begin });

		FOR_EACH(thread, rank->threads, rank->thread_count)
			add_thread(host, rank, thread, usages, amounts);
		for (size_t i = 0; i < host->socket_count; i++) {
			usages[i].cpu_seconds += detail->socket_cpu_seconds[i];
			if (rank->thread_count)
				usages[i].starting_seconds +=
					starting *
					thread_share_of_socket(host, rank, rank->threads, i);
		}
		cpu_seconds += detail->cpu_seconds;
	}
	FOR_EACH(usage, usages, host->socket_count) {
		amounts_merge(amounts, &usage->bound);
		usage->all_cpu_seconds = cpu_seconds;
	}
	cpu = figure_with_value(&cpu, cpu_seconds);
	total_add(&amounts->of[AMOUNT_CPU_SECONDS], &cpu, cpu_seconds);
	return usages;
}

static struct figure own_bytes_of(const struct socket_count *count, const struct sharing *sharing)
{
	return sharing->own_bytes ? *sharing->own_bytes : sharing_apply(sharing, &count->bytes);
}

static struct figure own_direction(const struct socket_count *count, const struct sharing *sharing,
				   const struct figure *whole)
{
	return sharing->own_bytes && !figure_known(&count->bytes) ? *why(WHY_UNSPLIT)
								  : sharing_apply(sharing, whole);
}

static void add_count(struct amounts *amounts, const struct socket_count *count,
		      const struct sharing *sharing, double weight)
{
	struct figure others = time_figure(sharing->others_seconds, false);
	const struct {
		enum amount amount;
		struct figure figure;
	} parts[] = {
		{ AMOUNT_BYTES, own_bytes_of(count, sharing) },
		{ AMOUNT_READ_BYTES, own_direction(count, sharing, &count->read_bytes) },
		{ AMOUNT_WRITE_BYTES, own_direction(count, sharing, &count->write_bytes) },
		{ AMOUNT_DDR_BYTES, sharing_apply(sharing, &count->ddr_bytes) },
		{ AMOUNT_HBM_BYTES, sharing_apply(sharing, &count->hbm_bytes) },
		{ AMOUNT_SOCKET_BYTES, count->bytes },
		{ AMOUNT_PACKAGE_JOULES, count->package_joules },
		{ AMOUNT_DRAM_JOULES, count->dram_joules },
		{ AMOUNT_OTHERS_CPU_SECONDS, count->readings ? others : count->bytes },
	};

	FOR_EACH(part, parts, ARRAY_SIZE(parts))
		total_add(&amounts->of[part->amount], &part->figure, weight);
}

/*
 * Replaces the threads' estimate of the bytes with the memory controllers' count, if there is one.
 * If the controllers were planned and failed, the estimate stays, and gets the reason for the
 * failure.
 */
static void prefer_controllers(struct amounts *amounts, const struct amounts *sockets,
			       bool were_planned)
{
	struct figure counted = total_figure(&sockets->of[AMOUNT_BYTES]);
	const struct figure *estimate = &amounts->of[AMOUNT_BYTES].figure;
	bool estimated = !figure_known(&counted) &&
			 (!were_planned || (figure_known(estimate) && estimate->value > 0));

	for (int amount = 0; amount < AMOUNT_COUNT; amount++) {
		struct total *total = &amounts->of[amount];

		if (amount <= AMOUNT_WRITE_BYTES && estimated) {
			struct figure figure = total_figure(total);

			if (were_planned)
				figure_explain(&figure, &counted);
			*total = (struct total){ 0 };
			total_add(total, &figure, sockets->of[amount].weight);
		} else if (amount <= AMOUNT_WRITE_BYTES || amount >= AMOUNT_SOCKET_BYTES) {
			*total = sockets->of[amount];
		}
	}
}

/*
 * An amount that threads count, summed over those that stayed on the socket. It is unavailable if
 * much of the work there was by threads that moved.
 */
static struct figure count_of_bound_threads(const struct usage *usage, const struct amounts *host,
					    enum amount amount)
{
	struct figure everywhere = total_figure(&host->of[amount]);
	const struct total *bound = &usage->bound.of[amount];

	if (!figure_known(&everywhere))
		return everywhere;
	if (usage->unbound_seconds > NEGLIGIBLE_SHARE * usage->all_cpu_seconds)
		return *why(WHY_UNBOUND);
	return bound->weight > 0 ? total_figure(bound)
				 : figure_with_value(&everywhere, bound->figure.value);
}

static void set_socket_metrics(struct host *host, struct metrics *metrics,
			       const struct socket_count *count, const struct usage *usage,
			       const struct sharing *sharing)
{
	struct figure elapsed = time_figure(spans_length(&host->windows), false);
	struct figure read = time_figure(count->seconds, false);
	struct figure cpu = time_figure(usage->thread_seconds, false);
	struct figure own_bytes = own_bytes_of(count, sharing), *of = metrics->of;
	struct amounts amounts = { 0 }, whole = { 0 };

	for (int amount = 0; amount < AMOUNT_CPU_SECONDS; amount++) {
		struct figure figure = count_of_bound_threads(usage, &host->amounts, amount);

		total_add(&amounts.of[amount], &figure, 1);
	}
	total_add(&amounts.of[AMOUNT_CPU_SECONDS], &cpu, 1);
	add_count(&whole, count,
		  &(struct sharing){
			  sharing->others_seconds, 1,
			  .own_bytes = figure_known(&count->bytes) ? NULL : sharing->own_bytes },
		  1);
	prefer_controllers(&amounts, &whole, plan_reads_controllers(host->model.plan));
	metrics_from_amounts(metrics, &amounts, count->readings ? &read : &elapsed, 1);

	/*
	 * Threads count for the node's whole time, even if the socket was read for less, so their
	 * rates divide by that.
	 */
	of[METRIC_FLOPS_PER_SECOND] = figure_ratio(&of[METRIC_FLOPS], &elapsed);
	if (figure_known(&own_bytes))
		of[METRIC_ARITHMETIC_INTENSITY] = intensity_of(&of[METRIC_FLOPS], &own_bytes);
	else
		of[METRIC_DRAM_BYTES_PER_SECOND] = figure_ratio(&of[METRIC_DRAM_BYTES], &elapsed);
}

static void describe_socket(struct host_work *work, struct host_socket *socket,
			    const struct spans *windows, const struct socket_count *count,
			    const struct usage *usage, const struct sharing *sharing)
{
	socket->model.read_seconds = count->seconds;
	socket->model.shared = sharing->shared;
	socket->model.job_share = MIN(sharing->share, 1);
	set_socket_metrics(work->host, &socket->model.metrics, count, usage, sharing);
	controllers_itemise(work, socket, windows, count);
	event_totals_merge(&work->host->events, &socket->events, work->arena);
	sharing_warn(work, count, sharing);
	timeline_trace_socket(work, socket, count);
}

/*
 * Without a plan, or under the simulator, there are no sockets. Their figures are then unavailable,
 * for the same reason as the threads'.
 */
static void add_no_sockets(struct amounts *sockets, const struct amounts *threads, bool simulated,
			   double weight)
{
	struct figure missing = total_figure(&threads->of[AMOUNT_BYTES]);

	if (figure_known(&missing))
		missing = *why(simulated ? WHY_SIMULATED : WHY_SOCKET_UNREAD);
	add_count(sockets,
		  &(struct socket_count){ 0, missing, missing, missing, missing, missing, missing,
					  missing },
		  &(struct sharing){ 0, 1 }, weight);
}

static void measure(struct host_work *work, const struct selection *selection,
		    struct amounts *amounts, bool describing)
{
	struct host *host = work->host;
	const struct spans *windows =
		selection->node_step || work->only_step ? selection->windows : NULL;
	AUTO_FREE struct usage *usages = find_usages(work, selection, amounts);
	double elapsed = spans_length(selection->windows);
	AUTO_FREE struct socket_count *counts =
		must_have(calloc(host->socket_count + 1, sizeof(*counts)));
	AUTO_FREE struct sharing *sharings =
		must_have(calloc(host->socket_count + 1, sizeof(*sharings)));
	struct amounts sockets = { 0 };
	bool by_resctrl;

	for (size_t i = 0; i < host->socket_count; i++) {
		counts[i] = controllers_count(work, host->sockets[i].model.id, windows);
		sharings[i] = sharing_find(work, selection, &counts[i], &usages[i]);
	}
	by_resctrl = sharing_prefer_resctrl(selection, counts, sharings, host->socket_count);
	host->by_resctrl |= by_resctrl && describing;
	for (size_t i = 0; i < host->socket_count; i++) {
		add_count(&sockets, &counts[i], &sharings[i], elapsed);
		if (describing)
			describe_socket(work, &host->sockets[i], windows, &counts[i], &usages[i],
					&sharings[i]);
	}
	if (!host->socket_count)
		add_no_sockets(&sockets, amounts, host->simulated, elapsed);
	prefer_controllers(amounts, &sockets,
			   host->socket_count && plan_reads_controllers(host->model.plan));
	amounts_pair(amounts);
}

void sockets_measure_host(struct host_work *work)
{
	struct host *host = work->host;
	const struct selection all = { host->ranks, host->rank_count, &host->windows,
				       work->only_step && host->node_step_count == 1
					       ? host->node_steps
					       : NULL };

	measure(work, &all, &host->amounts, true);
}

void sockets_measure_node_step(struct host_work *work, struct node_step *node_step)
{
	const struct selection step = { node_step->ranks, node_step->rank_count,
					&node_step->windows, node_step };

	measure(work, &step, &node_step->amounts, false);
}
