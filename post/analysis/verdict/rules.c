/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The rules, of which the first that holds gives the verdict. docs/user/verdict.md explains them.
 */
#include "post/model/verdict.h"

#include <math.h>

#include "post/analysis/findings/findings.h"
#include "post/analysis/verdict/advice.h"
#include "post/analysis/verdict/rules.h"
#include "preload/common/support/alloc.h"

/* A rule's result. Its text is NULL if the rule does not hold. */
struct ruling {
	enum verdict_kind kind;
	enum quality quality;
	const char *text;
	const char *headline; /* NULL for that of the kind */
};

/* "12.3 GB/s", or "at least 12.3 GB/s". */
static const char *quote(const struct evidence *evidence, enum metric metric)
{
	static const char *const hedges[BOUND_COUNT] = { "", "at least ", "at most " };
	const struct figure *figure = &evidence->of[metric];

	return FORMAT(evidence->arena, "%s%s", hedges[figure->bound],
		      quantity(figure->value, metric_table[metric].unit).text);
}

static const char *percent(const struct evidence *evidence, double share)
{
	return FORMAT(evidence->arena, share < 0.095 ? "%.1f%%" : "%.0f%%", 100 * share);
}

static struct loss loss_from(const struct evidence *evidence, enum verdict_kind kind,
			     enum metric metric, bool is_efficiency)
{
	const struct figure *figure = &evidence->of[metric];
	double share = is_efficiency ? 1 - figure->value : figure->value;

	return (struct loss){ kind, metric,
			      figure_known(figure) ? figure_with_value(figure, share)
						   : figure_missing(figure->reason, figure->cause,
								    figure->fix) };
}

static int by_falling_share(const void *a, const void *b)
{
	const struct loss *first = a, *second = b;

	if (first->share.value != second->share.value)
		return first->share.value < second->share.value ? 1 : -1;
	return (int)first->kind - (int)second->kind;
}

static void find_losses(struct evidence *evidence)
{
	const struct model_job *job = &evidence->model->job;
	const struct figure *mpi = &evidence->of[METRIC_MPI_SHARE];
	bool lacks_cpus = job_lacks_cpus(evidence->model);
	struct loss communication = loss_from(evidence, VERDICT_COMMUNICATION,
					      METRIC_RANK_COMMUNICATION_EFFICIENCY, true);
	struct loss ranks = loss_from(evidence, VERDICT_IMBALANCE, METRIC_RANK_LOAD_BALANCE, true);
	struct loss threads =
		loss_from(evidence, VERDICT_IMBALANCE, METRIC_OPENMP_IMBALANCE, false);
	struct loss serial = loss_from(evidence, VERDICT_SERIAL, METRIC_OPENMP_SERIAL_SHARE, false);

	/* The ranks' imbalance is a share of the time in which the busiest works. */
	ranks.share.value *= 1 - communication.share.value;
	/* OpenMP's imbalance is a share of the time in parallel regions alone. */
	threads.share.value *=
		fmax(1 - serial.share.value - (figure_known(mpi) ? mpi->value : 0), 0);
	/* While a rank is in serial code, all of its threads but one are idle. */
	serial.share.value *=
		job->thread_slots > job->ranks ? 1 - job->ranks / job->thread_slots : 0;
	/* One rank has nobody to wait for, and threads that lack CPUs wait for those. */
	if (job->ranks < 2 || lacks_cpus)
		communication.share.value = ranks.share.value = 0;
	if (lacks_cpus)
		threads.share.value = serial.share.value = 0;
	evidence->losses[0] = communication;
	evidence->losses[1] = threads.share.value > ranks.share.value ? threads : ranks;
	evidence->losses[2] = serial;
	qsort(evidence->losses, LOSS_COUNT, sizeof(struct loss), by_falling_share);
}

static void find_sockets_at_roof(struct evidence *evidence)
{
	double highest = 0;

	for (size_t i = 0; i < evidence->model->socket_count; i++) {
		const struct model_socket *socket = evidence->model->sockets[i];
		const struct figure *share = &evidence->roofs->sockets[i].bandwidth_share;

		if (!socket->job_share || !surely_reaches(share, AT_MEMORY_ROOF))
			continue;
		evidence->sockets_at_roof++;
		if (share->value > highest)
			evidence->busiest_socket = i;
		highest = fmax(highest, share->value);
	}
}

static struct evidence gather(struct model *model, const struct roofs *roofs,
			      struct findings findings)
{
	struct evidence evidence = { model, roofs, model->metrics.of, &model->arena, findings };
	struct figure core_seconds = figure_measured(model->job.core_seconds, "clock");

	find_losses(&evidence);
	find_sockets_at_roof(&evidence);
	evidence.running = figure_ratio(&evidence.of[METRIC_CPU_SECONDS], &core_seconds);
	evidence.ridge = figure_ratio(&roofs->job.compute, &roofs->job.of[ROOF_BANDWIDTH]);
	return evidence;
}

/* "12.3 GB/s is 80% of the 15.4 GB/s roof" */
static const char *against_roof(const struct evidence *evidence, enum metric metric,
				const struct figure *roof, const char *roof_name)
{
	return FORMAT(evidence->arena, "%s is %s of the %s %s", quote(evidence, metric),
		      percent(evidence, evidence->of[metric].value / roof->value),
		      quantity(roof->value, metric_table[metric].unit).text, roof_name);
}

static const char *against_memory_roof(const struct evidence *evidence)
{
	return against_roof(evidence, METRIC_DRAM_BYTES_PER_SECOND,
			    &evidence->roofs->job.of[ROOF_BANDWIDTH], "memory roof");
}

static const char *against_compute_roof(const struct evidence *evidence)
{
	return against_roof(evidence, METRIC_FLOPS_PER_SECOND, &evidence->roofs->job.compute,
			    "compute roof");
}

static struct ruling only_simulated(const struct evidence *evidence)
{
	if (!evidence->model->job.simulated)
		return (struct ruling){};
	return (struct ruling){
		VERDICT_UNKNOWN, QUALITY_UNAVAILABLE,
		"a simulated run has counts but no rates, and no native run matches it"
	};
}

static struct ruling first_finding(const struct evidence *evidence, double least_gain)
{
	const struct finding *finding = evidence->findings.items;
	double elapsed = evidence->model->job.elapsed_seconds;
	const char *where;

	if (!evidence->findings.count || !evidence->model->profile || finding->gain < least_gain ||
	    fmax(finding->seconds / elapsed, finding->gain) < LOSS_THAT_BINDS)
		return (struct ruling){};
	where = finding->place.function && finding->kind != FINDING_OVERSUBSCRIBED
			? FORMAT(evidence->arena, " in %s", finding->place.function)
			: "";
	return (struct ruling){ finding_kinds[finding->kind].verdict, QUALITY_MEASURED,
				FORMAT(evidence->arena, "it takes %s of the time%s",
				       percent(evidence, fmin(finding->seconds / elapsed, 1)),
				       where),
				finding_kinds[finding->kind].headline };
}

/* A job is several kernels, so one with a great gain says more than the mean of them all. */
static struct ruling great_finding(const struct evidence *evidence)
{
	return first_finding(evidence, LOSS_THAT_BINDS);
}

static struct ruling lesser_finding(const struct evidence *evidence)
{
	return first_finding(evidence, LOSS_WORTH_ADVICE);
}

static struct ruling memory_reaches(const struct evidence *evidence, double threshold)
{
	const struct roof_set *job = &evidence->roofs->job;

	if (surely_reaches(&job->bandwidth_share, threshold))
		return (struct ruling){ VERDICT_MEMORY, job->bandwidth_share.quality,
					against_memory_roof(evidence) };
	if (!surely_reaches(&job->read_share, threshold))
		return (struct ruling){};
	return (struct ruling){
		VERDICT_MEMORY, job->read_share.quality,
		FORMAT(evidence->arena,
		       "of its %s, the reads are %s of the %s that these cores can read",
		       quote(evidence, METRIC_DRAM_BYTES_PER_SECOND),
		       percent(evidence, job->read_share.value),
		       quantity(job->read_bandwidth.value, UNIT_BYTES_PER_SECOND).text)
	};
}

static struct ruling at_memory_roof(const struct evidence *evidence)
{
	return memory_reaches(evidence, AT_MEMORY_ROOF);
}

static struct ruling mostly_waiting(const struct evidence *evidence)
{
	const struct loss *loss = &evidence->losses[0];
	const char *share = percent(evidence, loss->share.value);
	const char *figure = percent(evidence, evidence->of[loss->metric].value);
	struct arena *arena = evidence->arena;
	const char *text;

	if (!surely_reaches(&loss->share, LOSS_THAT_BINDS) || !loss_is_borne_out(evidence, loss))
		return (struct ruling){};
	if (loss->kind == VERDICT_COMMUNICATION)
		text = FORMAT(arena, "even the busiest rank spends %s of its time in MPI", share);
	else if (loss->kind == VERDICT_SERIAL)
		text = FORMAT(
			arena,
			"%s of the time passes outside parallel regions, which idles %s of the threads' time",
			figure, share);
	else if (loss->metric == METRIC_RANK_LOAD_BALANCE)
		text = FORMAT(
			arena,
			"the mean rank has only %s of the busiest rank's work, and waits for it",
			figure);
	else
		text = FORMAT(
			arena,
			"in parallel regions, threads spend %s of their time waiting for the slowest",
			figure);
	return (struct ruling){ loss->kind, loss->share.quality, text };
}

static struct ruling some_sockets_at_roof(const struct evidence *evidence)
{
	const struct model *model = evidence->model;
	const struct model_socket *socket;
	const struct figure *share;

	if (!evidence->sockets_at_roof ||
	    (double)evidence->sockets_at_roof < SOCKETS_AT_ROOF * (double)model->socket_count)
		return (struct ruling){};
	socket = model->sockets[evidence->busiest_socket];
	share = &evidence->roofs->sockets[evidence->busiest_socket].bandwidth_share;
	/* A full socket that is full of others' traffic need not hold this job back. */
	if (socket->job_share * share->value <
	    AT_MEMORY_ROOF * socket->job_cores / MAX(socket->cores, 1))
		return (struct ruling){};
	return (struct ruling){
		VERDICT_MEMORY, share->quality,
		FORMAT(evidence->arena, "%zu of %s near the roof, socket %u of %s at %s of it%s",
		       evidence->sockets_at_roof,
		       FORMAT(evidence->arena, "%s %s",
			      quantity_of((double)model->socket_count, "socket").text,
			      evidence->sockets_at_roof == 1 ? "is" : "are"),
		       socket->id, socket->node->host, percent(evidence, share->value),
		       socket->shared ? " with other jobs' traffic" : "")
	};
}

static struct ruling at_compute_roof(const struct evidence *evidence)
{
	const struct roof_set *job = &evidence->roofs->job;
	struct figure scalar_share =
		figure_ratio(&evidence->of[METRIC_FLOPS_PER_SECOND], &job->scalar_compute);

	if (surely_reaches(&job->compute_share, AT_COMPUTE_ROOF))
		return (struct ruling){ VERDICT_COMPUTE, job->compute_share.quality,
					against_compute_roof(evidence) };
	if (!surely_reaches(&evidence->of[METRIC_SCALAR_SHARE], MOSTLY_SCALAR) ||
	    !surely_reaches(&scalar_share, AT_COMPUTE_ROOF))
		return (struct ruling){};
	return (struct ruling){ VERDICT_COMPUTE, scalar_share.quality,
				against_roof(evidence, METRIC_FLOPS_PER_SECOND,
					     &job->scalar_compute, "roof for scalar code") };
}

/*
 * Compares the shares of the two roofs, and not the intensity with the ridge, because a job that
 * moves no bytes has no intensity.
 */
static struct ruling right_of_ridge(const struct evidence *evidence)
{
	const struct roof_set *job = &evidence->roofs->job;

	if (!surely_reaches(&job->compute_share, SOME_ARITHMETIC) ||
	    !surely_below(&job->bandwidth_share, job->compute_share.value) ||
	    !surely_reaches(&evidence->running, MOSTLY_RUNNING))
		return (struct ruling){};
	return (struct ruling){ VERDICT_COMPUTE,
				MIN(job->compute_share.quality, job->bandwidth_share.quality),
				FORMAT(evidence->arena,
				       "%s, while the traffic is only %s of the memory roof",
				       against_compute_roof(evidence),
				       percent(evidence, job->bandwidth_share.value)) };
}

/* Page faults, small pages and narrow vectors keep a plain streaming loop well below the roof. */
static struct ruling streaming(const struct evidence *evidence)
{
	struct ruling ruling = memory_reaches(evidence, MUCH_TRAFFIC);

	if (ruling.text && surely_below(&evidence->roofs->job.compute_share, AT_COMPUTE_ROOF))
		ruling.text =
			FORMAT(evidence->arena, "%s, and no other limit is near", ruling.text);
	return ruling;
}

/* Says why the share does not rule this limit out, or returns NULL if it does. */
static const char *doubt(const struct evidence *evidence, const struct figure *share,
			 double threshold, enum metric metric, const char *subject)
{
	if (surely_below(share, threshold))
		return NULL;
	if (!figure_known(&evidence->of[metric]))
		return FORMAT(evidence->arena, "%s could not be counted", subject);
	if (!figure_known(share))
		return FORMAT(evidence->arena, "there is no roof to hold %s against",
			      quote(evidence, metric));
	if (share->bound == BOUND_UPPER || figure_is_vague(share))
		return FORMAT(evidence->arena, "the count of %s may be too high", subject);
	return FORMAT(evidence->arena, "only a part of the %s was counted", subject);
}

static const char *doubt_about_memory(const struct evidence *evidence)
{
	return doubt(evidence, &evidence->roofs->job.bandwidth_share, MUCH_TRAFFIC,
		     METRIC_DRAM_BYTES_PER_SECOND, "memory traffic");
}

static struct ruling undecided(const struct evidence *evidence)
{
	const char *memory = doubt_about_memory(evidence);
	const char *compute = doubt(evidence, &evidence->roofs->job.compute_share, AT_COMPUTE_ROOF,
				    METRIC_FLOPS_PER_SECOND, "FLOPs");
	struct ruling ruling = { VERDICT_UNKNOWN, QUALITY_UNAVAILABLE };

	if (memory && compute && !figure_known(&evidence->of[METRIC_DRAM_BYTES_PER_SECOND]) &&
	    !figure_known(&evidence->of[METRIC_FLOPS_PER_SECOND]))
		ruling.text = "neither memory traffic nor FLOPs could be counted";
	else if (memory)
		ruling.text = FORMAT(evidence->arena,
				     "memory may or may not be the limit, since %s", memory);
	else if (compute)
		ruling.text = FORMAT(evidence->arena, "memory is not the limit (%s), but %s",
				     against_memory_roof(evidence), compute);
	return ruling;
}

static struct ruling none_of_these(const struct evidence *evidence)
{
	const struct roof_set *job = &evidence->roofs->job;

	return (struct ruling){
		VERDICT_NONE, MIN(job->bandwidth_share.quality, job->compute_share.quality),
		FORMAT(evidence->arena,
		       "it reaches %s of the memory roof and %s of the compute roof, and %s",
		       percent(evidence, job->bandwidth_share.value),
		       percent(evidence, job->compute_share.value),
		       surely_below(&evidence->running, MOSTLY_RUNNING)
			       ? FORMAT(evidence->arena, "its threads ran for only %s of the time",
					percent(evidence, evidence->running.value))
			       : "no one kind of waiting takes much of its time")
	};
}

static const char *caveat(const struct evidence *evidence, const struct ruling *ruling)
{
	const char *weakness = ruling->quality == QUALITY_SIMULATED   ? " (from simulated counts)"
			       : ruling->quality == QUALITY_ESTIMATED ? " (estimated)"
								      : "";

	if (ruling->kind != VERDICT_COMPUTE || ruling->headline ||
	    surely_below(&evidence->roofs->job.bandwidth_share, AT_MEMORY_ROOF))
		return weakness;
	return FORMAT(evidence->arena, "%s, though memory is not ruled out", weakness);
}

const struct verdict *verdict_reach(struct model *model, const struct roofs *roofs,
				    struct findings findings)
{
	static struct ruling (*const rules[])(const struct evidence *) = {
		only_simulated, great_finding,	      at_memory_roof,
		mostly_waiting, some_sockets_at_roof, at_compute_roof,
		lesser_finding, right_of_ridge,	      streaming,
		undecided,	none_of_these,
	};
	struct verdict *verdict = NEW(&model->arena, struct verdict, 1);
	struct evidence evidence = gather(model, roofs, findings);
	struct ruling ruling = {};

	for (size_t i = 0; i < ARRAY_SIZE(rules) && !ruling.text; i++)
		ruling = rules[i](&evidence);
	verdict->kind = ruling.kind;
	verdict->quality = ruling.quality;
	verdict->headline = ruling.headline ?: verdict_headline(ruling.kind);
	verdict->sentence = FORMAT(&model->arena, "%s: %s%s.", verdict->headline, ruling.text,
				   caveat(&evidence, &ruling));
	verdict_advise(verdict, &evidence);
	return verdict;
}

struct report report_of(struct model *model, const struct roof_request *request)
{
	const struct roofs *roofs = roofs_find(model, request);
	struct findings findings = findings_make(model, roofs);

	return (struct report){ model, roofs, verdict_reach(model, roofs, findings), findings };
}
