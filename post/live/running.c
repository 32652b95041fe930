/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/live/running.h"

#include "post/analysis/job/job_timeline.h"
#include "post/analysis/load/load.h"
#include "post/analysis/verdict/roofs.h"
#include "post/dumps/spool_search.h"
#include "post/dumps/walk.h"
#include "post/live/liveness.h"
#include "post/slurm/ask.h"
#include "post/slurm/host_list.h"
#include "post/util/users.h"
#include "preload/common/support/message.h"

struct search {
	const struct running_request *request;
	struct running *running;
	struct liveness liveness;
	struct map stopped; /* the jobs that Slurm says do not run */
	struct arena *arena, scratch;
};

static uint64_t job_key(const char *cluster, const char *id, uid_t owner)
{
	return hash_text(hash_text(HASH_START + owner, cluster), id);
}

/*
 * Slurm remembers a job for some minutes after its end, which is longer than its dumps can seem
 * alive. A job that it does not list may be hidden by PrivateData, so that proves nothing.
 */
static void ask_slurm(struct search *search)
{
	static const char *const command[] = {
		"squeue",
		"--all",
		"--noheader",
		"--states=all",
		"--Format=JobID:24,UserID:12,StateCompact:4,Cluster:65",
		NULL
	};
	struct failure failure;
	AUTO_FCLOSE FILE *answer = slurm_ask(command, SLURM_QUICK_SECONDS, &failure);
	char line[256], id[24], user[12], state[4], cluster[65];

	if (!answer)
		message_note("%s; a job that was killed a moment ago may still be shown",
			     failure.text);
	while (answer && fgets(line, sizeof(line), answer))
		if (sscanf(line, "%23s %11s %3s %64s", id, user, state, cluster) == 4 &&
		    !text_equal(state, "R"))
			MAP_GET(&search->stopped,
				job_key(cluster, id, (uid_t)strtoul(user, NULL, 10)), bool,
				search->arena);
}

/* The last interval may lack what some processes have not written yet. */
static size_t current_point(const struct model *model)
{
	return model->point_count - MIN(model->point_count, 2);
}

/* With the origin of the mean, which stands in until there is an interval. */
static struct figure current(const struct figure *mean, double rate, struct arena *arena)
{
	struct figure figure = isnan(rate) ? *mean : figure_with_value(mean, rate);
	const char **texts[] = { &figure.source, &figure.reason, &figure.cause, &figure.fix };

	FOR_EACH(text, texts, ARRAY_SIZE(texts))
		if (**text)
			**text = FORMAT(arena, "%s", **text);
	return figure;
}

static void set_rates(struct running_row *row, const struct metrics *metrics,
		      const struct model_point *point, struct arena *arena)
{
	row->bytes_per_second = current(&metrics->of[METRIC_DRAM_BYTES_PER_SECOND],
					point ? point->bytes_per_second : NAN, arena);
	row->flops_per_second = current(&metrics->of[METRIC_FLOPS_PER_SECOND],
					point ? point->flops_per_second : NAN, arena);
	row->mpi_share = point ? point->mpi_share : NAN;
}

static void add_row(struct search *search, enum running_level level, const struct running_row *row)
{
	struct running_rows *rows = &search->running->at[level];

	*APPEND(search->arena, rows->items, rows->count) = *row;
}

/* The timeline has a node's FLOPs and not a socket's, so the node's are divided as the totals are.
 */
static double add_socket(struct search *search, const struct model *model,
			 const struct model_socket *socket, const struct roof_set *roofs,
			 struct running_row row)
{
	const struct figure *of = socket->metrics.of, *of_node = socket->node->metrics.of;
	double rate =
		socket->bytes_per_second ? socket->bytes_per_second[current_point(model)] : NAN;
	double flop_share =
		socket->job_cores == socket->node->job_cores
			? 1
			: figure_value(&of[METRIC_FLOPS]) / figure_value(&of_node[METRIC_FLOPS]);

	row.socket = socket->id;
	row.cores = socket->job_cores;
	row.socket_bytes_per_second =
		current(&of[METRIC_DRAM_BYTES_PER_SECOND], rate, search->arena);
	row.roof_share = figure_value(&row.socket_bytes_per_second) /
			 figure_value(&roofs->of[ROOF_BANDWIDTH]);
	if (socket->job_cores < socket->node->job_cores)
		row.bytes_per_second =
			figure_known(&row.socket_bytes_per_second)
				? figure_with_value(&row.bytes_per_second,
						    row.socket_bytes_per_second.value *
							    socket->job_share)
				: row.socket_bytes_per_second;
	row.flops_per_second = figure_with_value(
		&row.flops_per_second,
		isfinite(flop_share) ? row.flops_per_second.value * flop_share : 0);
	add_row(search, RUNNING_ON_SOCKET, &row);
	return row.roof_share;
}

/* These return the share of the roof. The sockets' roofs are those of this node. */
static double add_node(struct search *search, const struct model *model,
		       const struct model_node *node, const struct roof_set *roofs,
		       struct running_row row)
{
	bool has_socket = false;

	row.host = FORMAT(search->arena, "%s", host_short_name(node->host, &search->scratch));
	row.nodes = NAN;
	row.cores = node->job_cores;
	set_rates(&row, &node->metrics,
		  model->point_count
			  ? &timeline_of_node(model, node, &search->scratch)[current_point(model)]
			  : NULL,
		  search->arena);
	row.roof_share = NAN;
	for (size_t i = 0; i < node->socket_count; i++) {
		if (!node->sockets[i]->job_cores)
			continue;
		row.roof_share = fmax(row.roof_share,
				      add_socket(search, model, node->sockets[i], &roofs[i], row));
		has_socket = true;
	}
	if (!has_socket)
		add_row(search, RUNNING_ON_SOCKET, &row);
	add_row(search, RUNNING_ON_NODE, &row);
	return row.roof_share;
}

static const char *kept(struct search *search, const char *text)
{
	return text[0] ? FORMAT(search->arena, "%s", text) : NULL;
}

static void add_job(struct search *search, struct model *model)
{
	const struct dump_job *job = &model->job.identity;
	const struct roof_set *roofs =
		roofs_find(model, &(struct roof_request){ .whole_sockets = true })->sockets;
	struct running_row row = {
		.job = job->array_job[0]
			       ? FORMAT(search->arena, "%s_%s", job->array_job, job->array_task)
			       : kept(search, job->id),
		.id = kept(search, job->id),
		.cluster = kept(search, job->cluster),
		.user = user_name(model->job.owner),
		.partition = kept(search, job->partition),
		.program = kept(search, model->job.program),
		.socket = NAN,
		.nodes = model->job.nodes,
		.seconds = model->job.elapsed_seconds,
		.socket_bytes_per_second = figure_missing(
			"no_topology", "The dump does not say which sockets the job has.",
			"Run 'dramtally check' on the node."),
		.roof_share = NAN,
	};

	FOR_EACH(node, model->nodes, model->node_count) {
		row.roof_share = fmax(row.roof_share, add_node(search, model, *node, roofs, row));
		row.cores += (*node)->job_cores;
		roofs += (*node)->socket_count;
	}
	set_rates(&row, &model->metrics,
		  model->point_count ? &model->points[current_point(model)] : NULL, search->arena);
	add_row(search, RUNNING_JOB, &row);
}

/* Steps that have ended are left out, so that the job shows the cores and the program of now. */
static void visit_job(struct walk *walk, const struct found_job *job)
{
	const struct load_options options = { .follow_no_links = true,
					      .native_only = true,
					      .totals_only = true };
	struct search *search = walk->context;
	struct job_files live = { job->files.directory };
	AUTO_MODEL struct model *model = NULL;
	struct failure failure;

	arena_reset(&search->scratch);
	FOR_EACH(file, job->files.files, job->files.file_count)
		if (liveness_of_dump(&search->liveness, file))
			job_files_add(&live, file, &search->scratch);
	if (live.file_count && model_load_files(&live, &options, &model, &failure) == 0 &&
	    !map_find(&search->stopped,
		      job_key(model->job.identity.cluster, model->job.identity.id, job->owner)))
		add_job(search, model);
}

static bool enter_shelf(struct walk *walk, const char *path, uint64_t modified_ns)
{
	const struct search *search = walk->context;

	return !map_find(search->request->settled_shelves, shelf_key(path, modified_ns));
}

static int compare_places(const void *left, const void *right)
{
	const struct running_row *a = left, *b = right;

	return strverscmp(a->host ?: "", b->host ?: "")
		       ?: ORDER(fmax(a->socket, -1), fmax(b->socket, -1));
}

static int greater_first(double a, double b)
{
	return ORDER(fmax(b, -1), fmax(a, -1));
}

static int compare_loads(const void *left, const void *right)
{
	const struct running_row *a = left, *b = right;

	return greater_first(a->roof_share, b->roof_share) ?:
	       greater_first(figure_value(&a->socket_bytes_per_second), figure_value(&b->socket_bytes_per_second)) ?:
	       ORDER(!!isnan(a->socket), !!isnan(b->socket)) ?: (isnan(a->socket) ? 0 : compare_places(a, b)) ?:
	       greater_first(figure_value(&a->bytes_per_second), figure_value(&b->bytes_per_second)) ?:
	       compare_places(a, b) ?: strverscmp(a->job ?: "", b->job ?: "");
}

/*
 * Each job on a socket has read the whole of its traffic, at moments of its own. They are all given
 * the highest reading, so that the socket has one figure and its jobs stay together.
 */
static void agree_on_sockets(struct running_rows *rows)
{
	SORT(rows->items, rows->count, compare_places);
	for (size_t first = 0, end; first < rows->count; first = end) {
		struct running_row *items = rows->items, busiest = items[first];

		for (end = first; end < rows->count && !compare_places(&items[first], &items[end]);
		     end++)
			if (greater_first(figure_value(&items[end].socket_bytes_per_second),
					  figure_value(&busiest.socket_bytes_per_second)) < 0)
				busiest = items[end];
		FOR_EACH(row, items + first, end - first) {
			row->socket_bytes_per_second = busiest.socket_bytes_per_second;
			row->roof_share = busiest.roof_share;
		}
	}
}

int running_find(struct running *running, const struct running_request *request,
		 struct arena *arena)
{
	struct search search = { request, running, .arena = arena };
	struct walk walk = { visit_job, enter_shelf, .context = &search,
			     .is_spool = spool_has_its_mode(request->root),
			     .expects_refusals = request->only_own };
	int err;

	*running = (struct running){};
	if (request->ask_slurm)
		ask_slurm(&search);
	liveness_begin(&search.liveness, request->root);
	err = walk_jobs(&walk, request->root);
	liveness_end(&search.liveness);
	arena_free(&search.scratch);
	agree_on_sockets(&running->at[RUNNING_ON_SOCKET]);
	FOR_EACH(rows, running->at, RUNNING_LEVEL_COUNT)
		SORT(rows->items, rows->count, compare_loads);
	return err;
}
