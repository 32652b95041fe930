/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/feeds/archive_job.h"

#include <ctype.h>

#include "post/analysis/job/job_timeline.h"
#include "post/output/json.h"
#include "post/slurm/host_list.h"
#include "preload/common/settings/words.h"
#include "preload/common/support/alloc.h"

#define GIGA 1e9
#define SAMPLES_MAX 2048
/* All that we give: cpu_user, cpu_load, mem_used, flops_any and mem_bw. */
#define REQUIRED_STATISTICS 5

/* A mean over nodes or over time, with the extremes. A zeroed struct is empty. */
struct statistics {
	double sum, count, min, max;
};

struct description {
	const struct archive_job *job;
	double timestep;
	size_t sample_count;
	struct arena arena;
};

/* A metric in one scope. */
struct metric_data {
	json_t *series;
	struct statistics overall;
};

bool archive_is_number(const char *id)
{
	return id && id[0] && !id[strspn(id, DIGITS)] && strlen(id) < strlen("9223372036854775807");
}

json_t *archive_unit(const char *base)
{
	return must_have(json_pack("{ss ss*}", "base", base, "prefix", base[0] ? "G" : NULL));
}

static void add_range(struct statistics *statistics, double mean, double min, double max)
{
	if (!isfinite(mean))
		return;
	statistics->min = statistics->count ? fmin(statistics->min, min) : min;
	statistics->max = fmax(statistics->max, max);
	statistics->sum += mean;
	statistics->count++;
}

static void add_value(struct statistics *statistics, double value)
{
	add_range(statistics, value, value, value);
}

/* With no unit for NULL. The result is NULL if there is no value. */
static json_t *json_of_statistics(const struct statistics *statistics, const char *unit)
{
	if (!statistics->count)
		return NULL;
	return must_have(json_pack("{so* sf sf sf}", "unit", unit ? archive_unit(unit) : NULL,
				   "avg", statistics->sum / statistics->count, "min",
				   statistics->min, "max", statistics->max));
}

/* The archive's samples are whole seconds apart, and begin with the job. Ours are neither. */
static double *resample(struct description *text, const double *rates, size_t stride)
{
	const struct model *model = text->job->model;
	double *samples = NEW(&text->arena, double, text->sample_count);
	double *seconds = NEW(&text->arena, double, text->sample_count);

	for (size_t i = 0; i < model->point_count; i++) {
		double rate = *(const double *)((const char *)rates + i * stride);
		double begin = (model->job.begin_time - text->job->start +
				model->points[i].begin_seconds) /
			       text->timestep;
		double end = fmin(begin + model->points[i].seconds / text->timestep,
				  (double)text->sample_count);

		for (size_t sample = (size_t)fmin(fmax(begin, 0), SAMPLES_MAX);
		     (double)sample < end && rate >= 0; sample++) {
			double part = fmin(end, (double)sample + 1) - fmax(begin, (double)sample);

			samples[sample] += rate * part;
			seconds[sample] += part;
		}
	}
	for (size_t i = 0; i < text->sample_count; i++)
		samples[i] = seconds[i] > 0 ? samples[i] / seconds[i] : NAN;
	return samples;
}

/* A sample in which nothing was counted is null. The id is NULL for a node. */
static void add_series(struct description *text, struct metric_data *metric, const char *host,
		       const char *id, const double *samples, double factor)
{
	struct statistics own = {};
	json_t *data = must_have(json_array());

	FOR_EACH(sample, samples, text->sample_count) {
		add_value(&own, *sample * factor);
		json_array_append_new(data, json_of_number(*sample * factor));
	}
	add_range(&metric->overall, own.sum / own.count, own.min, own.max);
	if (own.count)
		json_array_append_new(metric->series,
				      json_pack("{so ss* so sO}", "hostname",
						json_of_text(host_short_name(host, &text->arena)),
						"id", id, "statistics",
						json_of_statistics(&own, NULL), "data", data));
	json_decref(data);
}

/* Takes the series. NULL if there are none. */
static json_t *json_of_metric(const struct description *text, struct metric_data *metric,
			      const char *unit)
{
	json_t *json = !metric->overall.count
			       ? NULL
			       : json_pack("{so sI sO}", "unit", archive_unit(unit), "timestep",
					   (json_int_t)text->timestep, "series", metric->series);

	json_decref(metric->series);
	return json;
}

/* The archive counts a FLOP in double precision as two. Some processors do not tell them apart. */
static double flops_any_factor(const struct model *model)
{
	return 1 + fmax(figure_value(&model->metrics.of[METRIC_DOUBLE_SHARE]), 0);
}

/* Returns data.json, and adds its two metrics to the job's statistics. */
static json_t *describe_series(struct description *text, json_t *statistics)
{
	const struct model *model = text->job->model;
	struct metric_data bytes = { json_array() }, flops = { json_array() },
			   sockets = { json_array() };

	FOR_EACH(node, model->nodes, model->node_count) {
		const struct model_point *points = timeline_of_node(model, *node, &text->arena);
		const char *host = (*node)->host;

		add_series(text, &bytes, host, NULL,
			   resample(text, &points->bytes_per_second, sizeof(*points)), 1 / GIGA);
		add_series(text, &flops, host, NULL,
			   resample(text, &points->flops_per_second, sizeof(*points)),
			   flops_any_factor(model) / GIGA);
		for (size_t i = 0; i < (*node)->socket_count; i++) {
			const struct model_socket *socket = (*node)->sockets[i];

			if (socket->bytes_per_second)
				add_series(text, &sockets, host, FORMAT(&text->arena, "%zu", i),
					   resample(text, socket->bytes_per_second, sizeof(double)),
					   socket->job_share / GIGA);
		}
		arena_reset(&text->arena);
	}
	json_object_set_new(statistics, "mem_bw", json_of_statistics(&bytes.overall, "B/s"));
	json_object_set_new(statistics, "flops_any", json_of_statistics(&flops.overall, "F/s"));
	return must_have(json_pack("{s{so* so*} s{so*}}", "mem_bw", "node",
				   json_of_metric(text, &bytes, "B/s"), "socket",
				   json_of_metric(text, &sockets, "B/s"), "flops_any", "node",
				   json_of_metric(text, &flops, "F/s")));
}

/* Of these three, the dumps have one figure for each node, and no series. */
static json_t *describe_nodes(const struct model *model)
{
	struct statistics load = {}, use = {}, memory = {};

	FOR_EACH(node, model->nodes, model->node_count) {
		const struct figure *of = (*node)->metrics.of;
		double busy = figure_value(&of[METRIC_CPU_SECONDS]) / (*node)->elapsed_seconds;

		add_value(&load, busy);
		add_value(&use, 100 * busy / fmax((*node)->job_cores, busy));
		add_value(&memory, figure_value(&of[METRIC_PEAK_MEMORY_BYTES]) / GIGA);
	}
	return must_have(json_pack("{so* so* so*}", "cpu_load", json_of_statistics(&load, ""),
				   "cpu_user", json_of_statistics(&use, ""), "mem_used",
				   json_of_statistics(&memory, "B")));
}

static json_t *describe_state(const struct job_row *row, struct arena *arena)
{
	char *state = FORMAT(arena, "%s", row->granted.slurm_state ?: row->state ?: "");

	for (char *letter = state; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return json_string(
		word_is_among(
			state,
			"boot_fail cancelled completed deadline node_fail out_of_memory preempted timeout")
			? state
			: "failed");
}

static const char *describe_sharing(const struct archive_job *job)
{
	if (job_row_is_joined(&job->row) && job->row.granted.allocated_cpus >= job->row.host_cpus)
		return "none";
	FOR_EACH(node, job->model->nodes, job->model->node_count)
		if ((*node)->job_cores < (*node)->cores)
			return "multi_user";
	return "none";
}

static void set_count(json_t *meta, const char *key, double value)
{
	if (value >= 1 && is_whole_number(floor(value)))
		json_object_set_new(meta, key, json_integer((json_int_t)value));
}

static void set_text(json_t *object, const char *key, const char *text)
{
	if (text)
		json_object_set_new(object, key, json_of_text(text));
}

/* The importer refuses a field that it does not know, so what is ours goes into metaData. */
static json_t *describe_extras(const struct job_row *row)
{
	json_t *extras = must_have(json_object());

	set_text(extras, "jobName", row->name);
	set_text(extras, "dramtallyProgram", row->program);
	set_text(extras, "dramtallyVerdict", row->verdict);
	set_text(extras, "dramtallyFinding", row->finding);
	set_text(extras, "dramtallyBytesQuality", quality_name(row->dram_bytes.quality));
	set_text(extras, "dramtallyFlopsQuality", quality_name(row->flops.quality));
	return extras;
}

static json_t *describe_job(const struct archive_job *job, struct arena *arena)
{
	const struct job_row *row = &job->row;
	json_t *meta =
		must_have(json_pack("{sI}", "jobId", (json_int_t)strtoll(row->id, NULL, 10)));
	json_t *resources = must_have(json_array());

	set_text(meta, "user", row->user ?: "");
	set_text(meta, "project", row->account ?: "");
	set_text(meta, "cluster", job->cluster);
	set_text(meta, "subCluster", job->subcluster);
	set_text(meta, "partition", row->partition);
	set_text(meta, "shared", describe_sharing(job));
	json_object_set_new(meta, "jobState", describe_state(row, arena));
	set_count(meta, "arrayJobId",
		  archive_is_number(row->array_job) ? strtod(row->array_job, NULL) : NAN);
	set_count(meta, "numNodes", (double)job->model->node_count);
	set_count(meta, "numHwthreads", row->granted.allocated_cpus);
	set_count(meta, "numAcc", row->granted.allocated_gpus);
	set_count(meta, "submitTime", row->granted.submit_time);
	set_count(meta, "startTime", job->start);
	set_count(meta, "duration", ceil(job->end - job->start));
	set_count(meta, "walltime", row->granted.time_limit_seconds);
	FOR_EACH(node, job->model->nodes, job->model->node_count)
		json_array_append_new(
			resources, json_pack("{so}", "hostname",
					     json_of_text(host_short_name((*node)->host, arena))));
	json_object_set_new(meta, "resources", resources);
	json_object_set_new(meta, "metaData", describe_extras(row));
	return meta;
}

bool archive_job_describe(const struct archive_job *job, json_t **meta, json_t **data)
{
	const struct model *model = job->model;
	double duration = job->end - job->start;
	struct description text = { job, ceil(fmax(model->point_count ? model->points->seconds : 1,
						   duration / SAMPLES_MAX)) };
	json_t *statistics = describe_nodes(model);

	text.sample_count = (size_t)fmin(ceil(duration / text.timestep), SAMPLES_MAX);
	*data = describe_series(&text, statistics);
	*meta = describe_job(job, &text.arena);
	json_object_set_new(*meta, "statistics", statistics);
	arena_free(&text.arena);
	if (json_object_size(statistics) == REQUIRED_STATISTICS)
		return true;
	json_decref(*data);
	json_decref(*meta);
	return false;
}
