/* SPDX-License-Identifier: BSD-3-Clause */
/* What to do about a verdict. Each piece of advice quotes the figure that calls for it. */
#include "post/analysis/verdict/advice.h"
#include "preload/common/support/alloc.h"

struct adviser {
	struct verdict *verdict;
	const struct evidence *evidence;
};

/* The text is the figure's lead-in, the figure, and what follows. */
static void advise(const struct adviser *adviser, enum metric metric, const char *before,
		   const char *after)
{
	/*
	 * The bound goes after the figure, since a lead-in such as "At" cannot be followed by "at
	 * most".
	 */
	static const char *const hedges[BOUND_COUNT] = { "", " or more", " or less" };
	const struct figure *figure = &adviser->evidence->of[metric];
	struct verdict *verdict = adviser->verdict;

	if (verdict->advice_count == VERDICT_ADVICE_MAX || !figure_known(figure))
		return;
	verdict->advice[verdict->advice_count++] =
		(struct advice){ metric,
				 FORMAT(adviser->evidence->arena, "%s %s%s%s", before,
					quantity(figure->value, metric_table[metric].unit).text,
					hedges[figure->bound], after) };
}

static void on_memory(const struct adviser *adviser)
{
	const struct evidence *evidence = adviser->evidence;
	const struct model *model = evidence->model;
	const struct figure *intensity = &evidence->of[METRIC_ARITHMETIC_INTENSITY];
	const char *reuse = "fuse loops, block for the cache, or use smaller types.";

	if (evidence->sockets_at_roof &&
	    surely_below(&evidence->roofs->job.bandwidth_share, AT_MEMORY_ROOF))
		advise(adviser, METRIC_DRAM_BYTES_PER_SECOND, "The",
		       model->sockets[evidence->busiest_socket]->shared
			       ? " compete with other jobs on the socket: ask for whole sockets or nodes."
			       : " fall unevenly on the sockets: bind ranks and threads, and let each thread initialise the data that it uses.");
	if (figure_known(intensity) && figure_known(&evidence->ridge) &&
	    intensity->value < evidence->ridge.value)
		advise(adviser, METRIC_ARITHMETIC_INTENSITY, "At",
		       FORMAT(evidence->arena,
			      " (the roofs meet at %s), only moving fewer bytes helps: %s",
			      quantity(evidence->ridge.value, UNIT_RATIO).text, reuse));
	else
		advise(adviser, METRIC_DRAM_BYTES, "The job moves",
		       FORMAT(evidence->arena, ". To move less, %s", reuse));
}

static void on_compute(const struct adviser *adviser)
{
	const struct evidence *evidence = adviser->evidence;

	if (surely_reaches(&evidence->of[METRIC_SCALAR_SHARE], MOSTLY_SCALAR))
		advise(adviser, METRIC_SCALAR_SHARE, "Scalar instructions do",
		       " of the FLOPs: build with -O3 and this processor's -march, and read the compiler's vectorisation report.");
	else if (surely_reaches(&evidence->roofs->job.compute_share, AT_COMPUTE_ROOF))
		advise(adviser, METRIC_FLOPS_PER_SECOND, "At",
		       " tuning has little left to give: use more cores, a lower precision or a method with fewer operations.");
	else if (surely_below(&evidence->of[METRIC_SCALAR_SHARE], 1 - MOSTLY_SCALAR))
		advise(adviser, METRIC_FLOPS_PER_SECOND, "At",
		       " the arithmetic units are mostly idle, though the code uses vectors: look for phases with few FLOPs, divisions, and chains of dependent operations.");
	else
		advise(adviser, METRIC_FLOPS_PER_SECOND, "At",
		       " the arithmetic units are mostly idle: look for loops that do not vectorise, divisions, and chains of dependent operations.");
}

static void on_loss(const struct adviser *adviser, const struct loss *loss)
{
	const struct model *model = adviser->evidence->model;
	struct arena *arena = adviser->evidence->arena;

	if (loss->kind == VERDICT_COMMUNICATION)
		advise(adviser, METRIC_MPI_SHARE, "MPI takes",
		       FORMAT(arena,
			      " of the time%s%s: send fewer, larger messages, overlap them with work, or use fewer ranks.",
			      model->call_count ? ", led by " : "",
			      model->call_count ? model->calls[0].name : ""));
	else if (loss->kind == VERDICT_SERIAL)
		advise(adviser, loss->metric, "Serial code takes",
		       " of the time: parallelise it, or run with more ranks and fewer threads.");
	else if (loss->metric == METRIC_OPENMP_IMBALANCE)
		advise(adviser, loss->metric, "OpenMP's imbalance is",
		       ": try schedule(dynamic) or schedule(guided) in the regions that 'dramtally report --by region' shows.");
	else
		advise(adviser, loss->metric, "The ranks' load balance is",
		       FORMAT(arena,
			      ": spread the work more evenly%s; 'dramtally report --by rank' shows who has it.",
			      model->slowest_count && model->slowest[0]->rank >= 0
				      ? FORMAT(arena, ", starting with rank %d",
					       model->slowest[0]->rank)
				      : ""));
}

/* This advice is about a figure that is unavailable, so it cannot quote it as advise() does. */
static void on_missing_counts(const struct adviser *adviser, enum metric metric)
{
	struct verdict *verdict = adviser->verdict;

	verdict->advice[verdict->advice_count++] = (struct advice){
		metric,
#ifdef HAVE_ZYDIS
		"For the missing counts, use 'dramtally run --estimate', or add a run under 'dramtally simulate' (after the launcher), or see 'dramtally check'."
#else
		"For the missing counts, run the same command under 'dramtally simulate' (after the launcher), or see 'dramtally check'."
#endif
	};
}

static void on_missing_roofs(const struct adviser *adviser, enum metric rate)
{
	struct verdict *verdict = adviser->verdict;
	size_t index = verdict->advice_count;

	advise(adviser, rate, "To see whether",
	       " is much, run 'dramtally calibrate' once on a node of this kind.");
	if (verdict->advice_count > index)
		verdict->advice[index].asks_to_calibrate = true;
}

static void on_unknown(const struct adviser *adviser)
{
	const struct evidence *evidence = adviser->evidence;
	const struct figure *bytes = &evidence->of[METRIC_DRAM_BYTES_PER_SECOND];
	const struct roof_set *roofs = &evidence->roofs->job;

	if (evidence->model->job.simulated) {
		advise(adviser, METRIC_DRAM_BYTES, "To turn",
		       " into a rate, run the same command under 'dramtally run', from the same directory.");
		return;
	}
	if (!figure_known(bytes))
		on_missing_counts(adviser, METRIC_DRAM_BYTES);
	else if (!figure_known(&evidence->of[METRIC_FLOPS]))
		on_missing_counts(adviser, METRIC_FLOPS);
	else if (bytes->bound == BOUND_LOWER)
		advise(adviser, METRIC_DRAM_BYTES_PER_SECOND, "The bandwidth is known only as",
		       ": 'dramtally check' says how to get at the memory controllers.");
	if (!figure_known(&roofs->of[ROOF_BANDWIDTH]) || !figure_known(&roofs->compute))
		on_missing_roofs(adviser, figure_known(bytes) ? METRIC_DRAM_BYTES_PER_SECOND
							      : METRIC_FLOPS_PER_SECOND);
}

static void on_none(const struct adviser *adviser)
{
	const struct evidence *evidence = adviser->evidence;
	struct figure peak = figure_ratio(&evidence->of[METRIC_PEAK_DRAM_BYTES_PER_SECOND],
					  &evidence->roofs->job.of[ROOF_BANDWIDTH]);

	if (surely_reaches(&peak, AT_MEMORY_ROOF))
		advise(adviser, METRIC_PEAK_DRAM_BYTES_PER_SECOND, "The peak of",
		       " is near the roof, so some phases are bound by memory: 'dramtally report --by time' shows when.");
	if (!surely_below(&evidence->running, MOSTLY_RUNNING) && !evidence->model->profile)
		advise(adviser, METRIC_DRAM_BYTES_PER_SECOND, "Busy cores at only",
		       " point to memory latency, branches or integer work: look for strided and indirect access in the hot loops.");
}

static void on_idle_cores(const struct adviser *adviser)
{
	const struct evidence *evidence = adviser->evidence;
	struct figure while_running =
		figure_ratio(&evidence->roofs->job.bandwidth_share, &evidence->running);

	if (!surely_below(&evidence->running, MOSTLY_RUNNING))
		return;
	advise(adviser, METRIC_CPU_SECONDS, "The job used",
	       FORMAT(evidence->arena,
		      " of its cores' %s: look for I/O, sleeps, or other programs on the same cores.",
		      quantity(evidence->model->job.core_seconds, UNIT_SECONDS).text));
	if (surely_reaches(&while_running, AT_MEMORY_ROOF))
		advise(adviser, METRIC_DRAM_BYTES, "Its",
		       " are near the memory roof for that CPU time, so memory is the next limit.");
}

/* Lost time that the three losses do not explain is the overhead of the OpenMP runtime. */
static void on_openmp_overhead(const struct adviser *adviser)
{
	const struct evidence *evidence = adviser->evidence;
	const struct figure *efficiency = &evidence->of[METRIC_PARALLEL_EFFICIENCY];
	double explained = 0;

	FOR_EACH(loss, evidence->losses, LOSS_COUNT)
		explained += loss->share.value;
	if (figure_known(&evidence->of[METRIC_OPENMP_IMBALANCE]) &&
	    surely_below(efficiency, 1 - explained - LOSS_THAT_BINDS) &&
	    surely_reaches(&evidence->running, MOSTLY_RUNNING))
		advise(adviser, METRIC_PARALLEL_EFFICIENCY, "Parallel efficiency is",
		       ", as threads wait at forks, joins and barriers: make the parallel regions fewer and longer.");
}

static void on_hot_spot(const struct adviser *adviser)
{
	const struct model *model = adviser->evidence->model;

	if (!model->function_count)
		advise(adviser, METRIC_CPU_SECONDS, "To see where the",
		       " of CPU time go, run it under 'dramtally run', which takes samples.");
}

void verdict_advise(struct verdict *verdict, const struct evidence *evidence)
{
	const struct adviser adviser = { verdict, evidence };
	enum verdict_kind kind = verdict->kind;

	/* With samples, the first finding has better advice, and only what is missing is added. */
	if (evidence->model->profile && evidence->findings.count) {
		verdict->advice[verdict->advice_count++] =
			(struct advice){ METRIC_TIME_SHARE, evidence->findings.items->advice,
					 .is_findings = true };
		if (kind == VERDICT_UNKNOWN)
			on_unknown(&adviser);
		return;
	}
	if (kind == VERDICT_MEMORY)
		on_memory(&adviser);
	else if (kind == VERDICT_COMPUTE)
		on_compute(&adviser);
	else if (kind == VERDICT_UNKNOWN)
		on_unknown(&adviser);
	else if (kind == VERDICT_NONE)
		on_none(&adviser);
	if (evidence->model->job.simulated)
		return;

	if (kind == VERDICT_NONE || kind == VERDICT_UNKNOWN)
		on_idle_cores(&adviser);
	FOR_EACH(loss, evidence->losses, LOSS_COUNT)
		if (surely_reaches(&loss->share, LOSS_WORTH_ADVICE) &&
		    loss_is_borne_out(evidence, loss))
			on_loss(&adviser, loss);
	on_openmp_overhead(&adviser);
	if (kind != VERDICT_UNKNOWN && kind != VERDICT_COMMUNICATION && kind != VERDICT_IMBALANCE)
		on_hot_spot(&adviser);
}
