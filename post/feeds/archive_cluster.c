/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/feeds/archive_cluster.h"

#include <errno.h>

#include "post/analysis/verdict/roofs.h"
#include "post/feeds/archive_job.h"
#include "post/output/json.h"
#include "post/slurm/host_list.h"
#include "preload/common/base/cpulist.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/words.h"

#define TIMESTEP_SECONDS 60

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* Users write their dumps, and a comma or a bracket in a name would break the list of nodes. */
static const char *listed_name(struct archive_cluster *cluster, const char *host)
{
	char *name = FORMAT(&cluster->arena, "%s", host_short_name(host, &cluster->arena));

	word_make_safe(name, ".");
	return name;
}

static json_t **place_of(struct archive_cluster *cluster, const char *name)
{
	return MAP_GET(&cluster->subclusters, hash_text(HASH_START, name), json_t *,
		       &cluster->arena);
}

/* A list that is "*" stands for all nodes. */
static json_t *subcluster_of(struct archive_cluster *cluster, const char *host)
{
	return *place_of(cluster, listed_name(cluster, host)) ?: *place_of(cluster, "*");
}

const char *archive_cluster_find(struct archive_cluster *cluster, const char *host)
{
	return text_at(subcluster_of(cluster, host), "name");
}

int archive_cluster_open(struct archive_cluster *cluster, const char *name, const char *path,
			 struct failure *failure)
{
	json_error_t error = {};
	json_t *subclusters;

	if (access(path, F_OK) == 0)
		cluster->json = json_load_file(path, 0, &error);
	else
		cluster->json =
			json_pack("{ss s[] s[]}", "name", name, "metricConfig", "subClusters");
	subclusters = json_object_get(cluster->json, "subClusters");
	if (!json_is_array(subclusters))
		return failure_set(failure, -EINVAL,
				   "%s: %s; mend it, or remove it to get a new one", path,
				   error.text[0] ? error.text : "it has no subClusters");
	for (size_t i = 0; i < json_array_size(subclusters); i++) {
		json_t *subcluster = json_array_get(subclusters, i);
		const char **hosts = NULL;
		size_t count = host_list_expand(text_at(subcluster, "nodes") ?: "", &hosts,
						&cluster->arena);

		FOR_EACH(host, hosts, count)
			*place_of(cluster, *host) = subcluster;
	}
	return 0;
}

void archive_cluster_close(struct archive_cluster *cluster)
{
	json_decref(cluster->json);
	arena_free(&cluster->arena);
}

/* Of the whole node, in giga; NAN without a calibration. */
static double roof_of_node(const struct model *model, const struct roofs *roofs,
			   const struct model_node *node, enum roof roof)
{
	double sum = 0;

	for (size_t i = 0; i < model->socket_count; i++)
		if (model->sockets[i]->node == node)
			sum += figure_value(&roofs->sockets[i].of[roof]) / 1e9;
	return sum ?: NAN;
}

static json_t *describe_roof(double value, const char *unit)
{
	return json_pack("{so so*}", "unit", archive_unit(unit), "value",
			 isfinite(value) ? json_real(value) : NULL);
}

/* Memory controllers are read for each socket, so each is one memory domain here. */
static json_t *describe_topology(const struct plan *plan)
{
	json_t *node = json_array(), *sockets = json_array();

	FOR_EACH(socket, plan->sockets, plan->socket_count) {
		json_t *numbers = json_array();
		struct cpulist cpus = {};

		cpulist_parse(&cpus, socket->cpus);
		for (int cpu = -1; (cpu = cpulist_next(&cpus, cpu)) >= 0;)
			json_array_append_new(numbers, json_integer(cpu));
		json_array_extend(node, numbers);
		json_array_append_new(sockets, numbers);
	}
	return json_pack("{so sO so}", "node", node, "socket", sockets, "memoryDomain", sockets);
}

/* The thresholds colour ClusterCockpit's plots. They are a start, for the site to edit. */
static json_t *describe_metric(const char *name, const char *unit, const char *scope, double peak)
{
	return json_pack("{ss so ss si ss sf sf sf sf}", "name", name, "unit", archive_unit(unit),
			 "scope", scope, "timestep", TIMESTEP_SECONDS, "aggregation", "sum", "peak",
			 peak, "normal", peak / 4, "caution", peak / 20, "alert", peak / 100);
}

static json_t *describe_subcluster(struct archive_cluster *cluster, struct model *model,
				   const struct model_node *node, const char *name)
{
	const struct roofs *roofs =
		roofs_find(model, &(struct roof_request){ .whole_sockets = true });
	const struct plan *plan = node->plan ?: &(struct plan){};
	double bandwidth = roof_of_node(model, roofs, node, ROOF_BANDWIDTH);
	double vector = roof_of_node(model, roofs, node, ROOF_SINGLE_VECTOR);
	json_t *metrics = json_object_get(cluster->json, "metricConfig"),
	       *topology = describe_topology(plan);
	int cpus = (int)json_array_size(json_object_get(topology, "node"));
	const struct figure *of = node->metrics.of;

	if (!json_array_size(metrics)) {
		json_array_append_new(
			metrics,
			describe_metric(
				"mem_bw", "B/s", "socket",
				fmax(fmax(bandwidth,
					  figure_value(&of[METRIC_PEAK_DRAM_BYTES_PER_SECOND]) /
						  1e9),
				     1)));
		json_array_append_new(
			metrics,
			describe_metric(
				"flops_any", "F/s", "node",
				fmax(fmax(vector,
					  2 * figure_value(&of[METRIC_FLOPS_PER_SECOND]) / 1e9),
				     1)));
	}
	/* clang-format off */
	return must_have(json_pack("{ss ss so si si si so so so so}",
		"name", name,
		"nodes", "",
		"processorType", json_of_text(node->processor),
		"socketsPerNode", (int)plan->socket_count,
		"coresPerSocket", (int)(node->cores / MAX(plan->socket_count, 1)),
		"threadsPerCore", cpus / (int)MAX(node->cores, 1),
		"flopRateScalar", describe_roof(roof_of_node(model, roofs, node, ROOF_SINGLE_SCALAR), "F/s"),
		"flopRateSimd", describe_roof(vector, "F/s"),
		"memoryBandwidth", describe_roof(bandwidth, "B/s"),
		"topology", topology));
	/* clang-format on */
}

/* Nodes are of one kind if they have the same processor, and as many cores. */
static json_t *subcluster_for(struct archive_cluster *cluster, struct model *model,
			      const struct model_node *node)
{
	json_t *subclusters = json_object_get(cluster->json, "subClusters"), *subcluster;
	char *name = FORMAT(&cluster->arena, "%s-%uc",
			    node->processor[0] ? node->processor : "node", node->cores);

	word_make_safe(name, "");
	for (size_t i = 0; (subcluster = json_array_get(subclusters, i)); i++)
		if (text_equal(text_at(subcluster, "name") ?: "", name))
			return subcluster;
	subcluster = describe_subcluster(cluster, model, node, name);
	json_array_append_new(subclusters, subcluster);
	return subcluster;
}

bool archive_cluster_add_nodes(struct archive_cluster *cluster, struct model *model)
{
	bool has_changed = false;

	FOR_EACH(node, model->nodes, model->node_count) {
		const char *name, *others;
		json_t *subcluster;

		if (subcluster_of(cluster, (*node)->host))
			continue;
		name = listed_name(cluster, (*node)->host);
		subcluster = *place_of(cluster, name) = subcluster_for(cluster, model, *node);
		others = text_at(subcluster, "nodes") ?: "";
		json_object_set_new(subcluster, "nodes",
				    json_sprintf("%s%s%s", others, others[0] ? "," : "", name));
		has_changed = true;
	}
	return has_changed;
}
