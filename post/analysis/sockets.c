/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/sockets.h"

#include "post/analysis/controllers.h"
#include "post/analysis/ranks.h"
#include "post/analysis/reasons.h"
#include "post/analysis/timeline.h"
#include "post/analysis/warnings.h"

/* Others count from this part of the socket's busy time, and this part of one CPU. */
#define OTHERS_SHARE 0.05
#define OTHERS_CPUS 0.05
/* The kernel tells each CPU's busy time in these steps. */
#define TICK_SECONDS 0.01
/* Less than this part of a thread's or a job's CPU time is as good as none. */
#define TRACE_SHARE 0.01

/* The ranks of a step, or of the job, on one host. */
struct selection {
	const struct model_rank *ranks;
	size_t rank_count;
	const struct spans *windows;
	bool is_whole_job;
};

/* What they did on one socket. */
struct usage {
	struct amounts stayed; /* of the threads that stayed on it */
	double cpu_seconds;
	double wandering_seconds; /* of the other threads */
	double starting_seconds;  /* in MPI_Init, while the socket was read for earlier ranks */
	double fill_bytes;
	double threads;
};

struct sharing {
	double others_seconds;
	double share;
	bool shared;
	bool by_fills;
};

static int compare_sockets(const void *left, const void *right)
{
	const struct host_socket *a = left, *b = right;

	return ORDER(a->model.id, b->model.id);
}

void sockets_list(struct host_work *work)
{
	struct host *host = work->host;
	const struct plan *last = NULL;
	struct table found = { 0 };

	FOR_EACH(record, work->records->items, work->records->count) {
		const struct plan *plan = (*record)->plan;

		if (!plan || plan == last)
			continue;
		last = plan;
		if (!host->model.plan || host_wants(work, *record))
			host->model.plan = plan;
		FOR_EACH(socket, plan->sockets, plan->socket_count)
			if (found.count < PLAN_SOCKETS_MAX)
				*TABLE_GET(&found, socket->id, struct plan_socket, work->scratch) =
					*socket;
	}
	host->sockets = NEW(work->arena, struct host_socket, found.count);
	TABLE_FOR_EACH(const struct plan_socket, socket, &found)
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
		       struct amounts *wandered)
{
	const struct thread_detail *detail = thread->detail;
	struct amounts *amounts = wandered;

	for (size_t i = 0; i < host->socket_count; i++) {
		double share = thread_share_of_socket(host, rank, thread, i);

		usages[i].fill_bytes += share * detail->tallies[METER_READ_BYTES].value;
		usages[i].threads += share;
		if (share >= 1 - TRACE_SHARE)
			amounts = &usages[i].stayed;
		else
			usages[i].wandering_seconds += share * detail->cpu_seconds;
	}
	thread_add_amounts(thread, amounts);
}

/* Returns the usage of each socket, and sets the amounts of all the threads. */
static struct usage *find_usages(const struct host_work *work, const struct selection *selection,
				 struct amounts *amounts, struct arena *arena)
{
	const struct host *host = work->host;
	struct usage *usages = NEW(arena, struct usage, host->socket_count);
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
	FOR_EACH(usage, usages, host->socket_count)
		amounts_merge(amounts, &usage->stayed);
	cpu = figure_with_value(&cpu, cpu_seconds);
	total_add(&amounts->of[AMOUNT_CPU_SECONDS], &cpu, cpu_seconds);
	return usages;
}

static struct sharing find_sharing(const struct socket_count *count, const struct usage *usage,
				   double job_cpu_seconds)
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
	if (own < TRACE_SHARE * job_cpu_seconds && own < OTHERS_CPUS * count->seconds) {
		sharing.share = 0;
	} else if (usage->fill_bytes > 0 && figure_known(reads) && reads->value > 0) {
		sharing.share = MIN(usage->fill_bytes * count->coverage / reads->value, 1);
		sharing.by_fills = true;
	} else {
		sharing.share = own / busy;
	}
	return sharing;
}

static struct figure job_part_of(const struct figure *whole, const struct sharing *sharing)
{
	struct figure part = figure_with_value(whole, whole->value * sharing->share);

	if (!sharing->shared || sharing->share == 0 || !figure_known(&part))
		return part;
	part.quality = MIN(part.quality, QUALITY_ESTIMATED);
	part.bound = BOUND_NONE;
	part.source = sharing->by_fills ? "memory controllers, shared out by DRAM fills"
					: "memory controllers, shared out by CPU time";
	figure_explain(&part, why(WHY_SHARED));
	return part;
}

static void add_count(struct amounts *amounts, const struct socket_count *count,
		      const struct sharing *sharing, double weight)
{
	struct figure others = time_figure(sharing->others_seconds, false);
	const struct {
		enum amount amount;
		struct figure figure;
	} parts[] = {
		{ AMOUNT_BYTES, job_part_of(&count->bytes, sharing) },
		{ AMOUNT_READ_BYTES, job_part_of(&count->read_bytes, sharing) },
		{ AMOUNT_WRITE_BYTES, job_part_of(&count->write_bytes, sharing) },
		{ AMOUNT_DDR_BYTES, job_part_of(&count->ddr_bytes, sharing) },
		{ AMOUNT_HBM_BYTES, job_part_of(&count->hbm_bytes, sharing) },
		{ AMOUNT_SOCKET_BYTES, count->bytes },
		{ AMOUNT_PACKAGE_JOULES, count->package_joules },
		{ AMOUNT_DRAM_JOULES, count->dram_joules },
		{ AMOUNT_OTHERS_CPU_SECONDS, count->readings ? others : count->bytes },
	};

	FOR_EACH(part, parts, ARRAY_SIZE(parts))
		total_add(&amounts->of[part->amount], &part->figure, weight);
}

static bool is_byte_amount(int amount)
{
	return amount <= AMOUNT_WRITE_BYTES;
}

/*
 * Replaces the threads' bytes with the controllers', if those were counted. The threads' estimate
 * also stands in for controllers that failed, and then it carries their reason.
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

		if (is_byte_amount(amount) && estimated) {
			struct figure figure = total_figure(total);

			if (were_planned)
				figure_explain(&figure, &counted);
			*total = (struct total){ 0 };
			total_add(total, &figure, sockets->of[amount].weight);
		} else if (is_byte_amount(amount) || amount >= AMOUNT_SOCKET_BYTES) {
			*total = sockets->of[amount];
		}
	}
}

static void set_socket_metrics(struct host_work *work, struct host_socket *socket,
			       const struct socket_count *count, const struct usage *usage,
			       const struct amounts *job)
{
	struct figure elapsed = time_figure(spans_length(&work->host->windows), false);
	struct figure read = time_figure(count->seconds, false), job_bytes;
	struct figure cpu = time_figure(usage->cpu_seconds, false);
	struct figure *of = socket->model.metrics.of;
	struct sharing sharing = find_sharing(count, usage, job->of[AMOUNT_CPU_SECONDS].weight);
	struct amounts amounts = { 0 }, whole = { 0 };

	for (int amount = 0; amount < AMOUNT_CPU_SECONDS; amount++) {
		struct figure figure = total_figure(&job->of[amount]);

		if (figure_known(&figure) &&
		    usage->wandering_seconds > TRACE_SHARE * job->of[AMOUNT_CPU_SECONDS].weight)
			figure = *why(WHY_UNBOUND);
		else if (figure_known(&figure) && usage->stayed.of[amount].weight > 0)
			figure = total_figure(&usage->stayed.of[amount]);
		else
			figure = figure_with_value(&figure, usage->stayed.of[amount].figure.value);
		total_add(&amounts.of[amount], &figure, 1);
	}
	total_add(&amounts.of[AMOUNT_CPU_SECONDS], &cpu, 1);
	add_count(&whole, count, &(struct sharing){ sharing.others_seconds, 1 }, 1);
	prefer_controllers(&amounts, &whole, plan_reads_controllers(work->host->model.plan));
	metrics_from_amounts(&socket->model.metrics, &amounts, count->readings ? &read : &elapsed,
			     1);
	of[METRIC_FLOPS_PER_SECOND] = figure_ratio(&of[METRIC_FLOPS], &elapsed);
	if (figure_known(&count->bytes)) {
		job_bytes = job_part_of(&count->bytes, &sharing);
		of[METRIC_ARITHMETIC_INTENSITY] = figure_ratio(&of[METRIC_FLOPS], &job_bytes);
	} else {
		of[METRIC_DRAM_BYTES_PER_SECOND] = figure_ratio(&of[METRIC_DRAM_BYTES], &elapsed);
	}
}

static void warn_of_sharing(struct host_work *work, const struct model_socket *socket,
			    const struct socket_count *count, const struct sharing *sharing)
{
	if (!sharing->shared || !figure_known(&count->bytes))
		return;
	if (sharing->share == 0)
		warnings_add(
			&work->host->warnings, work->arena, "shared_socket",
			"Only others used socket %u of %s, so its %s is not charged to the job.",
			socket->id, work->host->model.host,
			quantity(count->bytes.value, UNIT_BYTES).text);
	else
		warnings_add(
			&work->host->warnings, work->arena, "shared_socket",
			"Others had %s of the CPU time on socket %u of %s, so the job is charged %s of its traffic, going by %s. %s",
			quantity(sharing->others_seconds / count->busy_seconds, UNIT_SHARE).text,
			socket->id, work->host->model.host,
			quantity(sharing->share, UNIT_SHARE).text,
			sharing->by_fills ? "its own DRAM fills" : "CPU time",
			why(WHY_SHARED)->fix);
}

static void describe_socket(struct host_work *work, struct host_socket *socket,
			    const struct spans *windows, const struct socket_count *count,
			    const struct usage *usage, const struct sharing *sharing)
{
	socket->model.read_seconds = count->seconds;
	socket->model.shared = sharing->shared;
	socket->model.job_share = sharing->share;
	socket->job_cpu_seconds = usage->cpu_seconds;
	controllers_itemise(work, socket, windows, count);
	event_totals_merge(&work->host->events, &socket->events, work->arena);
	warn_of_sharing(work, &socket->model, count, sharing);
	timeline_trace_socket(work, socket, count);
}

/* Without a plan, or under the simulator, there are no sockets, for the threads' own reason. */
static void add_no_sockets(struct amounts *sockets, const struct amounts *threads, bool simulated,
			   double weight)
{
	struct figure missing = total_figure(&threads->of[AMOUNT_BYTES]);

	if (figure_known(&missing))
		missing = *why(simulated ? WHY_SIMULATED : WHY_SOCKET_UNREAD);
	add_count(sockets,
		  &(struct socket_count){ missing, missing, missing, missing, missing, missing,
					  missing },
		  &(struct sharing){ 0, 1 }, weight);
}

static void measure(struct host_work *work, const struct selection *selection,
		    struct amounts *amounts, bool describing)
{
	struct host *host = work->host;
	const struct spans *windows = selection->is_whole_job ? NULL : selection->windows;
	const struct usage *usages = find_usages(work, selection, amounts, work->scratch);
	double elapsed = spans_length(selection->windows);
	struct amounts sockets = { 0 };

	for (size_t i = 0; i < host->socket_count; i++) {
		struct host_socket *socket = &host->sockets[i];
		struct socket_count count = controllers_count(work, socket->model.id, windows);
		struct sharing sharing =
			find_sharing(&count, &usages[i], amounts->of[AMOUNT_CPU_SECONDS].weight);

		add_count(&sockets, &count, &sharing, elapsed);
		if (describing) {
			set_socket_metrics(work, socket, &count, &usages[i], amounts);
			describe_socket(work, socket, windows, &count, &usages[i], &sharing);
		}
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
				       !work->only_step };

	measure(work, &all, &host->amounts, true);
}

void sockets_measure_part(struct host_work *work, struct part *part)
{
	const struct selection step = { part->ranks, part->rank_count, &part->windows };

	measure(work, &step, &part->amounts, false);
}
