/* SPDX-License-Identifier: BSD-3-Clause */
#include "tests/lib/dump_builder.h"

#include <math.h>

#include "preload/common/base/text.h"
#include "preload/common/dump/writer.h"

#define LINE_BYTES 64

static void must(int err)
{
	if (err < 0) {
		fprintf(stderr, "dump builder: %s\n", strerror(-err));
		abort();
	}
}

size_t plan_add_thread_event(struct dump_builder *builder, struct plan *plan,
			     struct plan_event event)
{
	event.group = (uint32_t)plan->group_count;
	APPEND(&builder->arena, plan->groups, plan->group_count)->set = event.group;
	*APPEND(&builder->arena, plan->thread_events, plan->thread_event_count) = event;
	return plan->thread_event_count - 1;
}

size_t plan_add_socket_event(struct dump_builder *builder, struct plan *plan, size_t domain,
			     struct plan_event event)
{
	struct plan_domain *where = &plan->domains[domain];

	*APPEND(&builder->arena, where->events, where->event_count) = event;
	return where->event_count - 1;
}

static void add_to_last_group(struct dump_builder *builder, struct plan *plan,
			      struct plan_event event)
{
	event.group = (uint32_t)plan->group_count - 1;
	*APPEND(&builder->arena, plan->thread_events, plan->thread_event_count) = event;
}

static void add_socket(struct dump_builder *builder, struct plan *plan, uint32_t id, uint32_t cores,
		       uint32_t channels)
{
	struct arena *arena = &builder->arena;

	*APPEND(arena, plan->sockets, plan->socket_count) = (struct plan_socket){
		id, FORMAT(arena, "%u-%u", id * cores, (id + 1) * cores - 1), cores, 32 << 20, 1,
	};
	for (uint32_t cpu = id * cores; cpu < (id + 1) * cores; cpu++)
		*APPEND(arena, plan->core_of_cpu, plan->cpu_count) = cpu;
	if (channels)
		*APPEND(arena, plan->domains, plan->domain_count) =
			(struct plan_domain){ id, id * cores };
	for (uint32_t i = 0; i < 2 * channels; i++)
		plan_add_socket_event(builder, plan, id,
				      (struct plan_event){
					      i % 2 ? "cas_count_write" : "cas_count_read",
					      i % 2 ? ROLE_WRITE_BYTES : ROLE_READ_BYTES,
					      LINE_BYTES,
					      .channel = FORMAT(arena, "uncore_imc_%u", i / 2),
				      });
}

struct plan *plan_new(struct dump_builder *builder, uint32_t sockets, uint32_t cores,
		      uint32_t channels)
{
	struct plan *plan = NEW(&builder->arena, struct plan, 1);

	plan->processor = "Made-up Xeon";
	for (uint32_t id = 0; id < sockets; id++)
		add_socket(builder, plan, id, cores, channels);
	plan_add_thread_event(builder, plan, (struct plan_event){ "cycles", ROLE_CYCLES, 1 });
	add_to_last_group(builder, plan,
			  (struct plan_event){ "instructions", ROLE_INSTRUCTIONS, 1 });
	plan_add_thread_event(builder, plan,
			      (struct plan_event){ "scalar", ROLE_FLOPS, 1, .width = WIDTH_SCALAR,
						   .precision = PRECISION_DOUBLE });
	add_to_last_group(builder, plan,
			  (struct plan_event){ "vector", ROLE_FLOPS, 4, .width = 256,
					       .precision = PRECISION_DOUBLE });
	FOR_EACH(capability, plan->capabilities, SUBJECT_ENERGY)
		capability->quality = QUALITY_MEASURED;
	return plan;
}

struct plan *plan_without_counters(struct dump_builder *builder, const char *reason)
{
	struct plan *plan = NEW(&builder->arena, struct plan, 1);

	add_socket(builder, plan, 0, 8, 0);
	FOR_EACH(capability, plan->capabilities, SUBJECT_COUNT)
		*capability = (struct plan_capability){ .reason = reason,
							.cause = "Why.",
							.fix = "How." };
	return plan;
}

struct plan *plan_simulated(struct dump_builder *builder)
{
	struct plan *plan = NEW(&builder->arena, struct plan, 1);

	plan->simulated_cache_bytes = 4 << 20;
	plan_add_thread_event(builder, plan,
			      (struct plan_event){ "flops", ROLE_FLOPS, 1, .width = WIDTH_SCALAR,
						   .precision = PRECISION_DOUBLE });
	add_to_last_group(builder, plan, (struct plan_event){ "reads", ROLE_READ_BYTES, 1 });
	add_to_last_group(builder, plan, (struct plan_event){ "writes", ROLE_WRITE_BYTES, 1 });
	plan->capabilities[SUBJECT_BYTES].quality = QUALITY_SIMULATED;
	plan->capabilities[SUBJECT_FLOPS].quality = QUALITY_SIMULATED;
	return plan;
}

struct dump_counts counts_new(struct dump_builder *builder, size_t values, size_t schedules,
			      double seconds)
{
	struct dump_counts counts;

	must(dump_counts_init(&counts, values, schedules, &builder->arena));
	FOR_EACH(schedule, counts.schedules, schedules)
		schedule->counted_ns = schedule->running_ns = ns(seconds);
	return counts;
}

static struct dump_counts thread_counts(const struct fake_process *fake, double seconds)
{
	return counts_new(fake->builder, fake->plan->thread_event_count, fake->plan->group_count,
			  seconds);
}

struct dump_thread *fake_add_thread(struct fake_process *fake, enum thread_role role, uint32_t cpu)
{
	struct dump_process *process = &fake->process;
	struct arena *arena = &fake->builder->arena;
	struct dump_thread *thread = APPEND(arena, process->threads, process->thread_count);
	uint64_t window_ns = process->end_ns - process->begin_ns;

	*thread = (struct dump_thread){
		.tid = process->pid + (uint32_t)process->thread_count - 1,
		.role = role,
		.threads = 1,
		.lifetime_ns = window_ns,
		.cpu_ns = window_ns,
		.affinity = FORMAT(arena, "%u", cpu),
		.cpu = (int32_t)cpu,
		.socket = process->socket_count ? (int32_t)(cpu / fake->plan->sockets->cores) : -1,
		.counts = thread_counts(fake, (double)window_ns / 1e9),
	};
	if (process->socket_count)
		process->socket_cpu_ns[thread->socket] += window_ns;
	return thread;
}

struct fake_process *builder_add(struct dump_builder *builder, const struct plan *plan,
				 struct process_spec spec)
{
	struct fake_process *fake = NEW(&builder->arena, struct fake_process, 1);
	uint32_t cores = plan->socket_count ? plan->sockets->cores : 1;
	uint32_t pid = 1000 + 16 * builder->pids++;
	uint64_t key = hash_bytes(HASH_START, &pid, sizeof(pid));

	*APPEND(&builder->arena, builder->fakes, builder->fake_count) = fake;
	*fake = (struct fake_process){ builder, plan };
	fake->process = (struct dump_process){
		.key = key,
		.host = spec.host ?: "n0",
		.job = { spec.job ?: "1", spec.step ?: "0", spec.restarts },
		.simulated = plan->simulated_cache_bytes != 0,
		.lineage = key,
		.pid = pid,
		.program = "/opt/app/bin/solver",
		.build_id = "8f3c1d2e4b5a69788796a5b4c3d2e1f00f1e2d3c",
		.command = "/opt/app/bin/solver input.dat",
		.directory = "/scratch/run",
		.uses_mpi = spec.ranks > 0,
		.rank = spec.ranks ? spec.rank : -1,
		.ranks = spec.ranks,
		.task = -1,
		.mpi_bytes_known = true,
		.begin_wall_ns =
			ns(EPOCH_SECONDS) + (uint64_t)llround((spec.begin + spec.skew) * 1e9),
		.begin_ns = ns(BOOT_SECONDS + spec.begin),
		.end_ns = ns(BOOT_SECONDS + spec.begin + (spec.seconds ?: 10)),
		.ending = ENDING_COMPLETE,
		.peak_memory_bytes = 100000000,
		.socket_cpu_ns = NEW(&builder->arena, uint64_t, plan->socket_count),
		.socket_count = plan->socket_count,
	};
	fake_add_thread(fake, THREAD_MAIN, spec.socket * cores + (uint32_t)spec.rank % cores);
	return fake;
}

struct dump_call *fake_add_call(struct fake_process *fake, struct dump_call call)
{
	struct dump_process *process = &fake->process;
	struct dump_call *added =
		APPEND(&fake->builder->arena, process->calls, process->call_count);

	*added = call;
	process->threads->mpi_ns += call.time_ns;
	process->threads->serial_mpi_ns += call.time_ns;
	return added;
}

static void list_program(struct fake_process *fake)
{
	struct dump_process *process = &fake->process;

	if (!process->object_count)
		*APPEND(&fake->builder->arena, process->objects, process->object_count) =
			(struct dump_object){ process->program, process->build_id };
}

struct dump_region *fake_add_region(struct fake_process *fake, enum region_kind kind,
				    const char *name, double seconds)
{
	struct dump_process *process = &fake->process;
	struct dump_region *region =
		APPEND(&fake->builder->arena, process->regions, process->region_count);

	list_program(fake);
	*region = (struct dump_region){
		.kind = kind,
		.name = name,
		.code = { kind == REGION_OPENMP ? 0 : -1, 0x1000 * process->region_count },
		.calls = 1,
		.time_ns = ns(seconds),
		.counted_time_ns = ns(seconds),
		.counts = thread_counts(fake, seconds),
	};
	return region;
}

struct dump_profile_entry *fake_add_profile_entry(struct fake_process *fake,
						  struct dump_profile_entry entry)
{
	struct dump_process *process = &fake->process;
	struct dump_profile_entry *added =
		APPEND(&fake->builder->arena, process->entries, process->entry_count);

	list_program(fake);
	*added = entry;
	return added;
}

static struct phase bytes_between(const struct phase *phases, double begin, double end)
{
	struct phase bytes = { 0 };

	for (const struct phase *phase = phases; phase == phases || phase->from > 0; phase++) {
		double seconds = MIN(end, phase[1].from ?: end) - MAX(begin, phase->from);

		bytes.reads += phase->reads * MAX(seconds, 0);
		bytes.writes += phase->writes * MAX(seconds, 0);
	}
	return bytes;
}

static void share_out(struct dump_read_period *read_period, const struct plan_domain *domain,
		      enum event_role role, double bytes)
{
	double weights = 0;

	FOR_EACH(event, domain->events, domain->event_count)
		weights += event->role == role && event->memory == MEMORY_DDR ? event->weight : 0;
	for (size_t i = 0; i < domain->event_count; i++)
		if (domain->events[i].role == role && domain->events[i].memory == MEMORY_DDR)
			read_period->counts.values[i] = (uint64_t)llround(bytes / weights);
}

/* Intervals end on the multiples of their length. */
static double interval_end(double at, double interval, double end)
{
	return MIN((floor(at / interval + 1e-9) + 1) * interval, end);
}

static double interval_at(double age)
{
	return (double)timeline_interval_ns(ns(age)) / 1e9;
}

struct dump_read_period *fake_read(struct fake_process *fake, uint32_t domain, double begin,
				   double end, double busy_cpus, const struct phase *phases)
{
	const struct plan_domain *planned = &fake->plan->domains[domain];
	struct arena *arena = &fake->builder->arena;
	struct dump_read_period *read_period =
		APPEND(arena, fake->process.read_periods, fake->process.read_period_count);
	struct phase all = bytes_between(phases, begin, end);

	*read_period = (struct dump_read_period){
		domain,
		ns(BOOT_SECONDS + begin),
		ns(BOOT_SECONDS + end),
		ns(busy_cpus * (end - begin)),
		counts_new(fake->builder, planned->event_count, planned->event_count, end - begin),
	};
	share_out(read_period, planned, ROLE_READ_BYTES, all.reads);
	share_out(read_period, planned, ROLE_WRITE_BYTES, all.writes);
	while (begin < end) {
		double due = begin - fake->lateness;
		double next =
			MIN(interval_end(due, interval_at(MAX(due, 0)), INFINITY) + fake->lateness,
			    end);
		struct phase bytes = bytes_between(phases, begin, next);

		*APPEND(arena, fake->traffic, fake->traffic_count) = (struct dump_traffic){
			fake->process.key,
			domain,
			ns(BOOT_SECONDS + begin) / 1000,
			ns(next - begin) / 1000,
			(uint64_t)bytes.reads,
			(uint64_t)bytes.writes,
			.busy_ms = ns(busy_cpus * (next - begin)) / 1000000,
		};
		begin = next;
	}
	return read_period;
}

void fake_sample(struct fake_process *fake, double flops, double bytes, double mpi_share)
{
	const struct dump_process *process = &fake->process;
	double length = (double)(process->end_ns - process->begin_ns) / 1e9, age = 0;

	while (age < length) {
		double seconds = interval_end(age, interval_at(age), length) - age;

		*APPEND(&fake->builder->arena, fake->samples, fake->sample_count) =
			(struct dump_sample){
				process->key,
				(process->begin_ns + ns(age)) / 1000000,
				ns(seconds) / 1000000,
				(uint64_t)(flops * seconds),
				(uint64_t)(bytes * seconds),
				ns(mpi_share * seconds) / 1000000,
			};
		age += seconds;
	}
}

const char *fake_path(const struct fake_process *fake)
{
	const struct dump_process *process = &fake->process;

	return FORMAT(&fake->builder->arena, "%s/%s/%s/%s.dump", fake->builder->dir,
		      process->job.id, process->job.step, process->host);
}

static void write_totals(struct dump_writer *writer, struct dump_process *process,
			 struct frame_buffer *frames)
{
	process->sequence++;
	frames->used = 0;
	must(frame_buffer_add(frames, FRAME_PROCESS, &dump_process_layout, process));
	must(dump_writer_update(writer, frames));
}

/* As the library does: the plan, totals that have hardly begun, the timeline, the last totals. */
static void write_fake(struct fake_process *fake, bool with_plan, struct frame_buffer *frames)
{
	struct dump_process *process = &fake->process, early;
	struct dump_writer writer;

	must(dump_writer_open(&writer, fake_path(fake)));
	frames->used = 0;
	must(frame_buffer_add(frames, FRAME_PLAN, &plan_layout, fake->plan));
	process->plan_id = hash_bytes(HASH_START, frames->data + FRAME_HEADER_BYTES,
				      frames->used - FRAME_HEADER_BYTES);
	if (with_plan)
		must(dump_writer_append(&writer, frames));

	early = *process;
	early.ending = ENDING_NONE;
	write_totals(&writer, &early, frames);

	frames->used = 0;
	FOR_EACH(sample, fake->samples, fake->sample_count)
		must(frame_buffer_add(frames, FRAME_SAMPLE, &dump_sample_layout, sample));
	FOR_EACH(traffic, fake->traffic, fake->traffic_count)
		must(frame_buffer_add(frames, FRAME_TRAFFIC, &dump_traffic_layout, traffic));
	must(dump_writer_append(&writer, frames));

	process->sequence = early.sequence;
	write_totals(&writer, process, frames);
	dump_writer_close(&writer);
}

void builder_write(struct dump_builder *builder)
{
	struct frame_buffer frames = { 0 };

	FOR_EACH(fake, builder->fakes, builder->fake_count)
		write_fake(*fake,
			   fake == builder->fakes || (*fake)->plan != fake[-1]->plan ||
				   !text_equal(fake_path(*fake), fake_path(fake[-1])),
			   &frames);
	frame_buffer_free(&frames);
	builder->fakes = NULL;
	builder->fake_count = 0;
}
