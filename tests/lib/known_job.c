/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * known_job KIND DIR: writes the dumps of a job whose figures are known, for tests of the
 * outputs.
 *
 * Each socket has one rank of 8 threads. In the first sixth of the time it reads 10 GB/s and
 * writes 5; after that, 70 and 30. A thread does 1 GFLOP/s in vectors and 1/6 GFLOP/s in scalars.
 * So in 60 s a socket moves 3600 + 1550 GB, and its rank does 560 GFLOP.
 */
#include <math.h>

#include "preload/common/base/text.h"
#include "tests/lib/dump_builder.h"

#define CORES 8
#define HOSTILE "=<img src=x onerror=alert(1)>\"'&amp;\033[2J|\\,\xff"

struct script {
	const char *kind, *job;
	uint32_t ranks;
	double seconds;
	double traffic; /* a factor on the usual, if it is not 0 */
	bool uneven, killed, blind, simulated, hostile, two_steps, hbm, functions;
};

static const struct script scripts[] = {
	{ "usual", "101", 4, 60 },
	{ "slower", "102", 4, 66 },
	{ "leaner", "103", 4, 60, .traffic = 0.5 },
	{ "single", "104", 1, 60 },
	{ "large", "105", 1600, 3600, .uneven = true },
	{ "killed", "106", 8, 600, .uneven = true, .killed = true },
	{ "blind", "107", 4, 60, .blind = true },
	{ "simulated", "108", 4, 60, .simulated = true },
	{ "hostile", "109", 4, 60, .hostile = true },
	{ "steps", "110", 4, 60, .two_steps = true },
	{ "hbm", "111", 4, 60, .hbm = true },
	{ "profiled", "112", 4, 60, .blind = true, .functions = true },
	{ "profiled-simulated", "113", 4, 60, .simulated = true, .functions = true },
};

enum {
	EVENT_MISSES = USUAL_EVENTS
};

static struct plan *make_plan(struct dump_builder *builder, const struct script *script)
{
	struct plan *plan;

	if (script->simulated)
		return plan_simulated(builder);
	if (script->blind) {
		plan = plan_without_counters(builder, "no_pmu");
		FOR_EACH(capability, plan->capabilities, SUBJECT_COUNT) {
			capability->cause = "This virtual machine has no hardware counters.";
			capability->fix = "Add a simulated run: `dramtally simulate ./app`";
		}
		return plan;
	}
	plan = plan_new(builder, script->ranks > 1 ? 2 : 1, CORES, 2);
	plan->capabilities[SUBJECT_BYTES].source = "memory controllers (uncore_imc)";
	plan->capabilities[SUBJECT_FLOPS].source = "core counters";
	plan->capabilities[SUBJECT_ENERGY].quality = QUALITY_MEASURED;
	plan_add_thread_event(
		builder, plan,
		(struct plan_event){ script->hostile ? HOSTILE : "LLC_MISSES", ROLE_USER, 1 });
	for (size_t domain = 0; script->hbm && domain < plan->domain_count; domain++)
		plan_add_socket_event(builder, plan, domain,
				      (struct plan_event){ "hbm", ROLE_READ_BYTES, 1,
							   .channel = "uncore_hbm_0",
							   .memory = MEMORY_HBM });
	for (size_t domain = 0; domain < plan->domain_count; domain++)
		plan_add_socket_event(builder, plan, domain,
				      (struct plan_event){ "energy-pkg", ROLE_PACKAGE_JOULES, 1 });
	if (script->hostile)
		plan->processor = HOSTILE;
	return plan;
}

static void count(struct dump_counts *counts, const struct script *script, double thread_seconds)
{
	if (script->simulated) {
		counts->values[0] = (uint64_t)llround(thread_seconds * 1e9);
		counts->values[1] = (uint64_t)llround(thread_seconds * 3e9);
		counts->values[2] = (uint64_t)llround(thread_seconds * 1e9);
	} else if (!script->blind) {
		counts->values[EVENT_CYCLES] = (uint64_t)llround(thread_seconds * 2e9);
		counts->values[EVENT_INSTRUCTIONS] = (uint64_t)llround(thread_seconds * 1e9);
		counts->values[EVENT_SCALAR] = (uint64_t)llround(thread_seconds * 1e9 / 6);
		counts->values[EVENT_VECTOR] = (uint64_t)llround(thread_seconds * 1e9 / 4);
		counts->values[EVENT_MISSES] = (uint64_t)llround(thread_seconds * 1000);
	}
}

/* Rank 0 spends 3% of its time in MPI, and ranks 1 to 3 each 1% more. */
static void work(struct fake_process *fake, const struct script *script, double seconds,
		 double pace)
{
	struct dump_process *process = &fake->process;
	double in_mpi = seconds * (0.03 + 0.01 * (process->rank % 4)) / pace;
	uint32_t first_cpu = (uint32_t)process->rank % 2 * CORES;

	process->threads->cpu = (int32_t)first_cpu;
	process->threads->affinity = FORMAT(&fake->builder->arena, "%u", first_cpu);
	if (script->blind)
		process->threads->cpu = process->rank % 2 * 4;
	for (uint32_t i = 1; i < (script->blind ? 4 : CORES); i++)
		fake_add_thread(fake, THREAD_OPENMP, (uint32_t)process->threads->cpu + i);
	FOR_EACH(thread, process->threads, process->thread_count) {
		count(&thread->counts, script, seconds * pace);
		thread->parallel_ns = ns(seconds - in_mpi);
	}
	fake_add_call(fake,
		      (struct dump_call){ "MPI_Allreduce", 1000, ns(in_mpi * 0.75), 8000, true });
	fake_add_call(fake, (struct dump_call){ "MPI_Send", 5000, ns(in_mpi * 0.25), 5000000 });
	count(&fake_add_region(fake, REGION_USER, script->hostile ? HOSTILE : "solve", seconds / 2)
		       ->counts,
	      script, seconds * CORES / 2);
	if (!script->simulated)
		fake_sample(fake, script->blind ? 0 : pace * CORES * 7e9 / 6, 0, in_mpi / seconds);
}

static void read_socket(struct fake_process *fake, const struct process_spec *spec,
			const struct script *script, double factor)
{
	const struct phase phases[] = {
		{ 0, factor * 10e9, factor * 5e9 },
		{ spec->begin + script->seconds / 6, factor * 70e9, factor * 30e9 },
		{ 0 },
	};
	struct dump_read_period *read_period = fake_read(
		fake, spec->socket, spec->begin, spec->begin + spec->seconds, CORES, phases);

	read_period->counts.values[read_period->counts.value_count - 1] =
		(uint64_t)(100 * spec->seconds);
	if (script->hbm)
		read_period->counts.values[read_period->counts.value_count - 2] =
			(uint64_t)(200e9 * spec->seconds);
}

/* The first takes 3/4 of the time at 0.1 FLOP/byte, and the second the rest at 4. */
static void add_functions(struct fake_process *fake, const struct script *script)
{
	if (script->simulated) {
		fake_add_profile_entry(
			fake, (struct dump_profile_entry){ { 0, 0x1000 }, 0, 160e9, 1600e9 });
		fake_add_profile_entry(fake, (struct dump_profile_entry){ { -1 }, 0, 320e9, 80e9 });
	} else {
		fake_add_profile_entry(fake, (struct dump_profile_entry){ { 0, 0x1000 }, ns(180) });
		fake_add_profile_entry(fake, (struct dump_profile_entry){ { -1 }, ns(60) });
	}
}

/* Within 10% of the usual, but for one slow socket. */
static double pace_of(const struct script *script, uint32_t rank)
{
	return !script->uneven ? 1 : rank == 5 ? 0.4 : 1 + 0.1 * sin(rank * rank);
}

static void add_rank(struct dump_builder *builder, const struct plan *plan,
		     const struct script *script, uint32_t rank, uint32_t step)
{
	struct process_spec spec = {
		script->job,
		step ? "1" : "0",
		FORMAT(&builder->arena, "%s%03u", script->hostile ? HOSTILE : "node", rank / 2 + 1),
		(int32_t)rank,
		script->ranks,
		step * script->seconds,
		script->killed && rank < 2 ? script->seconds / 2 : script->seconds,
		plan->socket_count > 1 ? rank % 2 : 0,
	};
	struct fake_process *fake = builder_add(builder, plan, spec);
	double pace = pace_of(script, rank);

	if (script->hostile)
		fake->process.program = fake->process.command = fake->process.job.user = HOSTILE;
	if (step)
		fake->process.command = "/opt/app/bin/solver restart.dat";
	if (script->killed)
		fake->process.ending = ENDING_NONE;
	work(fake, script, spec.seconds, pace);
	if (script->functions)
		add_functions(fake, script);
	if (plan->domain_count)
		read_socket(fake, &spec, script, (script->traffic ?: 1) * pace);
}

static void write_job(const struct script *script, const char *dir)
{
	struct dump_builder builder = { dir };
	const struct plan *plan = make_plan(&builder, script);

	/* The last node of a killed job leaves no dump. */
	for (uint32_t step = 0; step <= script->two_steps; step++) {
		for (uint32_t rank = 0; rank < script->ranks - 2 * script->killed; rank++)
			add_rank(&builder, plan, script, rank, step);
	}
	builder_write(&builder);
	arena_free(&builder.arena);
}

int main(int argc, char **argv)
{
	FOR_EACH(script, scripts, ARRAY_SIZE(scripts)) {
		if (argc == 3 && text_equal(argv[1], script->kind)) {
			write_job(script, argv[2]);
			return 0;
		}
	}
	fputs("usage: known_job KIND DIR\n", stderr);
	return 2;
}
