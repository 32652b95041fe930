/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A pool of workers reads and analyses the hosts. Each takes the next host from a shared counter,
 * and allocates from an arena of its own. The results are collected in the order of the hosts, so
 * the model does not depend on the number of threads.
 */

#include "post/analysis/load/gather.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "post/analysis/common/job_state.h"
#include "post/analysis/common/warnings.h"
#include "post/analysis/node/host.h"
#include "post/dumps/namesakes.h"
#include "post/util/dates.h"
#include "post/util/feedback.h"
#include "preload/common/base/text.h"

#define READING_TRIES 2
#define WORKERS_MAX 16
/* Another thread is started only for this many bytes of dumps. */
#define WORKER_BYTES_MIN ((uint64_t)4 << 20)

/* One host's dumps, and what came of them. */
struct host_task {
	const struct dump_label **labels;
	size_t label_count;
	struct host *host; /* NULL if it has nothing of the run */
	struct warnings warnings;
	struct sightings sightings;
	bool has_other_kind;
	int error;
	const char *error_text;
};

struct worker_pool {
	const struct catalogue *catalogue;
	bool simulated;
	const struct load_options *options;
	struct span period; /* in which the processes that are wanted began */
	struct host_task *tasks;
	size_t task_count;
	atomic_size_t next;
	atomic_bool failed;
	struct progress progress;
};

struct worker {
	struct worker_pool *pool;
	struct arena *arena;
	struct profile_sums entries;
	pthread_t thread;
	bool started;
};

struct filter {
	const struct worker_pool *pool;
	struct host_task *task;
	struct arena *arena;
	size_t foreign_records;
};

static bool is_wanted(const struct dump_process *process, void *context)
{
	struct filter *filter = context;

	if (!text_equal(process->job.id, filter->pool->catalogue->job) ||
	    !text_equal(process->host, filter->task->labels[0]->host)) {
		filter->foreign_records++;
		return false;
	}
	if (sighting_time(process) < filter->pool->period.begin ||
	    sighting_time(process) > filter->pool->period.end)
		return false;
	sightings_add(&filter->task->sightings, process, filter->arena);
	filter->task->has_other_kind |= process->simulated != filter->pool->simulated;
	return process->simulated == filter->pool->simulated;
}

static int read_file(struct worker *worker, struct host_task *task, const struct dump_file *file,
		     struct reader *reader, struct records *records)
{
	struct failure failure;
	struct damage damage = { 0 };
	int err, tries = 0;

	/*
	 * A frame looks damaged while a running job overwrites it, so read again. Frames that come
	 * twice count once.
	 */
	do
		err = reader_read(reader, file, &failure)
			      ?: records_add(records, reader, file->path, &damage, &failure);
	while (err == 0 && damage.places && ++tries < READING_TRIES);

	if (err < 0)
		task->error_text = FORMAT(worker->arena, "%s", failure.text);
	else if (damage.places)
		warnings_add(
			&task->warnings, worker->arena, "damaged_dump",
			"%s is cut short or damaged: %s in %s could not be read. All the rest is reported.",
			file->path, quantity_of((double)damage.bytes, "byte").text,
			quantity_of((double)damage.places, "place").text)
			->about_dumps = true;
	return err;
}

static int do_task(struct worker *worker, struct host_task *task, struct reader *reader,
		   struct arena *scratch)
{
	struct worker_pool *pool = worker->pool;
	struct records records = { scratch, worker->arena, pool->options->totals_only };
	struct filter filter = { pool, task, worker->arena };
	struct host_work work = {
		.host = NEW(worker->arena, struct host, 1),
		.arena = worker->arena,
		.scratch = scratch,
		.records = &records,
		.only_step = pool->catalogue->step,
		.entries = pool->options->totals_only ? NULL : &worker->entries,
	};

	FOR_EACH(label, task->labels, task->label_count) {
		int err = read_file(worker, task, (*label)->file, reader, &records);

		if (err < 0)
			return err;
		progress_add(&pool->progress, (*label)->file->bytes);
	}
	records_finish(&records, is_wanted, &filter);
	if (filter.foreign_records)
		warnings_add(
			&task->warnings, worker->arena, "foreign_dump",
			"The dumps of %s also hold %s of another job or host, left out here. Give dumps as separate files, not joined.",
			task->labels[0]->host,
			quantity_of((double)filter.foreign_records, "record").text)
			->about_dumps = true;
	if (host_analyse(&work))
		task->host = work.host;
	return 0;
}

static void *work(void *context)
{
	struct worker *worker = context;
	struct worker_pool *pool = worker->pool;
	AUTO_READER struct reader reader = { !pool->options->follow_no_links };
	AUTO_ARENA struct arena scratch = { 0 };
	size_t next;

	while (!pool->failed && (next = pool->next++) < pool->task_count) {
		arena_reset(&scratch);
		pool->tasks[next].error = do_task(worker, &pool->tasks[next], &reader, &scratch);
		if (pool->tasks[next].error)
			pool->failed = true;
	}
	return NULL;
}

static void list_tasks(struct worker_pool *pool, struct model *model)
{
	struct host_task *task = NULL;

	FOR_EACH(label, pool->catalogue->labels, pool->catalogue->count) {
		if (!text_equal(label->job, pool->catalogue->job))
			continue;
		if (!task)
			model->job.owner = label->file->owner;
		if (!task || !text_equal(task->labels[0]->host, label->host))
			task = APPEND(&model->arena, pool->tasks, pool->task_count);
		*APPEND(&model->arena, task->labels, task->label_count) = label;
		model->job.mixed_owners |= label->file->owner != model->job.owner;
		pool->progress.total += label->file->bytes;
	}
}

static size_t count_workers(const struct worker_pool *pool)
{
	size_t workers = pool->options->threads;
	cpu_set_t cpus;

	if (!workers && sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
		workers = MIN((size_t)CPU_COUNT(&cpus), pool->progress.total / WORKER_BYTES_MIN);
	return MAX(MIN(MIN(workers, WORKERS_MAX), pool->task_count), 1);
}

/* The calling thread is the first worker, and does it all if no other can be started. */
static void run_workers(struct worker_pool *pool, struct model *model)
{
	struct job_state *state = model->state;
	size_t count = count_workers(pool);
	struct worker *workers = NEW(&model->arena, struct worker, count);

	state->arenas = NEW(&model->arena, struct arena, count);
	state->arena_count = count;
	progress_begin(&pool->progress, pool->options->show_progress);
	for (size_t i = 0; i < count; i++) {
		workers[i] = (struct worker){ pool, &state->arenas[i] };
		if (i > 0)
			workers[i].started =
				pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0;
	}
	work(workers);
	FOR_EACH(worker, workers, count) {
		if (worker->started)
			pthread_join(worker->thread, NULL);
		profile_sums_join(&state->entries, &worker->entries);
		profile_sums_free(&worker->entries);
	}
	progress_end(&pool->progress);
}

static int collect(const struct worker_pool *pool, struct model *model, struct failure *failure)
{
	struct job_state *state = model->state;
	const struct catalogue *catalogue = pool->catalogue;

	FOR_EACH(task, pool->tasks, pool->task_count) {
		if (task->error)
			return failure_set(failure, task->error, "%s", task->error_text);
		if (task->host)
			*APPEND(&model->arena, state->hosts, state->host_count) = task->host;
		state->has_other_kind |= task->has_other_kind;
		warnings_join(&state->warnings, &task->warnings, &model->arena);
	}
	if (state->host_count)
		return 0;
	if (catalogue->step)
		return failure_set(
			failure, -ENODATA,
			"job %s has no step %s: leave the step out to see all that it has",
			catalogue->job, catalogue->step);
	return failure_set(failure, -ENODATA, "job %s has no %s run: run it under 'dramtally %s'",
			   catalogue->job, pool->simulated ? "simulated" : "native",
			   pool->simulated ? "simulate" : "run");
}

static struct model *read_hosts(struct worker_pool *pool)
{
	struct model *model = must_have(calloc(1, sizeof(*model)));

	model->state = NEW(&model->arena, struct job_state, 1);
	if (pool->catalogue->step)
		model->job.identity.step = FORMAT(&model->arena, "%s", pool->catalogue->step);
	list_tasks(pool, model);
	run_workers(pool, model);
	return model;
}

static struct spans jobs_sighted(const struct worker_pool *pool, struct arena *arena)
{
	struct sightings all = { 0 };

	FOR_EACH(task, pool->tasks, pool->task_count)
		FOR_EACH(sighting, task->sightings.items, task->sightings.count)
			*APPEND(arena, all.items, all.count) = *sighting;
	return sightings_divide(&all, arena);
}

static void tell_of_namesake(struct model *model, const char *id, const struct span *job)
{
	model->job.namesake_before = (job[-1].end + job->begin) / 2;
	warnings_add(
		&model->state->warnings, &model->arena, "reused_job_number",
		"Another job had the number %s on %s, and is left out; '--job %s --before %s' reports it.",
		id, date_format(job[-1].begin, "%Y-%m-%d").text, id,
		date_format(floor(job[-1].begin) + 1, "%Y-%m-%dT%H:%M:%S").text);
}

/* Only the dumps' contents show that they are of several jobs. One of those is then read again. */
static int keep_to_one_job(struct worker_pool *pool, struct model **model, struct failure *failure)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct spans jobs = jobs_sighted(pool, &scratch);
	const struct span *job = NULL;
	double before = pool->options->before ?: INFINITY;

	FOR_EACH(each, jobs.items, jobs.count)
		if (each->begin < before)
			job = each;
	if (jobs.count && !job)
		return failure_set(
			failure, -ENOENT, "no job %s began before %s: give a later time, or none",
			pool->catalogue->job, date_format(before, "%Y-%m-%d %H:%M").text);
	if (jobs.count < 2)
		return 0;
	model_free(*model);
	*pool = (struct worker_pool){ pool->catalogue, pool->simulated, pool->options, *job };
	*model = read_hosts(pool);
	if (job > jobs.items)
		tell_of_namesake(*model, pool->catalogue->job, job);
	return 0;
}

int gather_run(const struct catalogue *catalogue, bool simulated,
	       const struct load_options *options, struct model **result, struct failure *failure)
{
	struct worker_pool pool = { catalogue, simulated, options, { -INFINITY, INFINITY } };
	struct model *model = read_hosts(&pool);
	int err = keep_to_one_job(&pool, &model, failure) ?: collect(&pool, model, failure);

	if (err < 0) {
		model_free(model);
		return err;
	}
	job_analyse(model);
	*result = model;
	return 0;
}
