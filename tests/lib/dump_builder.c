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

size_t plan_add_thread_event(struct scene *scene, struct plan *plan, struct plan_event event)
{
	event.group = (uint32_t)plan->group_count;
	APPEND(&scene->arena, plan->groups, plan->group_count)->set = event.group;
	*APPEND(&scene->arena, plan->thread_events, plan->thread_event_count) = event;
	return plan->thread_event_count - 1;
}

size_t plan_add_socket_event(struct scene *scene, struct plan *plan, size_t domain,
			     struct plan_event event)
{
	struct plan_domain *where = &plan->domains[domain];

	*APPEND(&scene->arena, where->events, where->event_count) = event;
	return where->event_count - 1;
}

static void add_to_last_group(struct scene *scene, struct plan *plan, struct plan_event event)
{
	event.group = (uint32_t)plan->group_count - 1;
	*APPEND(&scene->arena, plan->thread_events, plan->thread_event_count) = event;
}

static void add_socket(struct scene *scene, struct plan *plan, uint32_t id, uint32_t cores,
		       uint32_t channels)
{
	struct arena *arena = &scene->arena;

	*APPEND(arena, plan->sockets, plan->socket_count) = (struct plan_socket){
		id, FORMAT(arena, "%u-%u", id * cores, (id + 1) * cores - 1), cores, 32 << 20, 1,
	};
	for (uint32_t cpu = id * cores; cpu < (id + 1) * cores; cpu++)
		*APPEND(arena, plan->core_of_cpu, plan->cpu_count) = cpu;
	if (channels)
		*APPEND(arena, plan->domains, plan->domain_count) =
			(struct plan_domain){ id, id * cores };
	for (uint32_t i = 0; i < 2 * channels; i++)
		plan_add_socket_event(scene, plan, id,
				      (struct plan_event){
					      i % 2 ? "cas_count_write" : "cas_count_read",
					      i % 2 ? ROLE_WRITE_BYTES : ROLE_READ_BYTES,
					      LINE_BYTES,
					      .channel = FORMAT(arena, "uncore_imc_%u", i / 2),
				      });
}

struct plan *plan_new(struct scene *scene, uint32_t sockets, uint32_t cores, uint32_t channels)
{
	struct plan *plan = NEW(&scene->arena, struct plan, 1);

	plan->processor = "Made-up Xeon";
	for (uint32_t id = 0; id < sockets; id++)
		add_socket(scene, plan, id, cores, channels);
	plan_add_thread_event(scene, plan, (struct plan_event){ "cycles", ROLE_CYCLES, 1 });
	add_to_last_group(scene, plan, (struct plan_event){ "instructions", ROLE_INSTRUCTIONS, 1 });
	plan_add_thread_event(scene, plan,
			      (struct plan_event){ "scalar", ROLE_FLOPS, 1, .width = WIDTH_SCALAR,
						   .precision = PRECISION_DOUBLE });
	add_to_last_group(scene, plan,
			  (struct plan_event){ "vector", ROLE_FLOPS, 4, .width = 256,
					       .precision = PRECISION_DOUBLE });
	FOR_EACH(capability, plan->capabilities, SUBJECT_ENERGY)
		capability->quality = QUALITY_MEASURED;
	return plan;
}

struct plan *plan_without_counters(struct scene *scene, const char *reason)
{
	struct plan *plan = NEW(&scene->arena, struct plan, 1);

	add_socket(scene, plan, 0, 8, 0);
	FOR_EACH(capability, plan->capabilities, SUBJECT_COUNT)
		*capability = (struct plan_capability){ .reason = reason,
							.cause = "Why.",
							.fix = "How." };
	return plan;
}

struct plan *plan_simulated(struct scene *scene)
{
	struct plan *plan = NEW(&scene->arena, struct plan, 1);

	plan->simulated_cache_bytes = 4 << 20;
	plan_add_thread_event(scene, plan,
			      (struct plan_event){ "flops", ROLE_FLOPS, 1, .width = WIDTH_SCALAR,
						   .precision = PRECISION_DOUBLE });
	add_to_last_group(scene, plan, (struct plan_event){ "reads", ROLE_READ_BYTES, 1 });
	add_to_last_group(scene, plan, (struct plan_event){ "writes", ROLE_WRITE_BYTES, 1 });
	plan->capabilities[SUBJECT_BYTES].quality = QUALITY_SIMULATED;
	plan->capabilities[SUBJECT_FLOPS].quality = QUALITY_SIMULATED;
	return plan;
}

struct dump_counts counts_new(struct scene *scene, size_t values, size_t schedules, double seconds)
{
	struct dump_counts counts;

	must(dump_counts_init(&counts, values, schedules, &scene->arena));
	FOR_EACH(schedule, counts.schedules, schedules)
		schedule->counted_ns = schedule->running_ns = ns(seconds);
	return counts;
}

static struct dump_counts thread_counts(const struct actor *actor, double seconds)
{
	return counts_new(actor->scene, actor->plan->thread_event_count, actor->plan->group_count,
			  seconds);
}

struct dump_thread *actor_add_thread(struct actor *actor, enum thread_role role, uint32_t cpu)
{
	struct dump_process *process = &actor->process;
	struct arena *arena = &actor->scene->arena;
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
		.socket = process->socket_count ? (int32_t)(cpu / actor->plan->sockets->cores) : -1,
		.counts = thread_counts(actor, (double)window_ns / 1e9),
	};
	if (process->socket_count)
		process->socket_cpu_ns[thread->socket] += window_ns;
	return thread;
}

struct actor *scene_add(struct scene *scene, const struct plan *plan, struct casting casting)
{
	struct actor *actor = NEW(&scene->arena, struct actor, 1);
	uint32_t cores = plan->socket_count ? plan->sockets->cores : 1;
	uint32_t pid = 1000 + 16 * scene->pids++;
	uint64_t key = hash_bytes(HASH_START, &pid, sizeof(pid));

	*APPEND(&scene->arena, scene->actors, scene->actor_count) = actor;
	*actor = (struct actor){ scene, plan };
	actor->process = (struct dump_process){
		.key = key,
		.host = casting.host ?: "n0",
		.job = { casting.job ?: "1", casting.step ?: "0", casting.restarts },
		.simulated = plan->simulated_cache_bytes != 0,
		.lineage = key,
		.pid = pid,
		.program = "/opt/app/bin/solver",
		.build_id = "8f3c1d2e4b5a69788796a5b4c3d2e1f00f1e2d3c",
		.command = "/opt/app/bin/solver input.dat",
		.directory = "/scratch/run",
		.uses_mpi = casting.ranks > 0,
		.rank = casting.ranks ? casting.rank : -1,
		.ranks = casting.ranks,
		.task = -1,
		.mpi_bytes_known = true,
		.begin_wall_ns =
			ns(EPOCH_SECONDS) + (uint64_t)llround((casting.begin + casting.skew) * 1e9),
		.begin_ns = ns(BOOT_SECONDS + casting.begin),
		.end_ns = ns(BOOT_SECONDS + casting.begin + (casting.seconds ?: 10)),
		.ending = ENDING_COMPLETE,
		.peak_memory_bytes = 100000000,
		.socket_cpu_ns = NEW(&scene->arena, uint64_t, plan->socket_count),
		.socket_count = plan->socket_count,
	};
	actor_add_thread(actor, THREAD_MAIN,
			 casting.socket * cores + (uint32_t)casting.rank % cores);
	return actor;
}

struct dump_call *actor_add_call(struct actor *actor, struct dump_call call)
{
	struct dump_process *process = &actor->process;
	struct dump_call *added = APPEND(&actor->scene->arena, process->calls, process->call_count);

	*added = call;
	process->threads->mpi_ns += call.time_ns;
	process->threads->serial_mpi_ns += call.time_ns;
	return added;
}

static void list_program(struct actor *actor)
{
	struct dump_process *process = &actor->process;

	if (!process->object_count)
		*APPEND(&actor->scene->arena, process->objects, process->object_count) =
			(struct dump_object){ process->program, process->build_id };
}

struct dump_region *actor_add_region(struct actor *actor, enum region_kind kind, const char *name,
				     double seconds)
{
	struct dump_process *process = &actor->process;
	struct dump_region *region =
		APPEND(&actor->scene->arena, process->regions, process->region_count);

	list_program(actor);
	*region = (struct dump_region){
		.kind = kind,
		.name = name,
		.code = { kind == REGION_OPENMP ? 0 : -1, 0x1000 * process->region_count },
		.calls = 1,
		.time_ns = ns(seconds),
		.counted_time_ns = ns(seconds),
		.counts = thread_counts(actor, seconds),
	};
	return region;
}

struct dump_profile_entry *actor_add_profile_entry(struct actor *actor,
						   struct dump_profile_entry entry)
{
	struct dump_process *process = &actor->process;
	struct dump_profile_entry *added =
		APPEND(&actor->scene->arena, process->entries, process->entry_count);

	list_program(actor);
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

struct dump_read_period *actor_read(struct actor *actor, uint32_t domain, double begin, double end,
				    double busy_cpus, const struct phase *phases)
{
	const struct plan_domain *planned = &actor->plan->domains[domain];
	struct arena *arena = &actor->scene->arena;
	struct dump_read_period *read_period =
		APPEND(arena, actor->process.read_periods, actor->process.read_period_count);
	struct phase all = bytes_between(phases, begin, end);

	*read_period = (struct dump_read_period){
		domain,
		ns(BOOT_SECONDS + begin),
		ns(BOOT_SECONDS + end),
		ns(busy_cpus * (end - begin)),
		counts_new(actor->scene, planned->event_count, planned->event_count, end - begin),
	};
	share_out(read_period, planned, ROLE_READ_BYTES, all.reads);
	share_out(read_period, planned, ROLE_WRITE_BYTES, all.writes);
	while (begin < end) {
		double due = begin - actor->lateness;
		double next =
			MIN(interval_end(due, interval_at(MAX(due, 0)), INFINITY) + actor->lateness,
			    end);
		struct phase bytes = bytes_between(phases, begin, next);

		*APPEND(arena, actor->traffic, actor->traffic_count) = (struct dump_traffic){
			actor->process.key,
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

void actor_sample(struct actor *actor, double flops, double bytes, double mpi_share)
{
	const struct dump_process *process = &actor->process;
	double length = (double)(process->end_ns - process->begin_ns) / 1e9, age = 0;

	while (age < length) {
		double seconds = interval_end(age, interval_at(age), length) - age;

		*APPEND(&actor->scene->arena, actor->samples, actor->sample_count) =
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

const char *actor_path(const struct actor *actor)
{
	const struct dump_process *process = &actor->process;

	return FORMAT(&actor->scene->arena, "%s/%s/%s/%s.dump", actor->scene->dir, process->job.id,
		      process->job.step, process->host);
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
static void write_actor(struct actor *actor, bool with_plan, struct frame_buffer *frames)
{
	struct dump_process *process = &actor->process, early;
	struct dump_writer writer;

	must(dump_writer_open(&writer, actor_path(actor)));
	frames->used = 0;
	must(frame_buffer_add(frames, FRAME_PLAN, &plan_layout, actor->plan));
	process->plan_id = hash_bytes(HASH_START, frames->data + FRAME_HEADER_BYTES,
				      frames->used - FRAME_HEADER_BYTES);
	if (with_plan)
		must(dump_writer_append(&writer, frames));

	early = *process;
	early.ending = ENDING_NONE;
	write_totals(&writer, &early, frames);

	frames->used = 0;
	FOR_EACH(sample, actor->samples, actor->sample_count)
		must(frame_buffer_add(frames, FRAME_SAMPLE, &dump_sample_layout, sample));
	FOR_EACH(traffic, actor->traffic, actor->traffic_count)
		must(frame_buffer_add(frames, FRAME_TRAFFIC, &dump_traffic_layout, traffic));
	must(dump_writer_append(&writer, frames));

	process->sequence = early.sequence;
	write_totals(&writer, process, frames);
	dump_writer_close(&writer);
}

void scene_write(struct scene *scene)
{
	struct frame_buffer frames = { 0 };

	FOR_EACH(actor, scene->actors, scene->actor_count)
		write_actor(*actor,
			    actor == scene->actors || (*actor)->plan != actor[-1]->plan ||
				    !text_equal(actor_path(*actor), actor_path(actor[-1])),
			    &frames);
	frame_buffer_free(&frames);
	scene->actors = NULL;
	scene->actor_count = 0;
}
