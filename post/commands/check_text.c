/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/check_print.h"
#include "post/output/phrases.h"
#include "post/output/terminal.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/word_list.h"

#define LABEL_COLUMN 2
#define TEXT_COLUMN 12
#define QUALITY_COLUMN 16
#define SOURCE_COLUMN 40

static const char *const subject_names[SUBJECT_COUNT] = { "DRAM bytes", "FLOPs", "Cycles, IPC",
							  "Energy" };
static const char *const subject_nouns[SUBJECT_COUNT] = { "DRAM bytes", "FLOPs", "cycles",
							  "energy" };

struct check_page {
	struct terminal terminal;
	const struct checkup *checkup;
	const struct plan_capability *capabilities;
	struct arena *arena;
};

static const char *describe_node(const struct check_page *page)
{
	const struct plan *plan = &page->checkup->plan;

	return FORMAT(page->arena, "%s [%s], %s, Linux %s", plan->processor,
		      plan->table_entry[0] ? plan->table_entry : "not in the table",
		      quantity_of((double)plan->socket_count, "socket").text, plan->kernel);
}

static void print_row(struct check_page *page, const char *name, const struct figure *figure)
{
	struct terminal *terminal = &page->terminal;
	enum style style = !figure_known(figure)	      ? STYLE_BAD
			   : figure->quality < QUALITY_SCALED ? STYLE_WARNING
			   : figure_partial(figure)	      ? STYLE_WARNING
							      : STYLE_GOOD;

	terminal_move_to(terminal, LABEL_COLUMN);
	terminal_print(terminal, STYLE_PLAIN, "%s", name);
	terminal_move_to(terminal, QUALITY_COLUMN);
	terminal_print(terminal, style, "%s", figure_quality(figure, page->arena));
	terminal_move_to(terminal, MAX(SOURCE_COLUMN, terminal->column + 2));
	if (figure_known(figure))
		terminal_wrap(terminal, STYLE_PLAIN, SOURCE_COLUMN, "%s", figure->source);
	else
		terminal_wrap(terminal, STYLE_PLAIN, SOURCE_COLUMN, "(%s)", figure->reason);
}

static void collect_further(struct check_page *page, const struct plan_event *events, size_t count,
			    const char ***names, size_t *name_count)
{
	FOR_EACH(event, events, count) {
		bool is_new = event->role == ROLE_USER;

		FOR_EACH(name, *names, *name_count)
			is_new = is_new && !text_equal(*name, event->name);
		if (is_new)
			*APPEND(page->arena, *names, *name_count) = event->name;
	}
}

/* Lists the events of DRAMTALLY_EVENTS that can be counted. Each of the rest has a warning. */
static void print_further_events(struct check_page *page)
{
	const struct plan *plan = &page->checkup->plan;
	const char **names = NULL;
	size_t count = 0;

	collect_further(page, plan->thread_events, plan->thread_event_count, &names, &count);
	FOR_EACH(domain, plan->domains, plan->domain_count)
		collect_further(page, domain->events, domain->event_count, &names, &count);
	if (count == 0)
		return;
	*APPEND(page->arena, names, count) = NULL;
	terminal_move_to(&page->terminal, LABEL_COLUMN);
	terminal_print(&page->terminal, STYLE_PLAIN, "Also counted");
	terminal_move_to(&page->terminal, QUALITY_COLUMN);
	terminal_wrap(&page->terminal, STYLE_PLAIN, QUALITY_COLUMN, "%s",
		      words_join(page->arena, names, ", ", ", "));
}

static void print_table(struct check_page *page)
{
	const struct figure clocks = figure_measured(0, "clocks"),
			    own = figure_measured(0, "resctrl");
	const struct figure hbm = checkup_figure_of(&page->checkup->plan.hbm_capability, 1);

	for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
		struct figure figure = checkup_figure(page->checkup, subject);

		print_row(page, subject_names[subject], &figure);
		if (subject == SUBJECT_BYTES && figure_known(&hbm))
			print_row(page, "HBM bytes", &hbm);
		if (subject == SUBJECT_BYTES &&
		    checkup_sockets_count(page->checkup, ROLE_JOB_BYTES))
			print_row(page, "Job's bytes", &own);
	}
	print_row(page, "Times", &clocks);
	print_further_events(page);
}

/* A command gets a line of its own, however long, so that it can be copied. */
static void print_with_commands(struct check_page *page, size_t indent, const char *text)
{
	char *rest = FORMAT(page->arena, "%s", text);

	for (bool is_command = false; rest; is_command = !is_command) {
		const char *part = text_trim(strsep(&rest, "`"));

		if (!part[0])
			continue;
		terminal_move_to(&page->terminal, indent + (is_command ? 2 : 0));
		if (!is_command) {
			terminal_wrap(&page->terminal, STYLE_PLAIN, indent, "%s", part);
			continue;
		}
		terminal_print(&page->terminal, STYLE_ACCENT, "%s", part);
		terminal_end_line(&page->terminal);
	}
}

static void print_field(struct check_page *page, const char *label, const char *text)
{
	if (!text[0])
		return;
	terminal_move_to(&page->terminal, LABEL_COLUMN);
	terminal_print(&page->terminal, STYLE_FAINT, "%s", label);
	print_with_commands(page, TEXT_COLUMN, text);
}

static void print_heading(struct check_page *page, const char *heading)
{
	terminal_end_line(&page->terminal);
	terminal_wrap(&page->terminal, STYLE_BOLD, 0, "%s", heading);
}

/* Subjects with the same obstacle are explained together, in the words of the first. */
static bool share_a_gap(const struct plan_capability *a, const struct plan_capability *b)
{
	return a == b || (a->obstacle != OBSTACLE_OTHER && a->obstacle == b->obstacle);
}

/*
 * Lists the subjects that share this one's gap. NULL if it has no gap, or if an earlier subject
 * explains it.
 */
static const char *name_gap(const struct check_page *page, enum subject subject)
{
	const char *names[SUBJECT_COUNT + 1] = { 0 };
	size_t count = 0;

	if (!page->capabilities[subject].cause[0])
		return NULL;
	for (enum subject other = 0; other < SUBJECT_COUNT; other++) {
		if (other < subject &&
		    share_a_gap(&page->capabilities[other], &page->capabilities[subject]))
			return NULL;
		if (other >= subject && page->capabilities[other].cause[0] &&
		    share_a_gap(&page->capabilities[subject], &page->capabilities[other]))
			names[count++] = subject_nouns[other];
	}
	return words_join(page->arena, names, ", ", " and ");
}

static void print_gap(struct check_page *page, const char *names,
		      const struct plan_capability *capability)
{
	if (!names || !capability->cause[0])
		return;
	print_heading(page, FORMAT(page->arena, "For %s: %s", names, capability->reason));
	print_field(page, "Cause", capability->cause);
	print_field(page, "Evidence", capability->evidence);
	print_field(page, "Fix", capability->fix);
	if (capability->fix[0])
		print_field(page, "Who",
			    capability->needs_administrator ? "An administrator."
							    : "You; it takes no administrator.");
}

static void print_gaps(struct check_page *page)
{
	for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
		print_gap(page, name_gap(page, subject), &page->capabilities[subject]);
	print_gap(page, "HBM bytes", &page->checkup->plan.hbm_capability);
}

static void print_notes(struct check_page *page)
{
	const struct plan *plan = &page->checkup->plan;

	if (plan->table_file[0] || plan->note_count)
		terminal_end_line(&page->terminal);
	if (plan->table_file[0])
		terminal_wrap(
			&page->terminal, STYLE_PLAIN, LABEL_COLUMN,
			"This processor's entry is from %s. The broker reads the built-in table alone, and cannot serve what a site adds by file.",
			plan->table_file);
	FOR_EACH(note, plan->notes, plan->note_count)
		terminal_wrap(&page->terminal, STYLE_WARNING, LABEL_COLUMN, "Warning: %s",
			      note->message);
}

static void print_event(struct check_page *page, const char *place, const struct plan_event *event)
{
	struct terminal *terminal = &page->terminal;

	terminal_print(terminal, STYLE_PLAIN, "  %-16s %s ", place, event->name);
	terminal_print(terminal, STYLE_FAINT, "0x%jx", (uintmax_t)event->config);
	if (event->config1)
		terminal_print(terminal, STYLE_FAINT, ",0x%jx", (uintmax_t)event->config1);
	if (event->role != ROLE_NONE && event->weight != 1)
		terminal_print(terminal, STYLE_PLAIN, " x %g", event->weight);
	terminal_end_line(terminal);
}

static void print_events(struct check_page *page)
{
	const struct plan *plan = &page->checkup->plan;

	if (plan->thread_event_count)
		print_heading(page, "Events of each thread");
	FOR_EACH(event, plan->thread_events, plan->thread_event_count) {
		enum duty duty = plan->groups[event->group].duty;

		print_event(page,
			    FORMAT(page->arena, "%s %u",
				   duty == DUTY_ALWAYS ? "group" : duty_name(duty), event->group),
			    event);
	}
	FOR_EACH(domain, plan->domains, plan->domain_count) {
		print_heading(page, FORMAT(page->arena, "Events of socket %u, on CPU %u",
					   domain->socket, domain->cpu));
		FOR_EACH(event, domain->events, domain->event_count)
			print_event(page, event->channel, event);
	}
}

static const char *summarize(const struct checkup *checkup, enum subject subject)
{
	struct figure figure = checkup_figure(checkup, subject);

	return FORMAT(checkup->arena, "%s %s%s", subject == SUBJECT_BYTES ? "bytes" : "FLOPs",
		      quality_name(figure.quality),
		      figure.reason ? FORMAT(checkup->arena, " (%s)", figure.reason) : "");
}

static void print_ticket(struct check_page *page)
{
	const struct checkup *checkup = page->checkup;
	const char *text = FORMAT(
		page->arena,
		"I profile my jobs with dramtally %s, which reads hardware counters through perf_event. On %s (%s) it finds, for user %u: %s, %s.",
		PACKAGE_VERSION, checkup->host, describe_node(page), getuid(),
		summarize(checkup, SUBJECT_BYTES), summarize(checkup, SUBJECT_FLOPS));
	const char *requests = "";
	bool has_gap = false;

	for (enum subject subject = SUBJECT_BYTES; subject <= SUBJECT_FLOPS; subject++) {
		const struct plan_capability *capability = &page->capabilities[subject];
		/* A simulated run is up to the user, so the ticket leaves it out. */
		int length = capability->alternative_at ? (int)capability->alternative_at : -1;

		if (!capability->fix[0] || !name_gap(page, subject))
			continue;
		has_gap = true;
		text = FORMAT(page->arena, "%s %s %s", text, capability->cause,
			      capability->evidence);
		if (capability->needs_administrator)
			requests =
				FORMAT(page->arena, "%s %.*s", requests, length, capability->fix);
	}
	print_heading(page, "For a ticket");
	print_with_commands(page, LABEL_COLUMN,
			    FORMAT(page->arena, "%s %s%s", text,
				   requests[0] ? "Could you mend that?"
				   : has_gap   ? "Is there a node or a queue without that limit?"
					       : "Nothing needs changing for these.",
				   requests));
}

void checkup_print_text(FILE *out, const struct checkup *checkup, bool with_events)
{
	struct check_page page = { terminal_open(out), checkup, checkup->plan.capabilities,
				   checkup->arena };

	terminal_wrap(&page.terminal, STYLE_BOLD, LABEL_COLUMN, "%s: %s", checkup->host,
		      describe_node(&page));
	terminal_end_line(&page.terminal);
	print_table(&page);
	print_notes(&page);
	print_gaps(&page);
	if (with_events)
		print_events(&page);
	print_ticket(&page);
}

void checkup_print_line(FILE *out, const struct checkup *checkup)
{
	struct terminal terminal = terminal_open(out);

	terminal_print(&terminal, STYLE_BOLD, "%s: ", checkup->host);
	terminal_print(&terminal, STYLE_PLAIN, "%s, %s", summarize(checkup, SUBJECT_BYTES),
		       summarize(checkup, SUBJECT_FLOPS));
	terminal_end_line(&terminal);
}
