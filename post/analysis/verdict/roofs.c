/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/verdict/roofs.h"

#include <errno.h>

#include "post/calibrate/store.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

/* Turbo and caches explain a little; a job further above its roof shows that the roof is wrong. */
#define IMPLAUSIBLE_SHARE 1.15

#define HOW_TO_GET_ROOFS                                                                         \
	"Run 'dramtally calibrate' once on an idle node of this kind, or give --roof-bandwidth " \
	"and --roof-flops."

struct search {
	struct model *model;
	const struct roof_request *request;
	struct store store;
	const struct stored *used; /* the first, or else the first that was busy */
	bool used_several;
};

static struct roof_set set_of(struct figure figure, uint32_t cores)
{
	struct roof_set set = { .cores = cores, .read_bandwidth = figure };

	FOR_EACH(roof, set.of, ROOF_COUNT)
		*roof = figure;
	return set;
}

static struct roof_set no_roofs(const char *cause, const char *fix, uint32_t cores)
{
	return set_of(figure_missing("no_roofs", cause, fix), cores);
}

static struct roof_set scale(const struct calibration *calibration, uint32_t cores)
{
	struct calibration_point point = calibration_at(calibration, cores);
	struct figure origin = figure_measured(0, "calibration");
	struct roof_set set;

	if (calibration->busy) {
		origin.quality = QUALITY_ESTIMATED;
		origin.source = "calibration of a busy node";
		origin.reason = "busy_calibration";
		origin.cause = "The roofs were measured while others used the node.";
		origin.fix = "Run 'dramtally calibrate' again when the node is idle.";
	}
	set = set_of(origin, cores);
	set.read_bandwidth.value = point.streams[STREAM_LOAD];
	set.of[ROOF_BANDWIDTH].value = calibration_bandwidth(&point);
	set.of[ROOF_DOUBLE_VECTOR].value = point.peaks[PEAK_DOUBLE_VECTOR];
	set.of[ROOF_DOUBLE_SCALAR].value = point.peaks[PEAK_DOUBLE_SCALAR];
	set.of[ROOF_SINGLE_VECTOR].value = point.peaks[PEAK_SINGLE_VECTOR];
	set.of[ROOF_SINGLE_SCALAR].value = point.peaks[PEAK_SINGLE_SCALAR];
	for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
		set.of[ROOF_L1 + level] =
			point.caches[level] > 0
				? figure_with_value(&origin, point.caches[level])
				: figure_missing("no_roofs",
						 "The calibration lacks the caches' roofs.",
						 "Run 'dramtally calibrate' again.");
	return set;
}

/* The roofs of so many cores of one of the node's sockets. */
static struct roof_set look_up(struct search *search, const struct model_node *node, uint32_t cores)
{
	struct arena *arena = &search->model->arena;
	const struct stored *stored;
	struct node_kind kind;

	/* No calibration can be matched to such a node, so making one would not help. */
	if (!node->plan || !cores)
		return no_roofs(
			FORMAT(arena, "The dump does not say what cores %s has.", node->host),
			"Give --roof-bandwidth and --roof-flops.", cores);
	kind = node_kind_of(node->plan);
	cores = MAX(MIN(cores, kind.cores), 1);
	stored = store_pick(&search->store, &kind, node->host, cores);
	if (!stored)
		return no_roofs(FORMAT(arena, "No node like %s (%s) has been calibrated.",
				       node->host,
				       kind.processor[0] ? kind.processor : "unknown processor"),
				HOW_TO_GET_ROOFS, cores);
	if (calibration_cores(&stored->calibration) < cores)
		return no_roofs(
			FORMAT(arena, "The calibration for %s had only %s, and this takes %u.",
			       node->host,
			       quantity_of(calibration_cores(&stored->calibration), "core").text,
			       cores),
			HOW_TO_GET_ROOFS, cores);
	search->used_several |= search->used && search->used != stored;
	if (!search->used || stored->calibration.busy > search->used->calibration.busy)
		search->used = stored;
	return scale(&stored->calibration, cores);
}

static void add(struct roof_set *sum, const struct roof_set *part)
{
	for (int i = 0; i < ROOF_COUNT; i++)
		sum->of[i] = figure_sum(&sum->of[i], &part->of[i]);
	sum->read_bandwidth = figure_sum(&sum->read_bandwidth, &part->read_bandwidth);
	sum->cores += part->cores;
}

/*
 * Replaces the roofs that the user gave by flag. The flags are for a whole node, and "part" is this
 * set's share of it, or 0 if that is unknown.
 */
static void apply_flags(struct roof_set *set, const struct roof_request *request, double part)
{
	struct figure replaced = figure_missing("no_roofs", "The flags do not give this roof.",
						"Run 'dramtally calibrate', and leave them out.");

	if (request->gigabytes_per_second) {
		set->read_bandwidth = set->of[ROOF_BANDWIDTH] = replaced;
		if (part)
			set->of[ROOF_BANDWIDTH] = figure_measured(
				request->gigabytes_per_second * 1e9 * part, "--roof-bandwidth");
	}
	if (request->gigaflops_per_second) {
		for (int i = ROOF_DOUBLE_VECTOR; i < ROOF_COUNT; i++)
			set->of[i] = replaced;
		if (part)
			set->of[ROOF_DOUBLE_VECTOR] = figure_measured(
				request->gigaflops_per_second * 1e9 * part, "--roof-flops");
	}
}

/* The roof for a mix of precisions: the harmonic mean of the two, weighted by their FLOPs. */
static struct figure mix(const struct figure *doubles, const struct figure *singles,
			 const struct figure *single_share)
{
	if (!figure_known(single_share) || !figure_known(singles))
		return *doubles;
	return figure_with_value(doubles, 1 / ((1 - single_share->value) / doubles->value +
					       single_share->value / singles->value));
}

static void hold_against(struct roof_set *set, const struct metrics *metrics,
			 const struct model *model)
{
	const struct figure *singles = &model->metrics.of[METRIC_SINGLE_SHARE];
	const struct figure *rate = &metrics->of[METRIC_DRAM_BYTES_PER_SECOND];
	struct figure reads =
		figure_ratio(&metrics->of[METRIC_DRAM_READ_BYTES], &metrics->of[METRIC_DRAM_BYTES]);
	struct figure read_rate =
		figure_known(&reads) ? figure_with_value(rate, rate->value * reads.value) : reads;

	set->compute = mix(&set->of[ROOF_DOUBLE_VECTOR], &set->of[ROOF_SINGLE_VECTOR], singles);
	set->scalar_compute =
		mix(&set->of[ROOF_DOUBLE_SCALAR], &set->of[ROOF_SINGLE_SCALAR], singles);
	set->bandwidth_share = figure_ratio(rate, &set->of[ROOF_BANDWIDTH]);
	set->read_share = figure_ratio(&read_rate, &set->read_bandwidth);
	set->compute_share = figure_ratio(&metrics->of[METRIC_FLOPS_PER_SECOND], &set->compute);
}

static struct roof_set roofs_of_node(struct search *search, const struct model_node *node)
{
	struct roof_set sum = look_up(search, node, 0);

	FOR_EACH(socket, node->sockets, node->socket_count) {
		struct roof_set part;

		if (!(*socket)->job_cores)
			continue;
		part = look_up(search, node, (*socket)->job_cores);
		if (sum.cores)
			add(&sum, &part);
		else
			sum = part;
	}
	sum.cores = sum.cores ? sum.cores : node->job_cores;
	apply_flags(&sum, search->request, 1);
	hold_against(&sum, &node->metrics, search->model);
	return sum;
}

static struct roof_set roofs_of_socket(struct search *search, const struct model_socket *socket)
{
	bool is_whole = socket->shared || !socket->job_cores || search->request->whole_sockets;
	uint32_t cores = is_whole ? socket->cores : socket->job_cores;
	struct roof_set set = look_up(search, socket->node, cores);
	bool is_jobs = cores && cores == socket->job_cores && socket->node->job_cores;

	apply_flags(&set, search->request, is_jobs ? (double)cores / socket->node->job_cores : 0);
	hold_against(&set, &socket->metrics, search->model);
	return set;
}

static void load_store(struct search *search)
{
	struct arena *arena = &search->model->arena;
	const char *chosen = search->request->path;
	const char *paths[] = { chosen ? chosen : store_user_directory(arena),
				chosen ? NULL : store_site_directory(arena) };

	FOR_EACH(path, paths, ARRAY_SIZE(paths)) {
		int err = *path ? store_load(&search->store, *path, arena) : 0;

		if (err < 0 && err != -ENOENT && err != -ENOTDIR)
			model_warn(
				search->model, "bad_calibration",
				"The calibrations in %s cannot be read: %s. Check its permissions.",
				*path, strerror(-err));
	}
	FOR_EACH(warning, search->store.warnings, search->store.warning_count)
		model_warn(search->model, "bad_calibration",
			   "Passed over %s. Delete it, or run 'dramtally calibrate' again.",
			   *warning);
}

static const char *describe_origin(const struct search *search, const struct roof_set *job)
{
	struct arena *arena = &search->model->arena;
	const struct roof_request *request = search->request;
	const struct figure *memory = &job->of[ROOF_BANDWIDTH];
	const struct figure *missing = figure_known(memory) ? &job->compute : memory;
	bool any_flag = request->gigabytes_per_second || request->gigaflops_per_second;
	const struct calibration *used;

	if (!figure_known(missing))
		return FORMAT(arena, "%s%s %s", any_flag ? "One roof was given by flag. " : "",
			      missing->cause, missing->fix);
	if (!search->used || (request->gigabytes_per_second && request->gigaflops_per_second))
		return "The roofs were given by flag.";
	used = &search->used->calibration;
	return FORMAT(arena, "The roofs are for %s, from calibrating %s%s on %.10s%s%s.",
		      quantity_of(job->cores, "core").text, used->host,
		      used->busy ? ", while it was busy," : "", used->date,
		      search->used_several ? ", and others" : "",
		      any_flag ? "; one was given by flag" : "");
}

static void warn_if_exceeded(struct model *model, const struct figure *share, const char *roof)
{
	if (!figure_known(share) || share->bound == BOUND_UPPER ||
	    share->value <= IMPLAUSIBLE_SHARE)
		return;
	model_warn(
		model, "above_roof", "The job reached %s of its %s roof, so %s.",
		quantity(share->value, UNIT_SHARE).text, roof,
		share->quality == QUALITY_SIMULATED
			? "the roof is too low or the simulated cache too small. Calibrate an idle node, or try 'simulate --cache'"
			: "the roof is too low. Run 'dramtally calibrate' on an idle node");
}

const struct roofs *roofs_find(struct model *model, const struct roof_request *request)
{
	struct roofs *roofs = NEW(&model->arena, struct roofs, 1);
	struct search search = { model, request };

	load_store(&search);
	roofs->job = no_roofs("The dumps name no node.", HOW_TO_GET_ROOFS, 0);
	roofs->nodes = NEW(&model->arena, struct roof_set, model->node_count + 1);
	for (size_t i = 0; i < model->node_count; i++) {
		roofs->nodes[i] = roofs_of_node(&search, model->nodes[i]);
		if (i)
			add(&roofs->job, &roofs->nodes[i]);
		else
			roofs->job = roofs->nodes[i];
	}
	hold_against(&roofs->job, &model->metrics, model);
	roofs->origin = describe_origin(&search, &roofs->job);

	roofs->sockets = NEW(&model->arena, struct roof_set, model->socket_count + 1);
	for (size_t i = 0; i < model->socket_count; i++)
		roofs->sockets[i] = roofs_of_socket(&search, model->sockets[i]);
	warn_if_exceeded(model, &roofs->job.bandwidth_share, "memory");
	warn_if_exceeded(model, &roofs->job.compute_share, "compute");
	return roofs;
}
