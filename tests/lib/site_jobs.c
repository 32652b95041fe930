/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writes the dump of a step of one node for each line of its input:
 *
 *	DIR JOB STEP PROGRAM ACCOUNT PARTITION KIND BEGIN SECONDS RANKS GB GFLOP
 *
 * KIND is measured, running, shared (with as many other CPUs, which move as much), uncounted or
 * simulated. BEGIN is in seconds after 2027-01-15 08:00 UTC. A quarter of the bytes are written.
 */
#include "preload/common/base/text.h"
#include "tests/lib/dump_builder.h"

#define CORES 32

struct line {
	const char *dir, *job, *step, *program, *account, *partition, *kind;
	double begin, seconds, ranks, gigabytes, gigaflops;
};

static struct line parse(char *text)
{
	struct line line;
	const char **words[] = { &line.dir,	&line.job,	 &line.step, &line.program,
				 &line.account, &line.partition, &line.kind };
	double *numbers[] = { &line.begin, &line.seconds, &line.ranks, &line.gigabytes,
			      &line.gigaflops };

	FOR_EACH(word, words, ARRAY_SIZE(words))
		**word = must_have(strtok(word == words ? text : NULL, " \t"));
	FOR_EACH(number, numbers, ARRAY_SIZE(numbers))
		**number = strtod(must_have(strtok(NULL, " \t")), NULL);
	return line;
}

static const struct plan *plan_for(struct dump_builder *builder, const char *kind)
{
	if (text_equal(kind, "uncounted"))
		return plan_without_counters(builder, "no_pmu");
	return text_equal(kind, "simulated") ? plan_simulated(builder)
					     : plan_new(builder, 1, CORES, 2);
}

static void add_rank(struct dump_builder *builder, const struct plan *plan, const struct line *line,
		     int rank)
{
	struct fake_process *fake = ADD_PROCESS(builder, plan, line->job, line->step, .rank = rank,
						.ranks = (uint32_t)line->ranks,
						.begin = line->begin, .seconds = line->seconds);
	struct dump_process *process = &fake->process;
	double crowd = text_equal(line->kind, "shared") ? 2 : 1;
	double rate = crowd * line->gigabytes * 1e9 / line->seconds;

	process->key = process->lineage = hash_text(process->key, line->step);
	process->program = FORMAT(&builder->arena, "/opt/%s", line->program);
	process->job.scheduler = "slurm";
	process->job.account = line->account;
	process->job.partition = line->partition;
	if (text_equal(line->kind, "running"))
		process->ending = ENDING_NONE;
	if (!plan->domain_count)
		return;
	process->threads->counts.values[EVENT_SCALAR] =
		(uint64_t)(line->gigaflops * 1e9 / line->ranks);
	if (rank == 0)
		fake_read(fake, 0, line->begin, line->begin + line->seconds, crowd * line->ranks,
			  STEADY(rate * 3 / 4, rate / 4));
}

int main(void)
{
	char text[1024];

	while (fgets(text, sizeof(text), stdin)) {
		struct line line = parse(text);
		struct dump_builder builder = { line.dir };
		const struct plan *plan = plan_for(&builder, line.kind);

		for (int rank = 0; rank < line.ranks; rank++)
			add_rank(&builder, plan, &line, rank);
		builder_write(&builder);
		arena_free(&builder.arena);
	}
	return 0;
}
