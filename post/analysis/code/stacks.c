/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * From the tree of addresses to stacks of the user's routines. A node's position follows from its
 * caller's: it is either in the user's code, or somewhere below the call that left it.
 */
#include "post/analysis/code/stacks.h"

#include <ctype.h>
#include <math.h>

#include "post/analysis/code/libraries.h"
#include "post/analysis/code/loops.h"
#include "post/analysis/code/sites.h"
#include "post/symbols/readable.h"
#include "preload/common/base/text.h"

struct position {
	const struct model_frame *frame;
	const char *callee;
	enum activity_kind activity; /* ACTIVITY_OWN_CODE until a library is entered */
	bool is_in_region;
};

struct walk {
	struct model_profile *profile;
	struct address_book book;
	struct loop_gathering loops;
	struct map frames;
};

static const struct model_frame *frame_for(struct walk *walk, const struct model_frame *caller,
					   const struct place *place)
{
	uint64_t key =
		hash_text(hash_text((uintptr_t)caller + place->line, place->function), place->file);
	struct model_frame *frame =
		MAP_GET(&walk->frames, key, struct model_frame, walk->book.arena);

	*frame = (struct model_frame){ caller, *place };
	return frame;
}

/* The body of an OpenMP region goes on with the routine that started it. */
static struct position enter_own_code(struct walk *walk, struct position position,
				      const struct known_address *known)
{
	if (position.activity != ACTIVITY_OWN_CODE && position.frame && known->place_count &&
	    text_equal(position.frame->place.function, known->places->function))
		position.frame = position.frame->caller;
	FOR_EACH(place, known->places, known->place_count)
		position.frame = frame_for(walk, position.frame, place);
	position.callee = NULL;
	position.activity = ACTIVITY_OWN_CODE;
	return position;
}

/* Symbols such as "_ZNSo5flushEv" are made readable, and Fortran's bindings get MPI's names. */
static const char *callee_name(const char *symbol, struct arena *arena)
{
	char *name = symbol_readable(symbol, text_starts_with(symbol, "mpi_"), arena);

	text_make_printable(name);
	if (text_starts_with(name, "mpi_") && name[4]) {
		memcpy(name, "MPI_", strlen("MPI_"));
		name[4] = (char)toupper((unsigned char)name[4]);
		if (text_ends_with(name, "_f08"))
			name[strlen(name) - strlen("_f08")] = '\0';
	}
	return name;
}

/* The call that left the user's code says best what is being done; failing that, the library. */
static struct position enter_library(struct walk *walk, struct position position,
				     const struct known_address *known, const char *import)
{
	const char *symbol = import ?: known->symbol;

	position.is_in_region |= known->activity == ACTIVITY_FORK_JOIN;
	if (position.activity == ACTIVITY_OWN_CODE) {
		position.callee = symbol ? callee_name(symbol, walk->book.arena) : known->object;
		position.activity = symbol ? activity_of_symbol(symbol) : ACTIVITY_LIBRARY;
	}
	if (position.activity != ACTIVITY_LIBRARY || known->activity == ACTIVITY_OWN_CODE)
		return position;
	position.activity = known->activity;
	if (!position.frame) {
		position.callee = known->object;
		if (known->activity == ACTIVITY_FORK_JOIN)
			position.activity = ACTIVITY_IDLE_WORKER;
	}
	return position;
}

static struct position position_of(struct walk *walk, const struct dump_stack_node *node,
				   const struct dump_stack_node *caller, struct position above)
{
	const struct known_address *known = address_look_up(&walk->book, node->code);
	const struct known_address *calling =
		caller ? address_look_up(&walk->book, caller->code) : NULL;
	const char *import = caller && above.activity == ACTIVITY_OWN_CODE
				     ? address_import(&walk->book, caller->code)
				     : NULL;
	bool is_in_plt =
		import && known && !known->symbol && node->code.object == caller->code.object;

	if (!known)
		return (struct position){ above.frame, .activity = ACTIVITY_UNKNOWN };
	if (known->activity == ACTIVITY_OWN_CODE && !is_in_plt)
		return enter_own_code(walk, above, known);
	/* We call no library but the one that we wrap: a region's body has ended in a jump. */
	if (calling && calling->is_ours && above.is_in_region && !known->is_ours &&
	    known->activity != ACTIVITY_FORK_JOIN && known->activity != ACTIVITY_MPI)
		above.activity = ACTIVITY_OWN_CODE;
	return enter_library(walk, above, known, import);
}

static enum activity_kind activity_during(enum activity_kind activity, enum time_kind kind)
{
	bool says_more = activity_is_waiting(activity) || activity == ACTIVITY_ALLOCATION;

	switch (kind) {
	case TIME_QUEUED:
		return ACTIVITY_NO_CPU;
	case TIME_PAGE_FAULT:
		return says_more ? activity : ACTIVITY_PAGE_FAULT;
	case TIME_ASLEEP:
		return says_more ? activity : ACTIVITY_SLEEP;
	case TIME_SYSTEM_CALL:
	case TIME_KERNEL:
		return says_more ? activity : ACTIVITY_KERNEL;
	default:
		return activity;
	}
}

static void add_stacks(struct walk *walk, const struct dump_stack_node *node,
		       const struct dump_stack_node *of_busiest, struct position position)
{
	struct model_profile *profile = walk->profile;
	double on_cpu_us =
		(double)node->user_us + (double)node->system_call_us + (double)node->page_fault_us;

	for (enum time_kind kind = 0; kind < TIME_KIND_COUNT; kind++) {
		double seconds = (double)node->us[kind] / 1e6;
		struct model_stack stack = { position.frame, position.callee,
					     activity_during(position.activity, kind),
					     position.is_in_region };

		if (!node->us[kind])
			continue;
		*(node->on_main_thread ? &stack.spent.main_seconds : &stack.spent.other_seconds) =
			seconds;
		if (of_busiest && node->on_main_thread)
			stack.spent.busiest_seconds = (double)of_busiest->us[kind] / 1e6;
		if (kind < TIME_KERNEL)
			stack.spent.samples =
				(double)node->samples * (double)node->us[kind] / on_cpu_us;
		if (stack.activity == ACTIVITY_OWN_CODE ||
		    stack.activity == ACTIVITY_LINEAR_ALGEBRA) {
			stack.build = address_build(&walk->book, node->code);
			stack.loop = loops_add(&walk->loops, node->code, &stack);
		}
		spent_add(&profile->all, &stack.spent);
		*APPEND(walk->book.arena, profile->stacks, profile->stack_count) = stack;
	}
}

static void walk_tree(struct walk *walk, const struct stack_sums *sums)
{
	const struct dump_stack_node *nodes = sums->tree.nodes;
	struct position *positions = NEW(walk->book.scratch, struct position, sums->tree.count + 1);
	const struct dump_stack_node **of_busiest =
		NEW(walk->book.scratch, const struct dump_stack_node *, sums->tree.count + 1);

	FOR_EACH(node, sums->busiest.nodes, sums->busiest.node_count)
		of_busiest[node->caller] = node;
	for (size_t i = 0; i < sums->tree.count; i++) {
		uint32_t caller = nodes[i].caller;

		positions[i + 1] = position_of(walk, &nodes[i], caller ? &nodes[caller - 1] : NULL,
					       positions[caller]);
		add_stacks(walk, &nodes[i], of_busiest[i + 1], positions[i + 1]);
	}
}

/* OpenMP tells how many threads could work. Of plain threads we know only how busy they were. */
static double count_threads(const struct model *model, const struct model_profile *profile)
{
	double working = 0;

	FOR_EACH(stack, profile->stacks, profile->stack_count)
		if (!activity_is_waiting(stack->activity))
			working += spent_seconds(&stack->spent);
	return fmax(fmax(model->job.thread_slots / MAX(model->job.ranks, 1), 1),
		    working / profile->window_seconds);
}

void stacks_finish(struct model *model, struct symbols *symbols)
{
	AUTO_ARENA struct arena scratch = {};
	struct stack_sums *sums = &model->state->entries.stacks;
	struct model_profile *profile = NEW(&model->arena, struct model_profile, 1);
	struct walk walk = { profile,
			     { &model->state->entries, symbols, &model->arena, &scratch } };

	if (sums->window_seconds <= 0)
		return;
	*profile = (struct model_profile){ .window_seconds = sums->window_seconds,
					   .processes = sums->processes,
					   .usage = sums->usage };
	walk.loops.book = &walk.book;
	walk_tree(&walk, sums);
	if (profile->stack_count == 0)
		return;
	profile->threads = count_threads(model, profile);
	loops_finish(&walk.loops, profile, model);
	sites_finish(profile, model);
	model->profile = profile;
}
