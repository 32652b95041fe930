/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * scaling_job DIR LIMIT RANKS [THREADS]: dumps a made-up job, whose stacks are in this program.
 *
 * A node has 64 cores. There are 40,960 core seconds of work in sweep(), and the limit is one of:
 *
 *	none		it scales perfectly
 *	weak		the same, but each core has 100 s of work
 *	serial		rank 0 also spends 10 s in assemble(), for which the others wait
 *	repeated	every rank does so
 *	imbalance	every second rank has three times the work of its neighbour
 *	memory		a core streams 10 GB/s, and a node no more than 160 GB/s
 *	communication	all ranks spend 1 s in MPI_Allreduce for each doubling of their number
 */
#include <link.h>
#include <math.h>

#include "preload/common/base/build_id.h"
#include "preload/common/base/text.h"
#include "tests/lib/dump_builder.h"

#define NODE_CORES 64
#define WORK_SECONDS 40960.0
#define CORE_BYTES_PER_SECOND 10e9
#define NODE_BYTES_PER_SECOND 160e9

struct job {
	const char *limit;
	uint32_t ranks, threads;
	double node_cores;
};

static char program[PATH_MAX], build_id[BUILD_ID_TEXT_BYTES];
static uintptr_t load_bias;

/* Only their addresses are used. They differ, so that the linker does not fold them. */
static int sweep(void)
{
	return 1;
}

static int assemble(void)
{
	return 2;
}

static int describe_program(struct dl_phdr_info *info, size_t size, void *unused)
{
	build_id_of_object(info, build_id);
	load_bias = info->dlpi_addr;
	return readlink("/proc/self/exe", program, sizeof(program) - 1) > 0;
}

static double sweep_seconds(const struct job *job, uint32_t rank)
{
	double seconds = WORK_SECONDS / job->ranks / job->threads;

	if (text_equal(job->limit, "weak"))
		return 100;
	if (text_equal(job->limit, "imbalance") && job->ranks > 1)
		return seconds * (rank % 2 ? 1.5 : 0.5);
	if (text_equal(job->limit, "memory"))
		return seconds *
		       fmax(job->node_cores * CORE_BYTES_PER_SECOND / NODE_BYTES_PER_SECOND, 1);
	return seconds;
}

static double assemble_seconds(const struct job *job, uint32_t rank)
{
	return text_equal(job->limit, "repeated") || (text_equal(job->limit, "serial") && !rank)
		       ? 10
		       : 0;
}

static double elapsed_seconds(const struct job *job)
{
	return sweep_seconds(job, 1) + assemble_seconds(job, 0) +
	       (text_equal(job->limit, "communication") ? log2(job->ranks) : 0);
}

static void add_stack(struct fake_process *fake, int (*function)(void), bool on_main_thread,
		      double seconds)
{
	struct dump_process *process = &fake->process;
	struct dump_code_address code = { 0, (uintptr_t)function - load_bias };

	if (seconds == 0)
		return;
	*APPEND(&fake->builder->arena, process->stack_nodes, process->stack_node_count) =
		(struct dump_stack_node){ 0, code, on_main_thread, (uint64_t)(50 * seconds),
					  .user_us = (uint64_t)(1e6 * seconds) };
	fake_add_profile_entry(fake, (struct dump_profile_entry){ code, ns(seconds) });
}

static void add_rank(struct dump_builder *builder, const struct plan *plan, const struct job *job,
		     uint32_t rank)
{
	static struct dump_object object = { program, build_id };
	double elapsed = elapsed_seconds(job), sweeping = sweep_seconds(job, rank);
	double waiting = elapsed - sweeping - assemble_seconds(job, rank);
	uint32_t core = rank * job->threads;
	struct fake_process *fake = ADD_PROCESS(
		builder, plan, FORMAT(&builder->arena, "%ux%u", job->ranks, job->threads),
		.host = FORMAT(&builder->arena, "n%u", core / NODE_CORES), .rank = (int32_t)rank,
		.ranks = job->ranks, .seconds = elapsed);

	fake->process.objects = &object;
	fake->process.object_count = 1;
	fake->process.threads->affinity = FORMAT(&builder->arena, "%u", core % NODE_CORES);
	for (uint32_t i = 1; i < job->threads; i++)
		fake_add_thread(fake, THREAD_OPENMP, core % NODE_CORES + i);
	FOR_EACH(thread, fake->process.threads, job->threads > 1 ? job->threads : 0)
		thread->parallel_ns = ns(sweeping);
	fake_add_call(fake, (struct dump_call){ "MPI_Allreduce", 100, ns(waiting), 1 << 30, true });
	add_stack(fake, sweep, true, sweeping);
	add_stack(fake, sweep, false, sweeping * (job->threads - 1));
	add_stack(fake, assemble, true, assemble_seconds(job, rank));
	if (core % NODE_CORES == 0)
		fake_read(fake, 0, 0, elapsed, job->node_cores,
			  STEADY(text_equal(job->limit, "memory")
					 ? fmin(job->node_cores * CORE_BYTES_PER_SECOND,
						NODE_BYTES_PER_SECOND)
					 : 1e9,
				 0));
}

int main(int argc, char **argv)
{
	struct dump_builder builder = { argc > 3 ? argv[1] : NULL };
	const struct plan *plan = plan_new(&builder, 1, NODE_CORES, 1);
	struct job job;

	if (argc < 4) {
		fputs("usage: scaling_job DIR LIMIT RANKS [THREADS]\n", stderr);
		return EXIT_FAILURE;
	}
	job = (struct job){ argv[2], strtoul(argv[3], NULL, 10),
			    argc > 4 ? strtoul(argv[4], NULL, 10) : 1 };
	job.node_cores = MIN(job.ranks * job.threads, NODE_CORES);
	dl_iterate_phdr(describe_program, NULL);
	for (uint32_t rank = 0; rank < job.ranks; rank++)
		add_rank(&builder, plan, &job, rank);
	builder_write(&builder);
	arena_free(&builder.arena);
	return EXIT_SUCCESS;
}
