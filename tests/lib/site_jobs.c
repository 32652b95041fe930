/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writes the dump of a step of one node for each line of its input:
 *
 *	DIR JOB STEP PROGRAM ACCOUNT PARTITION KIND BEGIN SECONDS RANKS GB GFLOP [NAME=VALUE...]
 *
 * KIND is measured, running, shared (with as many other CPUs, which move as much), uncounted or
 * simulated. BEGIN is in seconds after 2027-01-15 08:00 UTC. A quarter of the bytes are written.
 *
 * The names are host; cluster; socket, for the one of two that it runs on; restarts; mpi, for the
 *share of the time that every rank waits; quiet, for the seconds before its traffic begins; and
 *epoch, for another instant from which BEGIN counts.
 */
#include "preload/common/base/text.h"
#include "tests/lib/dump_builder.h"

#define CORES 32

struct line {
	const char *dir, *job, *step, *program, *account, *partition, *kind;
	double begin, seconds, ranks, gigabytes, gigaflops;
	const char *host, *cluster;
	double socket, restarts, mpi, quiet, epoch;
};

static void parse_option(struct line *line, char *word)
{
	const char *name = strsep(&word, "=");

	if (text_equal(name, "host"))
		line->host = word;
	else if (text_equal(name, "cluster"))
		line->cluster = word;
	else if (text_equal(name, "socket"))
		line->socket = strtod(word, NULL);
	else if (text_equal(name, "restarts"))
		line->restarts = strtod(word, NULL);
	else if (text_equal(name, "mpi"))
		line->mpi = strtod(word, NULL);
	else if (text_equal(name, "quiet"))
		line->quiet = strtod(word, NULL);
	else if (text_equal(name, "epoch"))
		line->epoch = strtod(word, NULL);
	else
		abort();
}

static struct line parse(char *text)
{
	struct line line = { .socket = -1, .epoch = EPOCH_SECONDS };
	const char **words[] = { &line.dir,	&line.job,	 &line.step, &line.program,
				 &line.account, &line.partition, &line.kind };
	double *numbers[] = { &line.begin, &line.seconds, &line.ranks, &line.gigabytes,
			      &line.gigaflops };

	FOR_EACH(word, words, ARRAY_SIZE(words))
		**word = must_have(strtok(word == words ? text : NULL, " \t"));
	FOR_EACH(number, numbers, ARRAY_SIZE(numbers))
		**number = strtod(must_have(strtok(NULL, " \t")), NULL);
	for (char *word; (word = strtok(NULL, " \t\n"));)
		parse_option(&line, word);
	return line;
}

static const struct plan *plan_for(struct dump_builder *builder, const struct line *line)
{
	const char *kind = line->kind;

	if (text_equal(kind, "uncounted"))
		return plan_without_counters(builder, "no_pmu");
	return text_equal(kind, "simulated")
		       ? plan_simulated(builder)
		       : plan_new(builder, line->socket < 0 ? 1 : 2, CORES, 2);
}

static void add_rank(struct dump_builder *builder, const struct plan *plan, const struct line *line,
		     int rank)
{
	uint32_t socket = (uint32_t)MAX(line->socket, 0);
	struct fake_process *fake = ADD_PROCESS(
		builder, plan, line->job, line->step, line->host, .rank = rank,
		.ranks = (uint32_t)line->ranks, .begin = line->begin, .seconds = line->seconds,
		.socket = socket, .skew = line->epoch - EPOCH_SECONDS,
		.restarts = (uint32_t)line->restarts);
	struct dump_process *process = &fake->process;
	double crowd = text_equal(line->kind, "shared") ? 2 : 1;
	double rate = crowd * line->gigabytes * 1e9 / (line->seconds - line->quiet);
	const struct phase late[] = { { 0 },
				      { line->begin + line->quiet, rate * 3 / 4, rate / 4 },
				      { 0 } };

	process->key = process->lineage = hash_text(process->key, line->step);
	process->program = FORMAT(&builder->arena, "/opt/%s", line->program);
	process->job.scheduler = "slurm";
	process->job.cluster = line->cluster;
	process->job.account = line->account;
	process->job.partition = line->partition;
	if (line->mpi > 0)
		fake_add_call(fake, (struct dump_call){ .name = "MPI_Allreduce",
							.collective = true,
							.count = (uint64_t)(1e5 * line->seconds),
							.time_ns = ns(line->mpi * line->seconds) });
	if (text_equal(line->kind, "running"))
		process->ending = ENDING_NONE;
	if (!plan->domain_count)
		return;
	process->threads->counts.values[EVENT_SCALAR] =
		(uint64_t)(line->gigaflops * 1e9 / line->ranks);
	fake_sample(fake, line->gigaflops * 1e9 / line->ranks / line->seconds, 0, line->mpi);
	if (rank == 0)
		fake_read(fake, socket, line->begin, line->begin + line->seconds,
			  crowd * line->ranks, line->quiet ? late : STEADY(rate * 3 / 4, rate / 4));
}

int main(void)
{
	char text[1024];

	while (fgets(text, sizeof(text), stdin)) {
		struct line line = parse(text);
		struct dump_builder builder = { line.dir };
		const struct plan *plan = plan_for(&builder, &line);

		for (int rank = 0; rank < line.ranks; rank++)
			add_rank(&builder, plan, &line, rank);
		builder_write(&builder);
		arena_free(&builder.arena);
	}
	return 0;
}
