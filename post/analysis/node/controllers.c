/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/node/controllers.h"

#include "post/analysis/common/warnings.h"
#include "post/model/reasons.h"
#include "preload/common/base/text.h"

/* A reader takes this long at worst to open its events, which is not held against it. */
#define STARTING_SECONDS 0.5

/* A channel with less of the busiest one's traffic is empty, or serves another NUMA node. */
#define IDLE_CHANNEL_SHARE 0.01
/* The busiest channel against the mean of those in use, where there is more than a trickle. */
#define LOPSIDED_FACTOR 1.5
#define LOPSIDED_BYTES_PER_SECOND_MIN 50e6

/* One thing that a socket's events count, over its domains. */
struct gauge {
	struct tally tally;
	const struct domain_readings *last_domain;
	double domains;
	double coverage; /* summed over those */
};

enum direction {
	READS,
	WRITES,
	UNSPLIT,
	DIRECTION_COUNT
};

/* Of one kind of memory, or one channel. */
struct flow {
	struct gauge of[DIRECTION_COUNT];
	const char *name;
	enum memory_kind memory;
};

struct user_gauge {
	const char *name;
	struct gauge gauge;
};

struct survey {
	const struct host_work *work;
	const struct spans *windows;
	bool itemised;

	const struct plan *plan;
	struct flow memories[MEMORY_KIND_COUNT];
	struct gauge package, dram;
	struct map channels, events;
	struct socket_count count;
};

static struct gauge *gauge_in(struct flow *flow, const struct plan_event *event)
{
	return &flow->of[event->role == ROLE_READ_BYTES	   ? READS
			 : event->role == ROLE_WRITE_BYTES ? WRITES
							   : UNSPLIT];
}

static struct gauge *gauge_of(struct survey *survey, const struct plan_event *event)
{
	struct arena *scratch = survey->work->scratch;

	if (survey->itemised && counts_bytes(event)) {
		struct flow *channel =
			MAP_GET(&survey->channels, hash_text(event->memory, event->channel),
				struct flow, scratch);

		channel->name = event->channel;
		channel->memory = event->memory;
		return gauge_in(channel, event);
	}
	if (survey->itemised && event->role == ROLE_USER) {
		struct user_gauge *user = MAP_GET(&survey->events, event_key(event->name, true),
						  struct user_gauge, scratch);

		user->name = event->name;
		return &user->gauge;
	}
	if (counts_bytes(event))
		return gauge_in(&survey->memories[event->memory], event);
	if (event->role == ROLE_PACKAGE_JOULES)
		return &survey->package;
	return event->role == ROLE_DRAM_JOULES ? &survey->dram : NULL;
}

static void count_domain(struct gauge *gauge, const struct domain_readings *domain, double coverage)
{
	if (gauge->last_domain == domain)
		return;
	gauge->last_domain = domain;
	gauge->domains++;
	gauge->coverage += coverage;
	if (!domain->spans.count)
		gauge->tally.fault = gauge->tally.fault ?: domain->fault;
}

static void add_reading(struct survey *survey, const struct domain_readings *domain,
			double coverage, const struct reading *reading, struct portion portion)
{
	const struct dump_counts *counts = &reading->read_period->counts;
	size_t events =
		MIN(MIN(counts->value_count, counts->schedule_count), reading->domain->event_count);

	for (size_t i = 0; i < events; i++) {
		const struct plan_event *event = &reading->domain->events[i];
		struct dump_schedule schedule = counts->schedules[i];
		struct gauge *gauge = gauge_of(survey, event);

		if (!gauge)
			continue;
		if (!schedule.counted_ns)
			schedule.missed_ns =
				reading->read_period->end_ns - reading->read_period->begin_ns;
		count_domain(gauge, domain, coverage);
		tally_add_schedule(&gauge->tally, &schedule, portion.of_time);
		gauge->tally.value += (double)counts->values[i] * event->weight *
				      (counts_bytes(event) ? portion.of_traffic : portion.of_time);
	}
}

/* The part of the windows that was read, forgiving a reader's delay at their edges. */
static double coverage_of(const struct spans *read, const struct spans *windows)
{
	double missed = 0, length = spans_length(windows);

	FOR_EACH(window, windows->items, windows->count) {
		size_t first = spans_search(read, window->begin);
		size_t last = spans_search(read, window->end - SLIVER_SECONDS);
		struct span due = *window;

		if (first < read->count && read->items[first].begin < due.begin + STARTING_SECONDS)
			due.begin = MAX(due.begin, read->items[first].begin);
		if (last < read->count && spans_search(read, window->end) > last)
			due.end = read->items[last].end;
		missed += span_length(due) - spans_overlap(read, due);
	}
	return !read->count ? 0 : length > 0 ? 1 - missed / length : 1;
}

static void add_domain(struct survey *survey, const struct domain_readings *domain)
{
	const struct spans *all = &survey->work->all_windows, *windows = survey->windows;
	double coverage = coverage_of(&domain->spans, windows ?: all), seconds = 0, busy = 0;
	struct span extent = spans_extent(windows ?: all);
	size_t readings = 0;

	for (size_t i = windows ? spans_search(&domain->spans, extent.begin) : 0;
	     i < domain->spans.count; i++) {
		const struct reading *reading = &domain->readings[i];
		struct portion portion = reading->portion;

		if (windows && reading->span.begin > extent.end)
			break;
		if (windows)
			portion = reading_within(reading, windows, all);
		if (portion.of_time <= 0)
			continue;
		survey->plan = reading->record->plan;
		add_reading(survey, domain, coverage, reading, portion);
		seconds += span_length(reading->whole) * portion.of_time;
		busy += (double)reading->read_period->busy_ns / 1e9 * portion.of_busy_time;
		readings++;
	}
	FOR_EACH(event, domain->domain->events, domain->domain->event_count) {
		struct gauge *gauge = gauge_of(survey, event);

		if (gauge)
			count_domain(gauge, domain, readings ? coverage : 0);
	}
	if (seconds > survey->count.seconds)
		survey->count = (struct socket_count){ .seconds = seconds,
						       .coverage = coverage,
						       .busy_seconds = busy,
						       .readings = readings };
}

static void take_survey(struct survey *survey, uint32_t socket)
{
	survey->plan = survey->work->host->model.plan;
	survey->memories[MEMORY_HBM].memory = MEMORY_HBM;
	FOR_EACH(domain, survey->work->domains, survey->work->domain_count)
		if (domain->socket == socket)
			add_domain(survey, domain);
}

static struct figure gauge_figure(const struct gauge *gauge, const struct figure *origin)
{
	struct figure figure = tally_figure(&gauge->tally, origin);

	if (gauge->tally.counted_seconds <= 0 && !gauge->tally.fault)
		return *why(WHY_SOCKET_UNREAD);
	figure_cover(&figure, gauge->coverage / gauge->domains,
		     gauge->tally.fault ? why_fault(gauge->tally.fault) : why(WHY_READER_GAP));
	return figure;
}

static bool is_planned(const struct flow *flow)
{
	return flow->of[READS].domains || flow->of[WRITES].domains || flow->of[UNSPLIT].domains;
}

static struct figure origin_of(const struct plan *plan, const struct flow *flow)
{
	bool apart =
		flow->memory == MEMORY_HBM && plan->hbm_capability.quality != QUALITY_UNAVAILABLE;

	return origin_in_plan(apart ? &plan->hbm_capability : &plan->capabilities[SUBJECT_BYTES],
			      "memory controllers");
}

static struct figure flow_bytes(const struct survey *survey, const struct flow *flow)
{
	struct figure origin = origin_of(survey->plan, flow);
	struct total total = { 0 };

	FOR_EACH(gauge, flow->of, DIRECTION_COUNT) {
		if (gauge->domains) {
			struct figure figure = gauge_figure(gauge, &origin);

			total_add(&total, &figure, 1);
		}
	}
	return total_figure(&total);
}

static struct figure flow_direction(const struct survey *survey, const struct flow *flow,
				    enum direction direction)
{
	struct figure origin = origin_of(survey->plan, flow);
	if (flow->of[UNSPLIT].domains || !flow->of[direction].domains)
		return *why(WHY_UNSPLIT);
	return gauge_figure(&flow->of[direction], &origin);
}

static struct figure energy(const struct survey *survey, const struct gauge *gauge)
{
	const struct plan_capability *capability = &survey->plan->capabilities[SUBJECT_ENERGY];
	struct figure origin = origin_in_plan(capability, "energy counters");

	return gauge->domains ? gauge_figure(gauge, &origin) : why_not_planned(capability);
}

struct socket_count controllers_count(const struct host_work *work, uint32_t socket,
				      const struct spans *windows)
{
	struct survey survey = { work, windows };
	const struct flow *ddr = &survey.memories[MEMORY_DDR], *hbm = &survey.memories[MEMORY_HBM];
	struct socket_count *count = &survey.count;

	take_survey(&survey, socket);
	count->socket = socket;
	count->package_joules = energy(&survey, &survey.package);
	count->dram_joules = energy(&survey, &survey.dram);
	if (!is_planned(ddr) && !is_planned(hbm)) {
		count->bytes = plan_reads_controllers(survey.plan)
				       ? *why(WHY_SOCKET_UNREAD)
				       : why_not_planned(&survey.plan->capabilities[SUBJECT_BYTES]);
		count->read_bytes = count->write_bytes = count->ddr_bytes = count->bytes;
		count->hbm_bytes = *why(WHY_NO_HBM);
		return *count;
	}
	count->memory = is_planned(ddr) ? MEMORY_DDR : MEMORY_HBM;
	count->ddr_bytes = is_planned(ddr) ? flow_bytes(&survey, ddr) : *why(WHY_NO_DDR);
	count->hbm_bytes = is_planned(hbm) ? flow_bytes(&survey, hbm) : *why(WHY_NO_HBM);
	count->bytes = is_planned(ddr) ? count->ddr_bytes : count->hbm_bytes;
	count->read_bytes = flow_direction(&survey, &survey.memories[count->memory], READS);
	count->write_bytes = flow_direction(&survey, &survey.memories[count->memory], WRITES);
	return *count;
}

static void warn_if_lopsided(struct host_work *work, const struct model_socket *socket,
			     enum memory_kind memory)
{
	const struct model_channel *busiest = NULL;
	double sum = 0, used = 0;

	FOR_EACH(channel, socket->channels, socket->channel_count) {
		if (channel->memory != memory)
			continue;
		/* One that was counted for less time would seem quieter. */
		if (!figure_known(&channel->bytes) ||
		    (busiest && channel->bytes.coverage != busiest->bytes.coverage))
			return;
		if (!busiest || channel->bytes.value > busiest->bytes.value)
			busiest = channel;
	}
	if (!busiest || busiest->bytes_per_second.value < LOPSIDED_BYTES_PER_SECOND_MIN)
		return;
	FOR_EACH(channel, socket->channels, socket->channel_count) {
		if (channel->memory == memory &&
		    channel->bytes.value >= IDLE_CHANNEL_SHARE * busiest->bytes.value) {
			sum += channel->bytes.value;
			used++;
		}
	}
	if (busiest->bytes.value * used > LOPSIDED_FACTOR * sum)
		warnings_add(
			&work->host->warnings, work->arena, "lopsided_channels",
			"Socket %u of %s is lopsided: %s carried %s of the traffic of its %s in use. See 'report --by channel'; spread the data over the socket's NUMA nodes, or have its memory modules checked.",
			socket->id, work->host->model.host, busiest->name,
			quantity(busiest->bytes.value / sum, UNIT_SHARE).text,
			quantity_of(used, "channel").text);
}

static int compare_channels(const void *left, const void *right)
{
	const struct model_channel *a = left, *b = right;

	return ORDER(a->memory, b->memory) ?: strverscmp(a->name, b->name);
}

void controllers_itemise(struct host_work *work, struct host_socket *socket,
			 const struct spans *windows, const struct socket_count *count)
{
	struct figure seconds = time_figure(count->seconds, false);
	struct figure origin = figure_measured(0, "socket counters");
	struct survey survey = { work, windows, .itemised = true };
	struct model_socket *model = &socket->model;

	take_survey(&survey, model->id);
	model->channels = NEW(work->arena, struct model_channel, survey.channels.count);
	MAP_FOR_EACH(const struct flow, flow, &survey.channels) {
		struct figure bytes = flow_bytes(&survey, flow);

		model->channels[model->channel_count++] = (struct model_channel){
			flow->name,
			flow->memory,
			bytes,
			flow_direction(&survey, flow, READS),
			flow_direction(&survey, flow, WRITES),
			figure_ratio(&bytes, &seconds),
		};
	}
	SORT(model->channels, model->channel_count, compare_channels);
	for (int memory = 0; memory < MEMORY_KIND_COUNT; memory++)
		warn_if_lopsided(work, model, memory);

	MAP_FOR_EACH(const struct user_gauge, user, &survey.events) {
		struct figure figure = gauge_figure(&user->gauge, &origin);

		total_add(event_total_in(&socket->events, user->name, true, work->arena), &figure,
			  spans_length(&work->host->windows));
	}
}

bool domain_has_memory(const struct plan_domain *domain, enum memory_kind memory)
{
	FOR_EACH(event, domain->events, domain->event_count)
		if (counts_bytes(event) && event->memory == memory)
			return true;
	return false;
}
