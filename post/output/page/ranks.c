/* SPDX-License-Identifier: BSD-3-Clause */
/* Where each rank's time went, and where its threads ran. */
#include <math.h>

#include "post/output/chart.h"
#include "post/output/markup.h"
#include "post/output/page/sections.h"
#include "post/output/phrases.h"
#include "preload/common/base/cpulist.h"
#include "preload/common/support/alloc.h"

#define RANKS_MAX 32
#define CALLS_MAX 8
#define NODES_MAX 8

static void draw_part(FILE *out, const char *colour, const char *name, double seconds, double whole)
{
	if (seconds > 0)
		markup(out, "<i class=\"%s\" style=\"width:%.2f%%\" title=\"%s: %s\"></i>", colour,
		       100 * seconds / whole, name, quantity_in_full(seconds, UNIT_SECONDS).text);
}

static void draw_rank(const struct page *page, const struct model_rank *rank, double longest)
{
	markup(page->out, "<span>%s on %s%s</span><div class=\"bar\">",
	       phrase_rank(page->model, rank, page->arena), rank->node->host,
	       rank->ending == ENDING_COMPLETE ? "" : ", unfinished");
	draw_part(page->out, "blue", "Useful", rank->useful_seconds, longest);
	draw_part(page->out, "orange", "In MPI", rank->mpi_seconds, longest);
	draw_part(page->out, "grey", "OpenMP waits", rank->wait_seconds, longest);
	markup(page->out, "</div>\n");
}

static void draw_ranks(const struct page *page)
{
	const struct model *model = page->model;
	double *busy = NEW(page->arena, double, model->rank_count), longest = 0;
	struct chart ruler = { page->out, "Time", "ruler", .y = { 0, 1 }, .height = 1 };
	const char *ends = phrase_mpi_ends(model, page->arena);
	size_t *chosen, count;

	for (size_t i = 0; i < model->rank_count; i++) {
		busy[i] = seconds_outside_mpi(model->ranks[i]);
		longest = MAX(longest, model->ranks[i]->seconds);
	}
	ruler.x = axis_of_time(longest);
	count = page_sample(page, busy, model->rank_count, RANKS_MAX, &chosen);
	markup(page->out, "<div class=\"legend\">");
	chart_key(page->out, "blue", "Useful");
	chart_key(page->out, "orange", "In MPI");
	chart_key(page->out, "grey", "Waiting for OpenMP threads");
	markup(page->out, "</div>\n<div class=\"rows\">\n");
	FOR_EACH(index, chosen, count)
		draw_rank(page, model->ranks[*index], ruler.x.most);
	markup(page->out, "<span></span>");
	chart_begin(&ruler);
	chart_end(&ruler);
	markup(page->out, "</div>\n<p class=\"note\">");
	if (count < model->rank_count)
		markup(page->out,
		       "%zu of %s, the slowest first: both extremes, and a sample of the rest. ",
		       count, quantity_of((double)model->rank_count, "rank").text);
	markup(page->out, "As each rank's main thread spent it%s%s.</p>\n",
	       ends ? ", not counting " : "", ends ?: "");
}

void page_rank_times(const struct page *page)
{
	if (page->model->job.simulated)
		return;
	markup(page->out, "<section id=\"time\">\n<h2>Where the time went</h2>\n");
	draw_ranks(page);
	if (page->model->call_count) {
		markup(page->out, "<h3>The costliest MPI calls, summed over ranks</h3>\n");
		page_table(page, &call_view, CALLS_MAX);
	}
	markup(page->out, "</section>\n");
}

/* The threads that last ran on one core. */
struct core {
	unsigned int threads;
	bool odd_rank; /* neighbouring ranks get different colours */
	bool free_to_move;
	const char *names;
};

static bool spans_cores(const struct plan *plan, const char *affinity, uint64_t core)
{
	struct cpulist allowed;

	if (cpulist_parse(&allowed, affinity) < 0)
		return true;
	for (int cpu = -1; (cpu = cpulist_next(&allowed, cpu)) >= 0;) {
		if ((size_t)cpu < plan->cpu_count && plan->core_of_cpu[cpu] != core)
			return true;
	}
	return false;
}

/*
 * Leaves out service threads that mostly sleep, and the pool of ended threads, which has no one
 * CPU.
 */
static bool keeps_a_core_busy(const struct model_thread *thread)
{
	return thread->threads == 1 &&
	       (thread->role != THREAD_OTHER || thread->useful_seconds > 0.1 * thread->seconds);
}

static void mark_cores(const struct page *page, const struct model_rank *rank, bool odd,
		       struct core *cores)
{
	const struct plan *plan = rank->node->plan;

	FOR_EACH(thread, rank->threads, rank->thread_count) {
		struct core *core;

		if (!keeps_a_core_busy(thread) || thread->cpu < 0 ||
		    (size_t)thread->cpu >= plan->cpu_count ||
		    plan->core_of_cpu[thread->cpu] >= plan->cpu_count)
			continue;
		core = &cores[plan->core_of_cpu[thread->cpu]];
		core->odd_rank = odd;
		core->free_to_move |=
			spans_cores(plan, thread->affinity, plan->core_of_cpu[thread->cpu]);
		if (++core->threads <= 4)
			core->names = FORMAT(
				page->arena, "%s; %s thread %td, allowed on %s", core->names ?: "",
				phrase_rank(page->model, rank, page->arena), thread - rank->threads,
				terminal_cut(thread->affinity, 24, page->arena));
	}
}

static void draw_socket(FILE *out, const struct plan *plan, const struct plan_socket *socket,
			const struct core *cores)
{
	struct cpulist cpus;

	if (cpulist_parse(&cpus, socket->cpus) < 0)
		return;
	markup(out, "<div>");
	for (int cpu = -1;
	     (cpu = cpulist_next(&cpus, cpu)) >= 0 && (size_t)cpu < plan->cpu_count;) {
		const struct core *core = &cores[cpu];
		const char *colour = core->odd_rank ? "sky" : "blue";

		if (plan->core_of_cpu[cpu] != (uint64_t)cpu)
			continue;
		markup(out, "<i class=\"%s%s\" title=\"Socket %d, CPU %d%s\">",
		       !core->threads	   ? "idle"
		       : core->threads > 1 ? "crowded"
					   : colour,
		       core->free_to_move ? " loose" : "", (int)socket->id, cpu, core->names ?: "");
		markup(out, core->threads > 1 ? "%d</i>" : "</i>", (int)MIN(core->threads, 99));
	}
	markup(out, "</div>");
}

static void draw_node(const struct page *page, const struct model_node *node,
		      const struct model_step *step)
{
	struct core *cores = NEW(page->arena, struct core, node->plan->cpu_count);
	size_t drawn_ranks = 0;

	FOR_EACH(rank, page->model->ranks, page->model->rank_count) {
		if ((*rank)->node == node && (*rank)->step == step)
			mark_cores(page, *rank, drawn_ranks++ % 2, cores);
	}
	markup(page->out, "<span>%s</span><div class=\"cores\">", node->host);
	FOR_EACH(socket, node->plan->sockets, node->plan->socket_count)
		draw_socket(page->out, node->plan, socket, cores);
	markup(page->out, "</div>\n");
}

static const struct model_step *longest_step(const struct model *model)
{
	const struct model_step *longest = model->steps;

	FOR_EACH(step, model->steps, model->step_count) {
		if (step->elapsed_seconds > longest->elapsed_seconds)
			longest = step;
	}
	return longest;
}

static size_t first_nodes(const struct model *model, const struct model_step *step,
			  const struct model_node *nodes[NODES_MAX])
{
	size_t count = 0;

	FOR_EACH(rank, model->ranks, model->rank_count) {
		const struct model_node *node = (*rank)->node;
		size_t i = 0;

		while (i < count && nodes[i] != node)
			i++;
		if (i == count && count < NODES_MAX && (*rank)->step == step && node->plan &&
		    node->plan->cpu_count)
			nodes[count++] = node;
	}
	return count;
}

void page_placement(const struct page *page)
{
	const struct model_step *step = longest_step(page->model);
	const struct model_node *nodes[NODES_MAX];
	size_t count = first_nodes(page->model, step, nodes);

	if (!count || page->model->job.simulated)
		return;
	markup(page->out,
	       "<section id=\"placement\">\n<h2>Thread placement</h2>\n<div class=\"legend\">");
	chart_key(page->out, "blue", step->ranks > 1 ? "A rank's thread" : "A thread");
	if (step->ranks > 1)
		chart_key(page->out, "sky", "The next rank's");
	chart_key(page->out, "blue loose", "Not bound to its core");
	chart_key(page->out, "red", "Several threads");
	chart_key(page->out, "idle", "None");
	markup(page->out, "</div>\n<div class=\"rows\">\n");
	FOR_EACH(node, nodes, count)
		draw_node(page, *node, step);
	markup(page->out,
	       "</div>\n<p class=\"note\">Each core, by socket, with the threads that last ran on it");
	if (page->model->step_count > 1)
		markup(page->out, " in the longest step, %s", step->id);
	if (count < step->nodes)
		markup(page->out,
		       ". The first %zu of %s: <code>dramtally report --by thread</code> has all",
		       count, quantity_of(step->nodes, "node").text);
	markup(page->out, ".</p>\n</section>\n");
}
