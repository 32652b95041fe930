/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Sums the readings of a socket's own counters (memory controllers, energy and the user's events)
 * over its domains, and turns the sums into figures.
 */

#include "post/analysis/node/controllers.h"

#include "post/analysis/common/warnings.h"
#include "post/model/reasons.h"
#include "preload/common/base/text.h"
#include "preload/common/plan/traffic.h"

/* A reader can take this long to open its events. That delay does not lower the coverage. */
#define STARTING_SECONDS 0.5

/* A channel with less of the busiest one's traffic is empty, or serves another NUMA node. */
#define IDLE_CHANNEL_SHARE 0.01
/*
 * A socket is lopsided if its busiest channel carries this many times the mean of those in use, and
 * at least this rate.
 */
#define LOPSIDED_FACTOR 1.5
#define LOPSIDED_BYTES_PER_SECOND_MIN 50e6

/* The sum of one kind of event, such as bytes read, over a socket's domains. */
struct event_sum {
	struct tally tally;
	const struct domain_readings *last_domain;
	double domains;
	double coverage; /* summed over the domains */
};

enum direction {
	READS,
	WRITES,
	UNSPLIT,
	DIRECTION_COUNT
};

/* The traffic of one kind of memory, or of one channel. */
struct memory_traffic {
	struct event_sum of[DIRECTION_COUNT];
	const char *name;
	enum memory_kind memory;
};

struct user_event_sum {
	const char *name;
	struct event_sum sum;
};

/* One pass over a socket's readings. If it is itemised, it sums by channel and by user's event. */
struct socket_sums {
	const struct host_work *work;
	const struct spans *windows;
	bool itemised;

	const struct plan *plan;
	struct memory_traffic memories[MEMORY_KIND_COUNT];
	struct event_sum package, dram, job;
	struct map channels, events;
	struct socket_count count;
};

static struct event_sum *sum_by_direction(struct memory_traffic *traffic,
					  const struct plan_event *event)
{
	return &traffic->of[event->role == ROLE_READ_BYTES    ? READS
			    : event->role == ROLE_WRITE_BYTES ? WRITES
							      : UNSPLIT];
}

static struct event_sum *sum_of_event(struct socket_sums *sums, const struct plan_event *event)
{
	struct arena *scratch = sums->work->scratch;

	if (sums->itemised && event_counts_bytes(event)) {
		struct memory_traffic *channel =
			MAP_GET(&sums->channels, hash_text(event->memory, event->channel),
				struct memory_traffic, scratch);

		channel->name = event->channel;
		channel->memory = event->memory;
		return sum_by_direction(channel, event);
	}
	if (sums->itemised && event->role == ROLE_USER) {
		struct user_event_sum *user = MAP_GET(&sums->events, event_key(event->name, true),
						      struct user_event_sum, scratch);

		user->name = event->name;
		return &user->sum;
	}
	if (event_counts_bytes(event))
		return sum_by_direction(&sums->memories[event->memory], event);
	if (event->role == ROLE_JOB_BYTES)
		return &sums->job;
	if (event->role == ROLE_PACKAGE_JOULES)
		return &sums->package;
	return event->role == ROLE_DRAM_JOULES ? &sums->dram : NULL;
}

static void count_domain(struct event_sum *sum, const struct domain_readings *domain,
			 double coverage)
{
	if (sum->last_domain == domain)
		return;
	sum->last_domain = domain;
	sum->domains++;
	sum->coverage += coverage;
	if (!domain->spans.count)
		sum->tally.fault = sum->tally.fault ?: domain->fault;
}

static void add_reading(struct socket_sums *sums, const struct domain_readings *domain,
			double coverage, const struct reading *reading, struct portion portion)
{
	const struct dump_counts *counts = &reading->read_period->counts;
	size_t events =
		MIN(MIN(counts->value_count, counts->schedule_count), reading->domain->event_count);

	for (size_t i = 0; i < events; i++) {
		const struct plan_event *event = &reading->domain->events[i];
		struct dump_schedule schedule = counts->schedules[i];
		struct event_sum *sum = sum_of_event(sums, event);

		if (!sum)
			continue;
		if (!schedule.counted_ns)
			schedule.missed_ns =
				reading->read_period->end_ns - reading->read_period->begin_ns;
		count_domain(sum, domain, coverage);
		tally_add_schedule(&sum->tally, &schedule, portion.of_time);
		sum->tally.value += (double)counts->values[i] * event->weight *
				    (event_counts_bytes(event) || event->role == ROLE_JOB_BYTES
					     ? portion.of_traffic
					     : portion.of_time);
	}
}

/*
 * The share of the windows that was read. A reader's short delay at their edges is not counted as
 * missed.
 */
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

static void add_domain(struct socket_sums *sums, const struct domain_readings *domain)
{
	const struct spans *all = &sums->work->all_windows, *windows = sums->windows;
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
		sums->plan = reading->record->plan;
		add_reading(sums, domain, coverage, reading, portion);
		seconds +=
			(span_length(reading->whole) -
			 (windows ? 0 : spans_overlap(&reading->record->pauses, reading->whole))) *
			portion.of_time;
		busy += (double)reading->read_period->busy_ns / 1e9 * portion.of_busy_time;
		readings++;
	}
	FOR_EACH(event, domain->domain->events, domain->domain->event_count) {
		struct event_sum *sum = sum_of_event(sums, event);

		if (sum)
			count_domain(sum, domain, readings ? coverage : 0);
	}
	if (seconds > sums->count.seconds)
		sums->count = (struct socket_count){ .seconds = seconds,
						     .coverage = coverage,
						     .busy_seconds = busy,
						     .readings = readings };
}

static void sum_socket(struct socket_sums *sums, uint32_t socket)
{
	sums->plan = sums->work->host->model.plan;
	sums->memories[MEMORY_HBM].memory = MEMORY_HBM;
	FOR_EACH(domain, sums->work->domains, sums->work->domain_count)
		if (domain->socket == socket)
			add_domain(sums, domain);
}

static struct figure sum_figure(const struct event_sum *sum, const struct figure *origin)
{
	struct figure figure = tally_figure(&sum->tally, origin);

	if (sum->tally.counted_seconds <= 0 && !sum->tally.fault)
		return *why(WHY_SOCKET_UNREAD);
	figure_cover(&figure, sum->coverage / sum->domains,
		     sum->tally.fault ? why_fault(sum->tally.fault) : why(WHY_READER_GAP));
	return figure;
}

static bool is_planned(const struct memory_traffic *traffic)
{
	return traffic->of[READS].domains || traffic->of[WRITES].domains ||
	       traffic->of[UNSPLIT].domains;
}

static struct figure origin_of(const struct plan *plan, const struct memory_traffic *traffic)
{
	bool apart = traffic->memory == MEMORY_HBM &&
		     plan->hbm_capability.quality != QUALITY_UNAVAILABLE;

	return origin_in_plan(apart ? &plan->hbm_capability : &plan->capabilities[SUBJECT_BYTES],
			      "memory controllers");
}

static struct figure traffic_bytes(const struct socket_sums *sums,
				   const struct memory_traffic *traffic)
{
	struct figure origin = origin_of(sums->plan, traffic);
	struct total total = { 0 };

	FOR_EACH(sum, traffic->of, DIRECTION_COUNT) {
		if (sum->domains) {
			struct figure figure = sum_figure(sum, &origin);

			total_add(&total, &figure, 1);
		}
	}
	return total_figure(&total);
}

static struct figure traffic_direction(const struct socket_sums *sums,
				       const struct memory_traffic *traffic,
				       enum direction direction)
{
	struct figure origin = origin_of(sums->plan, traffic);
	if (traffic->of[UNSPLIT].domains || !traffic->of[direction].domains)
		return *why(WHY_UNSPLIT);
	return sum_figure(&traffic->of[direction], &origin);
}

static struct figure energy(const struct socket_sums *sums, const struct event_sum *sum)
{
	const struct plan_capability *capability = &sums->plan->capabilities[SUBJECT_ENERGY];
	struct figure origin = origin_in_plan(capability, "energy counters");
	struct figure joules =
		sum->domains ? sum_figure(sum, &origin) : why_not_planned(capability);

	/* A socket that runs takes power, so a counter that stands still is none. */
	return figure_known(&joules) && joules.value <= 0 ? *why(WHY_NO_ENERGY) : joules;
}

/* The socket's bytes, from both kinds of memory. They are as weak as the weaker count. */
static void join_memories(struct socket_sums *sums)
{
	struct total all = { 0 }, reads = { 0 }, writes = { 0 };
	struct traffic of[MEMORY_KIND_COUNT] = { 0 }, joined;
	struct socket_count *count = &sums->count;

	FOR_EACH(memory, sums->memories, MEMORY_KIND_COUNT) {
		struct figure bytes = traffic_bytes(sums, memory);
		struct figure read = traffic_direction(sums, memory, READS);
		struct figure written = traffic_direction(sums, memory, WRITES);

		if (!is_planned(memory))
			continue;
		total_add(&all, &bytes, 1);
		total_add(&reads, &read, 1);
		total_add(&writes, &written, 1);
		of[memory->memory] = (struct traffic){ memory->of[READS].tally.value,
						       memory->of[WRITES].tally.value,
						       memory->of[UNSPLIT].tally.value };
	}
	joined = traffic_of_memories(sums->plan, of);
	all.figure.value = traffic_all(&joined);
	reads.figure.value = joined.read_bytes;
	writes.figure.value = joined.write_bytes;
	count->bytes = total_figure(&all);
	count->read_bytes = total_figure(&reads);
	count->write_bytes = total_figure(&writes);
	if (sums->plan->hbm_is_cache)
		count->hbm_bytes = figure_with_value(&count->hbm_bytes, traffic_all(&joined));
}

struct socket_count controllers_count(const struct host_work *work, uint32_t socket,
				      const struct spans *windows)
{
	struct socket_sums sums = { work, windows };
	const struct memory_traffic *ddr = &sums.memories[MEMORY_DDR],
				    *hbm = &sums.memories[MEMORY_HBM];
	const struct figure resctrl = figure_measured(0, "resctrl (the job's own traffic)");
	struct socket_count *count = &sums.count;

	sum_socket(&sums, socket);
	count->socket = socket;
	count->job_bytes = sums.job.domains ? sum_figure(&sums.job, &resctrl) : *why(WHY_NO_EVENT);
	count->package_joules = energy(&sums, &sums.package);
	count->dram_joules = energy(&sums, &sums.dram);
	if (!is_planned(ddr) && !is_planned(hbm)) {
		count->bytes = plan_reads_controllers(sums.plan)
				       ? *why(WHY_SOCKET_UNREAD)
				       : why_not_planned(&sums.plan->capabilities[SUBJECT_BYTES]);
		count->read_bytes = count->write_bytes = count->ddr_bytes = count->bytes;
		count->hbm_bytes = *why(WHY_NO_HBM);
		return *count;
	}
	count->ddr_bytes = is_planned(ddr) ? traffic_bytes(&sums, ddr) : *why(WHY_NO_DDR);
	count->hbm_bytes = is_planned(hbm) ? traffic_bytes(&sums, hbm) : *why(WHY_NO_HBM);
	join_memories(&sums);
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
		/* A channel that was counted for less time would seem quieter, so do not judge. */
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
	struct socket_sums sums = { work, windows, .itemised = true };
	struct model_socket *model = &socket->model;

	sum_socket(&sums, model->id);
	model->channels = NEW(work->arena, struct model_channel, sums.channels.count);
	MAP_FOR_EACH(const struct memory_traffic, traffic, &sums.channels) {
		struct figure bytes = traffic_bytes(&sums, traffic);

		model->channels[model->channel_count++] = (struct model_channel){
			traffic->name,
			traffic->memory,
			bytes,
			traffic_direction(&sums, traffic, READS),
			traffic_direction(&sums, traffic, WRITES),
			figure_ratio(&bytes, &seconds),
		};
	}
	SORT(model->channels, model->channel_count, compare_channels);
	for (int memory = 0; memory < MEMORY_KIND_COUNT; memory++)
		warn_if_lopsided(work, model, memory);

	MAP_FOR_EACH(const struct user_event_sum, user, &sums.events) {
		struct figure figure = sum_figure(&user->sum, &origin);

		total_add(event_total_in(&socket->events, user->name, true, work->arena), &figure,
			  spans_length(&work->host->windows));
	}
}
