/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Copies docs/reference/processors.md from its input, with all that follows the marker made from
 * the table.
 */
#include "preload/common/base/text.h"
#include "preload/libexec/table/memory_events.h"

#define MARKER "<!-- The rest is made from processors.table by \"make update-docs\". -->\n"
#define EACH_SECTION(section, table)                       \
	const struct section *section = (table)->sections; \
	section;                                           \
	(section) = (section)->next

static void print_links(const struct section *processor, enum section_kind kind)
{
	const struct name_list *names = &processor->sets[kind];

	FOR_EACH(name, names->items, names->count)
		printf("%s[%s](#%s-%s)", name == names->items ? "" : ", ", *name,
		       section_kind_names[kind], *name);
	printf("%s | ", names->count ? "" : "none");
}

static void print_processor(const struct section *processor)
{
	printf("| %s (`%s`) | ", processor->title, processor->name);
	for (const struct table_match *match = processor->matches; match; match = match->next)
		printf("`%s` ", match->text);
	printf("| ");
	print_links(processor, SECTION_MEMORY);
	print_links(processor, SECTION_FLOPS);
	print_links(processor, SECTION_FILLS);
	printf("described machine%s%s |\n", processor->checked ? ", " : "",
	       processor->checked ?: "");
}

static void print_event(const struct table_event *event, const char *remark)
{
	static const char *const meanings[ROLE_COUNT] = {
		[ROLE_FLOPS] = "FLOPs",
		[ROLE_READ_BYTES] = "bytes read",
		[ROLE_WRITE_BYTES] = "bytes written",
		[ROLE_BYTES] = "bytes read or written",
		[ROLE_LOCAL_BYTES] = "to the local share",
		[ROLE_REMOTE_BYTES] = "to the remote share",
	};
	static const char *const precisions[PRECISION_COUNT] = { "", ", half precision",
								 ", single precision",
								 ", double precision" };

	printf("| `%s` | ", event->name);
	FOR_EACH(term, event->terms.items, event->terms.count)
		printf("`%s=0x%jx` ", term->name, (uintmax_t)term->value);
	if (event->terms.count)
		printf("| %s: %g", meanings[event->role], table_event_weight(event));
	else
		printf("the kernel's alias | %s: as its scale says", meanings[event->role]);
	printf("%s%s%s%s |\n", event->per_128_bits ? " for each 128 bits of the SVE vector" : "",
	       precisions[event->precision], event->remote ? "; only with several sockets" : "",
	       remark);
}

static void print_events(const struct table_event *events, const char *remark)
{
	for (; events; events = events->next)
		print_event(events, remark);
}

static void print_facts(const struct section *set)
{
	FOR_EACH(pmu, set->pmus.items, set->pmus.count)
		printf("%s`%s`%s", pmu == set->pmus.items ? "- PMU: " : "", *pmu,
		       pmu == &set->pmus.items[set->pmus.count - 1] ? "\n" : " or ");
	FOR_EACH(identifier, set->identifiers.items, set->identifiers.count)
		printf("%s`%s`%s",
		       identifier == set->identifiers.items ? "- Its `identifier` begins with "
							    : "",
		       *identifier,
		       identifier == &set->identifiers.items[set->identifiers.count - 1] ? ".\n"
											 : " or ");
	if (set->channels)
		printf("- %u channels; each adds 0x%x to `event`.\n", set->channels, set->step);
	if (set->counters)
		printf("- The events take turns on %u counters.\n", set->counters);
	if (set->memory == MEMORY_HBM)
		printf("- This is the memory on the package, which is [added to DDR or lies in front of it](#high-bandwidth-memory).\n");
	if (set->absent)
		printf("- **Unavailable.** %s\n", set->absent);
	if (set->estimate && set->bound)
		printf("- **Estimated, %s bound.** %s\n", bound_name(set->bound), set->estimate);
	else if (set->estimate)
		printf("- %s%s\n", set->kind == SECTION_FILLS ? "" : "**Estimated.** ",
		       set->estimate);
	if (set->kernel)
		printf("- Estimated on kernels before %s that lack the fix: they miscount it.\n",
		       set->kernel);
	if (set->module)
		printf("- Driver: `%s` (`%s`).\n", set->module, set->option);
	if (set->note)
		printf("- %s\n", set->note);
}

static void print_set(const struct section *set)
{
	printf("\n### %s %s\n", section_kind_names[set->kind], set->name);
	if (set->events)
		printf("\n| Event | Code | Each count adds |\n|---|---|---|\n");
	print_events(set->events, "");
	print_events(set->sums,
		     "; may [stand for](#how-events-get-their-counters) those of its weight");
	print_events(set->writes, "; only without the controllers");
	print_events(set->localities, "");
	if (set->pmus.count || set->absent || set->estimate || set->note)
		printf("\n");
	print_facts(set);
}

int main(void)
{
	static const struct {
		enum section_kind kind;
		const char *heading;
	} chapters[] = {
		{ SECTION_MEMORY, "Memory controllers" },
		{ SECTION_FLOPS, "FLOP events" },
		{ SECTION_FILLS, "Fills, for the estimate" },
	};
	AUTO_ARENA struct arena arena = { 0 };
	struct table table;
	char line[4096] = "";

	while (!text_equal(line, MARKER) && fgets(line, sizeof(line), stdin))
		fputs(line, stdout);
	if (!text_equal(line, MARKER) || table_load_builtin(&table, &arena) < 0)
		return EXIT_FAILURE;
	printf("\n## The table\n\n| Processor | Known by | Memory | FLOPs | Fills | Checked against |\n");
	printf("|---|---|---|---|---|---|\n");
	for (EACH_SECTION(section, &table))
		if (section->kind == SECTION_PROCESSOR)
			print_processor(section);
	printf("\n## What some processors lack\n\n");
	for (EACH_SECTION(section, &table))
		if (section->kind == SECTION_PROCESSOR && section->note)
			printf("- **%s.** %s\n", section->title, section->note);
	FOR_EACH(chapter, chapters, ARRAY_SIZE(chapters)) {
		printf("\n## %s\n", chapter->heading);
		for (EACH_SECTION(section, &table))
			if (section->kind == chapter->kind)
				print_set(section);
	}
	return EXIT_SUCCESS;
}
