/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * made_up_job DIR NODES RANKS-PER-NODE THREADS SECONDS SOCKETS-READ [STACK-NODES]
 *
 * Has the real writer dump a job as the library would: every rank's sample in every interval, and
 * totals that outgrow their slots. Each rank has 20 MPI functions and 30 regions, and each thread
 * 12 events that are multiplexed. Its stacks, if it has any, are in this program, and grow for an
 * hour.
 */
#include <link.h>

#include "preload/common/base/build_id.h"
#include "preload/common/base/text.h"
#include "preload/common/dump/writer.h"
#include "tests/lib/dump_builder.h"

#define CALLS 20
#define REGIONS 30
#define CHANNELS 12
#define SOCKETS 2
#define SNAPSHOTS 320
#define CODE_BYTES 16384

int main(int argc, char **argv);

struct shape {
	const char *dir;
	uint32_t nodes, ranks, threads, seconds, sockets_read, stack_nodes;
};

struct member {
	struct fake_process *fake;
	struct dump_writer writer;
};

static void must(int err)
{
	if (err < 0) {
		fprintf(stderr, "made_up_job: %s\n", strerror(-err));
		exit(EXIT_FAILURE);
	}
}

static struct plan *make_plan(struct dump_builder *builder, const struct shape *shape)
{
	uint32_t cores = howmany(shape->ranks, SOCKETS) * shape->threads;
	struct plan *plan = plan_new(builder, SOCKETS, cores, CHANNELS);

	for (int i = 0; i < 8; i++) {
		plan_add_thread_event(
			builder, plan,
			(struct plan_event){ "FP_ARITH_INST_RETIRED:512B_PACKED_DOUBLE",
					     i < 6 ? ROLE_FLOPS : ROLE_READ_BYTES, i < 6 ? 8 : 64,
					     .precision = PRECISION_DOUBLE, .width = 512 });
		/* Four to a group. */
		plan->group_count = 3 + i / 4;
		plan->thread_events[USUAL_EVENTS + i].group = 2 + i / 4;
		plan->groups[2 + i / 4].set = 2 + i / 4;
	}
	return plan;
}

static int describe_program(struct dl_phdr_info *info, size_t size, void *argument)
{
	struct dump_process *process = argument;
	static char path[PATH_MAX], build_id[BUILD_ID_TEXT_BYTES];
	static struct dump_object object = { path, build_id };

	must((int)readlink("/proc/self/exe", path, sizeof(path) - 1));
	build_id_of_object(info, build_id);
	process->objects = &object;
	process->object_count = 1;
	process->stack_nodes->code.address = (uintptr_t)main - info->dlpi_addr;
	return 1;
}

/* A tree with four callees to a node, of which a tenth differ from rank to rank. */
static void add_stacks(struct dump_process *process, const struct shape *shape, struct arena *arena)
{
	static uint64_t registers[SNAPSHOT_REGISTERS];

	process->stack_nodes = NEW(arena, struct dump_stack_node, shape->stack_nodes);
	dl_iterate_phdr(describe_program, process);
	for (uint32_t i = 1; i < shape->stack_nodes; i++) {
		uint32_t own = i > shape->stack_nodes * 9 / 10 ? (uint32_t)process->rank % 64 : 0;

		process->stack_nodes[i] = (struct dump_stack_node){
			1 + (i - 1) / 4,
			{ 0, process->stack_nodes->code.address + (7 * i + own) % CODE_BYTES },
			i % 2
		};
	}
	FOR_EACH(value, registers, SNAPSHOT_REGISTERS)
		*value = UINT64_C(0x7fff12345678);
	process->snapshots = NEW(arena, struct dump_snapshot, SNAPSHOTS);
	for (; process->snapshot_count < SNAPSHOTS; process->snapshot_count++)
		process->snapshots[process->snapshot_count] =
			(struct dump_snapshot){ process->stack_nodes->code, process->pid, registers,
						SNAPSHOT_REGISTERS };
}

static struct fake_process *make_rank(struct dump_builder *builder, const struct plan *plan,
				      const struct shape *shape, uint32_t node, uint32_t local)
{
	uint32_t socket = local % SOCKETS;
	uint32_t cpu = socket * plan->sockets->cores + local / SOCKETS * shape->threads;
	struct fake_process *fake = ADD_PROCESS(
		builder, plan, .host = FORMAT(&builder->arena, "node%04u", node),
		.rank = (int32_t)(node * shape->ranks + local),
		.ranks = shape->nodes * shape->ranks, .seconds = shape->seconds, .socket = socket);

	fake->process.threads->affinity = FORMAT(&builder->arena, "%u", cpu);
	fake->process.threads->cpu = (int32_t)cpu;
	for (uint32_t i = 1; i < shape->threads; i++)
		fake_add_thread(fake, THREAD_OPENMP, cpu + i);
	for (int i = 0; i < CALLS; i++)
		fake_add_call(fake, (struct dump_call){
					    FORMAT(&builder->arena, "MPI_Function_%02d", i) });
	for (int i = 0; i < REGIONS; i++)
		fake_add_region(fake, REGION_OPENMP, "", 0)->team_size = shape->threads;
	if (shape->stack_nodes)
		add_stacks(&fake->process, shape, &builder->arena);
	fake_sample(fake, 4e9 * shape->threads, 4e8 * shape->threads, 0.2);
	if (local < shape->sockets_read) {
		fake_read(fake, socket, 0, shape->seconds, 0, STEADY(150e9, 50e9));
		FOR_EACH(traffic, fake->traffic, fake->traffic_count) {
			traffic->peak_bytes_per_second = 230e9;
			traffic->busy_ms = traffic->length_us / 1000 * (shape->ranks / SOCKETS) *
					   shape->threads;
		}
	}
	return fake;
}

static void grow_counts(struct dump_counts *counts, double seconds, double rate)
{
	FOR_EACH(value, counts->values, counts->value_count)
		*value = (uint64_t)(rate * seconds);
	FOR_EACH(schedule, counts->schedules, counts->schedule_count)
		*schedule = (struct dump_schedule){ ns(seconds), ns(seconds / 2) };
}

static void grow(struct dump_process *process, const struct shape *shape, double age)
{
	double mpi = age * (0.15 + 0.001 * (process->rank % 100));

	process->end_ns = process->begin_ns + ns(age);
	process->ending = age < shape->seconds ? ENDING_NONE : ENDING_COMPLETE;
	process->socket_cpu_ns[process->threads->socket] = ns(age) * shape->threads;
	FOR_EACH(thread, process->threads, process->thread_count) {
		thread->lifetime_ns = thread->cpu_ns = ns(age);
		thread->parallel_ns = ns(0.7 * age);
		thread->wait_ns = ns(0.05 * age);
		grow_counts(&thread->counts, age, 7.5e7);
	}
	process->threads->mpi_ns = process->threads->serial_mpi_ns = ns(mpi);
	FOR_EACH(call, process->calls, process->call_count)
		*call = (struct dump_call){ call->name, (uint64_t)(1e3 * age), ns(mpi / CALLS),
					    (uint64_t)(1e7 * age) };
	FOR_EACH(region, process->regions, process->region_count) {
		region->calls = (uint64_t)(10 * age);
		region->time_ns = region->counted_time_ns = region->longest_work_ns =
			ns(0.7 * age / REGIONS);
		region->mean_work_ns = ns(0.65 * age / REGIONS);
		grow_counts(&region->counts, shape->threads * 0.7 * age / REGIONS, 7.5e7);
	}
	process->stack_node_count = (size_t)(shape->stack_nodes * MIN(age / 3600, 1));
	FOR_EACH(node, process->stack_nodes, process->stack_node_count) {
		node->user_us = (uint64_t)(1e6 * age * shape->threads) / process->stack_node_count;
		node->samples = node->user_us / 20000;
		node->queued_us = node->user_us / 100;
	}
	FOR_EACH(read_period, process->read_periods, process->read_period_count) {
		read_period->end_ns = process->end_ns;
		read_period->busy_ns = ns(age) * (shape->ranks / SOCKETS) * shape->threads;
		grow_counts(&read_period->counts, age, 200e9 / 64 / (2 * CHANNELS));
	}
}

static void update(struct member *member, const struct shape *shape, double age,
		   struct frame_buffer *frames)
{
	struct dump_process *process = &member->fake->process;

	grow(process, shape, age);
	process->sequence++;
	frames->used = 0;
	must(frame_buffer_add(frames, FRAME_PROCESS, &dump_process_layout, process));
	must(dump_writer_update(&member->writer, frames));
}

static void append_interval(struct member *members, size_t count, size_t interval,
			    struct frame_buffer *frames)
{
	frames->used = 0;
	FOR_EACH(member, members, count) {
		const struct fake_process *fake = member->fake;

		must(frame_buffer_add(frames, FRAME_SAMPLE, &dump_sample_layout,
				      &fake->samples[interval]));
		if (interval < fake->traffic_count)
			must(frame_buffer_add(frames, FRAME_TRAFFIC, &dump_traffic_layout,
					      &fake->traffic[interval]));
	}
	must(dump_writer_append(&members->writer, frames));
}

static void write_node(const struct shape *shape, uint32_t node, struct frame_buffer *frames)
{
	struct dump_builder builder = { shape->dir };
	const struct plan *plan = make_plan(&builder, shape);
	struct member *members = NEW(&builder.arena, struct member, shape->ranks);
	size_t intervals;
	double age = 0;

	frames->used = 0;
	must(frame_buffer_add(frames, FRAME_PLAN, &plan_layout, plan));
	for (uint32_t local = 0; local < shape->ranks; local++) {
		struct fake_process *fake = members[local].fake =
			make_rank(&builder, plan, shape, node, local);

		fake->process.plan_id = hash_bytes(HASH_START, frames->data + FRAME_HEADER_BYTES,
						   frames->used - FRAME_HEADER_BYTES);
		must(dump_writer_open(&members[local].writer, fake_path(fake)));
	}
	must(dump_writer_append(&members->writer, frames));
	FOR_EACH(member, members, shape->ranks)
		update(member, shape, 0, frames);
	intervals = members->fake->sample_count;
	for (size_t i = 0; i < intervals; i++) {
		age += (double)members->fake->samples[i].length_ms / 1e3;
		append_interval(members, shape->ranks, i, frames);
		/* In a large job, only the first and last updates, which leave the same slots. */
		if (shape->nodes == 1 || i < 2 || i + 2 >= intervals)
			FOR_EACH(member, members, shape->ranks)
				update(member, shape, age, frames);
	}
	FOR_EACH(member, members, shape->ranks)
		dump_writer_close(&member->writer);
	arena_free(&builder.arena);
}

static uint32_t number(const char *text)
{
	uint64_t value = 0;

	must(text_to_u64(text, &value));
	return (uint32_t)value;
}

int main(int argc, char **argv)
{
	struct frame_buffer frames = { 0 };
	struct shape shape;

	if (argc != 7 && argc != 8) {
		fputs("usage: made_up_job DIR NODES RANKS-PER-NODE THREADS SECONDS SOCKETS-READ [STACK-NODES]\n",
		      stderr);
		return EXIT_FAILURE;
	}
	shape = (struct shape){ argv[1],
				number(argv[2]),
				number(argv[3]),
				number(argv[4]),
				number(argv[5]),
				number(argv[6]),
				argc == 8 ? number(argv[7]) : 0 };
	for (uint32_t node = 0; node < shape.nodes; node++)
		write_node(&shape, node, &frames);
	frame_buffer_free(&frames);
	return EXIT_SUCCESS;
}
