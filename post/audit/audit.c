/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/audit/audit.h"

#include "post/analysis/job/job.h"
#include "post/audit/known_job.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

/* Long enough for events that are multiplexed, or only glimpsed, to be scheduled several times. */
#define BYTES_MILLISECONDS 1000
#define FLOPS_MILLISECONDS 500

struct auditor {
	const struct measure_setup *setup;
	struct audit *audit;
	struct arena *arena;
	bool is_busy;
};

/* The axpy reads two lines for each that it writes, so a swap of the two shows. */
static const struct direction {
	enum metric metric;
	enum event_role role;
	const char *label;
	double share;
} directions[] = {
	{ METRIC_DRAM_READ_BYTES, ROLE_READ_BYTES, "read", 2.0 / 3 },
	{ METRIC_DRAM_WRITE_BYTES, ROLE_WRITE_BYTES, "written", 1.0 / 3 },
	{ METRIC_DRAM_BYTES, ROLE_BYTES, "moved", 1 },
};

static void keep_row(const struct auditor *auditor, struct audit_row row)
{
	struct audit *audit = auditor->audit;

	audit->failed |= row.result == AUDIT_FAILED;
	*APPEND(auditor->arena, audit->rows, audit->row_count) = row;
}

static void add_row(const struct auditor *auditor, struct audit_row row,
		    const struct figure *counted, bool counts_others)
{
	const char *reason = counted->reason ?: "";

	row.counted = figure_value(counted);
	row.result = audit_judge(row.subject, counted, row.expected, counts_others);
	/* These show that the counter is wrong. Any other missed time proves nothing. */
	if (text_equal(reason, "impossible_rate") || text_equal(reason, "nothing_counted"))
		row.result = AUDIT_FAILED;
	keep_row(auditor, row);
}

static void leave_untested(const struct auditor *auditor, const char *sentence)
{
	*APPEND(auditor->arena, auditor->audit->untested, auditor->audit->untested_count) =
		sentence;
}

static void add_name(const char **names, const char *name, struct arena *arena)
{
	if (!*names)
		*names = FORMAT(arena, "%s", name);
	else if (!strstr(FORMAT(arena, " %s ", *names), FORMAT(arena, " %s ", name)))
		*names = FORMAT(arena, "%s %s", *names, name);
}

/* NULL if there is none. A channel of NULL stands for all. */
static const char *name_socket_events(const struct auditor *auditor, enum event_role role,
				      const char *channel)
{
	const struct plan *plan = auditor->setup->plan;
	const char *names = NULL;

	FOR_EACH(domain, plan->domains, plan->domain_count)
		FOR_EACH(event, domain->events, domain->event_count)
			if (event->role == role &&
			    (!channel || text_equal(event->channel, channel)))
				add_name(&names, event->name, auditor->arena);
	return names;
}

static double count_of_channel(const struct model_channel *channel, enum event_role role)
{
	const struct figure *figure = role == ROLE_READ_BYTES	 ? &channel->read_bytes
				      : role == ROLE_WRITE_BYTES ? &channel->write_bytes
								 : &channel->bytes;

	return figure->coverage > 0.9 ? figure_value(figure) : NAN;
}

/* Holds each channel of one kind of memory against the others. "total" is the socket's row. */
static void audit_channels(const struct auditor *auditor, const struct model_socket *socket,
			   enum memory_kind memory, const struct direction *direction,
			   const struct audit_row *total, bool is_even)
{
	struct arena *arena = auditor->arena;
	double *counts = NEW(arena, double, socket->channel_count + 1), sum = 0;
	struct channel_standard standard;

	for (size_t i = 0; i < socket->channel_count; i++) {
		const struct model_channel *channel = &socket->channels[i];

		counts[i] = channel->memory == memory ? count_of_channel(channel, direction->role)
						      : NAN;
		sum += isnan(counts[i]) ? 0 : counts[i];
	}
	standard = audit_measure_channels(counts, socket->channel_count);
	standard.ratio = total->counted / total->expected;
	standard.is_even = is_even;
	/* In flat mode the work lies in one of the two kinds. */
	if (standard.count && sum < total->counted / 10 && direction == directions)
		leave_untested(
			auditor,
			FORMAT(arena,
			       "The %s of socket %u was not tested: the work did not lie in it. Try under 'numactl --membind'.",
			       memory == MEMORY_HBM ? "HBM" : "DDR", socket->id));
	for (size_t i = 0; i < socket->channel_count && sum >= total->counted / 10 && sum > 0;
	     i++) {
		const char *name = FORMAT(arena, "%s", socket->channels[i].name);

		if (socket->channels[i].memory == memory)
			keep_row(auditor,
				 (struct audit_row){
					 FORMAT(arena, "channel_%s", total->name),
					 FORMAT(arena, "  %s", name), AUDIT_BYTES, total->socket,
					 name, name_socket_events(auditor, direction->role, name),
					 audit_judge_channel(&standard, counts[i]), standard.median,
					 counts[i] });
	}
}

static void audit_controllers(const struct auditor *auditor, const struct model_socket *socket,
			      double bytes, bool is_even)
{
	FOR_EACH(direction, directions, ARRAY_SIZE(directions)) {
		const struct figure *counted = &socket->metrics.of[direction->metric];
		struct audit_row row = {
			metric_table[direction->metric].name,
			FORMAT(auditor->arena, "Socket %u, bytes %s", socket->id, direction->label),
			AUDIT_BYTES,
			(int)socket->id,
			.events = name_socket_events(auditor, direction->role, NULL),
			.expected = bytes * direction->share,
			.counted = figure_value(counted),
		};

		if (!row.events)
			continue;
		add_row(auditor, row, counted, auditor->is_busy || socket->shared);
		for (int memory = 0; memory < MEMORY_KIND_COUNT; memory++)
			audit_channels(auditor, socket, memory, direction, &row, is_even);
	}
}

static const char *name_thread_events(const struct auditor *auditor, enum event_role role)
{
	const struct plan *plan = auditor->setup->plan;
	const char *names = NULL;

	FOR_EACH(event, plan->thread_events, plan->thread_event_count)
		if (event->role == role)
			add_name(&names, event->name, auditor->arena);
	return names;
}

static void audit_fills(const struct auditor *auditor, const struct model *model, double bytes)
{
	bool are_spare = plan_reads_controllers(auditor->setup->plan);
	struct metrics metrics;

	model_rank_metrics(model->ranks[0], &metrics);
	FOR_EACH(direction, directions, 2) {
		struct audit_row row = {
			are_spare ? "fill_bytes" : metric_table[direction->metric].name,
			FORMAT(auditor->arena, "Threads, bytes %s", direction->label),
			AUDIT_FILLS,
			-1,
			.events = name_thread_events(auditor, direction->role),
			.expected = bytes * direction->share,
		};

		if (row.events)
			add_row(auditor, row, &metrics.of[direction->metric], false);
	}
}

static const char *audit_socket(const struct auditor *auditor, const struct plan_socket *socket,
				const struct socket_cores *cores, bool with_fills)
{
	const struct measure_setup *setup = auditor->setup;
	struct known_job job = { setup->kernels,    true,	  STREAM_AXPY,
				 cores->cpus,	    cores->count, setup->memory_bytes,
				 BYTES_MILLISECONDS };
	AUTO_MODEL struct model *model = NULL;
	double bytes = 0;
	const char *fault = known_job_run(&job, &model, &bytes, auditor->arena);

	if (fault)
		return fault;
	FOR_EACH(counted, model->sockets, model->socket_count)
		if ((*counted)->id == socket->id)
			audit_controllers(auditor, *counted, bytes, cores->count == socket->cores);
	if (with_fills)
		audit_fills(auditor, model, bytes);
	return NULL;
}

static const char *audit_bytes(const struct auditor *auditor)
{
	const struct plan *plan = auditor->setup->plan;
	const char *fault = NULL;
	bool is_first = true;

	FOR_EACH(socket, plan->sockets, plan->socket_count) {
		struct socket_cores cores = machine_cores_of_socket(
			plan, socket, &auditor->setup->allowed, auditor->arena);

		if (fault || !(is_first || plan_reads_controllers(plan)))
			break;
		if (cores.count)
			fault = audit_socket(auditor, socket, &cores, is_first);
		else if (plan_reads_controllers(plan))
			leave_untested(
				auditor,
				FORMAT(auditor->arena,
				       "Socket %u was not tested: none of its cores is allowed here.",
				       socket->id));
		is_first &= !cores.count;
	}
	return fault;
}

/* One kind of arithmetic. */
struct arithmetic {
	enum precision precision;
	uint32_t width;
};

static const char *name_flop_events(const struct auditor *auditor, struct arithmetic kind)
{
	const struct plan *plan = auditor->setup->plan;
	const char *names = NULL;
	double weight = NAN;

	FOR_EACH(event, plan->thread_events, plan->thread_event_count)
		if (event->precision == kind.precision && event->width == kind.width)
			weight = event->weight;
	FOR_EACH(event, plan->thread_events, plan->thread_event_count) {
		bool fits = (event->precision == kind.precision || !event->precision) &&
			    (event->width == kind.width || !event->width);

		if ((event->role == ROLE_FLOPS || event->role == ROLE_FLOP_PART) && fits &&
		    (isnan(weight) || event->weight == weight))
			add_name(&names, event->name, auditor->arena);
	}
	return names ?: "none";
}

/* Two events of one weight can be swapped, and the total stay right. Then the shares are not. */
static void audit_shares(const struct auditor *auditor, const struct model *model,
			 struct arithmetic kind, struct audit_row row)
{
	const struct figure *of = model->metrics.of;
	enum metric of_width = kind.width == WIDTH_SCALAR ? METRIC_SCALAR_SHARE
			       : kind.width == 128	  ? METRIC_VECTOR_128_SHARE
			       : kind.width == 256	  ? METRIC_VECTOR_256_SHARE
							  : METRIC_VECTOR_512_SHARE;
	enum metric of_precision =
		kind.precision == PRECISION_DOUBLE ? METRIC_DOUBLE_SHARE : METRIC_SINGLE_SHARE;
	double share = fmin(figure_value(&of[of_width]), figure_value(&of[of_precision]));
	struct figure counted =
		figure_with_value(&of[METRIC_FLOPS], of[METRIC_FLOPS].value * share);

	if (isnan(share))
		return;
	row.name = FORMAT(auditor->arena, "%s_of_that_kind", row.name);
	row.label = "  as that kind";
	row.expected = of[METRIC_FLOPS].value;
	add_row(auditor, row, &counted, false);
}

static const char *audit_peak(const struct auditor *auditor, const struct kernel_set *kernels,
			      enum peak peak)
{
	bool is_double = peak == PEAK_DOUBLE_VECTOR || peak == PEAK_DOUBLE_SCALAR;
	bool is_vector = peak == PEAK_DOUBLE_VECTOR || peak == PEAK_SINGLE_VECTOR;
	struct arithmetic kind = { is_double ? PRECISION_DOUBLE : PRECISION_SINGLE,
				   is_vector ? kernels->vector_bits : WIDTH_SCALAR };
	struct known_job job = { kernels,	    false, peak, auditor->setup->cores.cpus, 1, 0,
				 FLOPS_MILLISECONDS };
	struct arena *arena = auditor->arena;
	const char *precision = is_double ? "double" : "single";
	const char *bits = FORMAT(arena, "%u", kind.width);
	struct audit_row row = {
		FORMAT(arena, "%s_%s_flops", precision,
		       !is_vector			    ? "scalar"
		       : kernels == auditor->setup->kernels ? "vector"
							    : bits),
		FORMAT(arena, "FLOPs, %s, %s%s", precision, is_vector ? bits : "scalar",
		       is_vector ? " bits" : ""),
		AUDIT_FLOPS,
		-1,
		.events = name_flop_events(auditor, kind),
	};
	AUTO_MODEL struct model *model = NULL;
	const char *fault = known_job_run(&job, &model, &row.expected, arena);

	if (fault)
		return fault;
	add_row(auditor, row, &model->metrics.of[METRIC_FLOPS], false);
	audit_shares(auditor, model, kind, row);
	return NULL;
}

/* The chosen kernels, and then the best of each narrower width. */
static const char *audit_flops(const struct auditor *auditor)
{
	const struct kernel_set *last = auditor->setup->kernels;
	const char *fault = NULL;

	for (int peak = 0; peak < PEAK_COUNT && !fault; peak++)
		fault = audit_peak(auditor, last, peak);
	for (const struct kernel_set *const *set = kernel_sets; *set && !fault; set++) {
		if ((*set)->vector_bits >= last->vector_bits || !(*set)->runs_here())
			continue;
		last = *set;
		fault = audit_peak(auditor, last, PEAK_DOUBLE_VECTOR)
				?: audit_peak(auditor, last, PEAK_SINGLE_VECTOR);
	}
	return fault;
}

const char *audit_counters(const struct measure_setup *setup, bool busy, struct audit *audit,
			   struct arena *arena)
{
	const struct plan_capability *capabilities = setup->plan->capabilities;
	struct auditor auditor = { setup, audit, arena, busy };
	const char *fault = NULL;

	*audit = (struct audit){};
	/* The job's probe and our threads in it are to run where a job's would. */
	sched_setaffinity(0, sizeof(setup->allowed), (const cpu_set_t *)&setup->allowed);
	if (capabilities[SUBJECT_BYTES].quality > QUALITY_SIMULATED)
		fault = audit_bytes(&auditor);
	if (!fault && capabilities[SUBJECT_FLOPS].quality > QUALITY_SIMULATED)
		fault = audit_flops(&auditor);
	return fault;
}
