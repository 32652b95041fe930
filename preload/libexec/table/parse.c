/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>

#include "preload/common/base/text.h"
#include "preload/libexec/table/parser.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define AT(member) offsetof(struct section, member)

enum {
	FLOPS = 1 << SECTION_FLOPS,
	FILLS = 1 << SECTION_FILLS,
	MEMORY = 1 << SECTION_MEMORY,
	PROCESSOR = 1 << SECTION_PROCESSOR,
	SETS = FLOPS | FILLS | MEMORY,
};

static const struct key keys[] = {
	{ "title", PROCESSOR, take_text, AT(title) },
	{ "match", PROCESSOR, take_match },
	{ "libpfm", PROCESSOR, take_words, AT(libpfm) },
	{ "flops", PROCESSOR, take_words, AT(sets[SECTION_FLOPS]) },
	{ "fills", PROCESSOR, take_words, AT(sets[SECTION_FILLS]) },
	{ "memory", PROCESSOR, take_words, AT(sets[SECTION_MEMORY]) },
	{ "checked", PROCESSOR, take_prose, AT(checked) },
	{ "pmu", SETS, take_words, AT(pmus) },
	{ "event", FLOPS, take_event, AT(events), .role = ROLE_FLOPS },
	{ "sum", FLOPS, take_event, AT(sums), .role = ROLE_FLOPS },
	{ "read", FILLS | MEMORY, take_event, AT(events), .role = ROLE_READ_BYTES },
	{ "write", MEMORY, take_event, AT(events), .role = ROLE_WRITE_BYTES },
	{ "write", FILLS, take_event, AT(writes), .role = ROLE_WRITE_BYTES },
	{ "local", FILLS, take_event, AT(localities), .role = ROLE_LOCAL_BYTES },
	{ "remote", FILLS, take_event, AT(localities), .role = ROLE_REMOTE_BYTES },
	{ "both", MEMORY, take_event, AT(events), .role = ROLE_BYTES },
	{ "absent", FLOPS, take_prose, AT(absent) },
	{ "estimate", SETS, take_prose, AT(estimate) },
	{ "bound", FLOPS | MEMORY, take_choice, AT(bound), "none lower upper" },
	{ "kernel", FLOPS, take_text, AT(kernel) },
	{ "may_read_zero", FLOPS, take_choice, AT(may_read_zero), "no yes" },
	{ "kind", MEMORY, take_choice, AT(memory), "ddr hbm" },
	{ "undeclared_cache", MEMORY, take_choice, AT(undeclared_cache), "no yes" },
	{ "channels", MEMORY, take_number, AT(channels) },
	{ "step", MEMORY, take_number, AT(step) },
	{ "counters", MEMORY, take_number, AT(counters) },
	{ "caches_per_die", MEMORY, take_number, AT(caches_per_die) },
	{ "unless", MEMORY, take_text, AT(unless) },
	{ "identifier", MEMORY, take_words, AT(identifiers) },
	{ "soc", MEMORY, take_text, AT(soc) },
	{ "formerly", MEMORY, take_words, AT(formerly) },
	{ "module", MEMORY, take_text, AT(module) },
	{ "option", MEMORY, take_text, AT(option) },
	{ "flag", MEMORY, take_text, AT(flag) },
	{ "loads_itself", MEMORY, take_choice, AT(loads_itself), "no yes" },
	{ "note", SETS | PROCESSOR, take_prose, AT(note) },
};

static int start_section(struct parser *parser, char *header)
{
	const struct table file = { parser->first };
	char *rest = header + 1, *kind_name, *name;
	const struct section *earlier;
	struct section *section;
	enum section_kind kind = 0;

	if (!text_ends_with(header, "]"))
		return parser_fail(parser, "a section's header ends with ']'");
	header[strlen(header) - 1] = '\0';
	kind_name = parser_next_word(&rest);
	name = parser_next_word(&rest);
	while (name && kind < SECTION_KIND_COUNT &&
	       strcasecmp(kind_name, section_kind_names[kind]) != 0)
		kind++;
	if (!name || kind == SECTION_KIND_COUNT || parser_next_word(&rest))
		return parser_fail(
			parser,
			"a header is [processor NAME], [flops NAME], [fills NAME] or [memory NAME]");
	earlier = table_find(&file, kind, name);
	if (earlier)
		return parser_fail(parser, "'%s' is on line %u already", name, earlier->line);
	section = ARENA_NEW(parser->arena, struct section, 1);
	if (!section)
		return -ENOMEM;
	*section = (struct section){
		.kind = kind, .name = name, .file = parser->file, .line = parser->line
	};
	*(parser->current ? &parser->current->next : &parser->first) = section;
	parser->current = section;
	return 0;
}

static int fail_on_key(struct parser *parser, const char *name)
{
	enum section_kind kind = parser->current->kind;
	char known[200] = "";

	FOR_EACH(key, keys, ARRAY_SIZE(keys))
		if (key->kinds & 1U << kind)
			text_format(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
				    known[0] ? ", " : "", key->name);
	return parser_fail(parser, "a [%s] section has no key '%.32s'; it has %s",
			   section_kind_names[kind], name, known);
}

static int parse_line(struct parser *parser, char *line)
{
	char *name, *value = text_trim(strsep(&line, "#"));

	if (!*value)
		return 0;
	if (*value == '[')
		return start_section(parser, value);
	name = text_trim(strsep(&value, "="));
	if (!value)
		return parser_fail(parser, "expected 'key = value' or a section's header");
	if (!parser->current)
		return parser_fail(parser, "a header such as [processor NAME] must come first");
	value = text_trim(value);
	FOR_EACH(key, keys, ARRAY_SIZE(keys))
		if ((key->kinds & 1U << parser->current->kind) && strcasecmp(key->name, name) == 0)
			return *value ? key->take(parser, key, value)
				      : parser_fail(parser, "'%s' has no value", key->name);
	return fail_on_key(parser, name);
}

static int check_processor(struct parser *parser, const struct table *table,
			   const struct section *processor)
{
	if (!processor->matches)
		return parser_fail(parser, "the processor needs a 'match' line");
	for (enum section_kind kind = 0; kind < SECTION_PROCESSOR; kind++)
		FOR_EACH(name, processor->sets[kind].items, processor->sets[kind].count)
			if (!table_find(table, kind, *name))
				return parser_fail(
					parser, "the processor uses [%s %s], which is not defined",
					section_kind_names[kind], *name);
	return 0;
}

static int check_core_set(struct parser *parser, const struct section *set)
{
	const struct table_event *first = set->localities;

	if (first && (!first->next || first->next->next || first->next->role == first->role))
		return parser_fail(parser,
				   "a set has one 'local' and one 'remote' event, or neither");
	for (const struct table_event *sum = set->sums; sum; sum = sum->next) {
		const struct table_event *part = set->events;

		while (part && table_sum_of(set, part) != sum)
			part = part->next;
		if (!part)
			return parser_fail(parser,
					   "the sum '%s' has no events of its weight to itself",
					   sum->name);
	}
	return 0;
}

static int check_set(struct parser *parser, const struct section *set)
{
	unsigned int roles = 0, split = 1U << ROLE_READ_BYTES | 1U << ROLE_WRITE_BYTES;

	for (const struct table_event *event = set->events; event; event = event->next)
		roles |= 1U << event->role;
	if (!set->events == !set->absent)
		return parser_fail(parser, set->events ? "a set that is 'absent' can have no events"
						       : "the set has no events");
	if (set->bound && !set->estimate)
		return parser_fail(parser, "a 'bound' needs an 'estimate' line that says why");
	if (set->kind != SECTION_MEMORY)
		return check_core_set(parser, set);
	if (!set->pmus.count)
		return parser_fail(parser, "the set needs a line such as 'pmu = uncore_imc_N'");
	if (roles != split && roles != 1U << ROLE_BYTES)
		return parser_fail(parser,
				   "the set needs 'read' and 'write' events, or else 'both'");
	if (set->formerly.count && set->formerly.count != 3)
		return parser_fail(parser, "'formerly' takes a release, a module and its option");
	if (set->channels > TABLE_CHANNELS_MAX || (set->channels > 1 && !set->step))
		return parser_fail(parser, "'channels' is at most %d, and needs a 'step'",
				   TABLE_CHANNELS_MAX);
	return 0;
}

int table_parse(struct table *table, char *text, const char *file, struct arena *arena,
		struct table_error *error)
{
	struct parser parser = { .arena = arena, .error = error, .file = file };
	struct table joined;
	int err = text ? 0 : -ENOMEM;

	*error = (struct table_error){ .cause = "out of memory" };
	if (text && text_starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	while (text && err == 0) {
		parser.line++;
		err = parse_line(&parser, strsep(&text, "\n"));
	}
	if (err < 0 || !parser.current)
		return err;
	parser.current->next = table->sections;
	joined.sections = parser.first;
	for (struct section *new = parser.first; new != table->sections && !err; new = new->next) {
		parser.line = new->line;
		err = new->kind == SECTION_PROCESSOR ? check_processor(&parser, &joined, new)
						     : check_set(&parser, new);
	}
	if (err == 0)
		*table = joined;
	return err;
}

int table_load_builtin(struct table *table, struct arena *arena)
{
	static const char builtin[] =
#include "preload/libexec/table/processors.inc"
		;
	struct table_error error;

	*table = (struct table){ 0 };
	return table_parse(table, arena_copy(arena, builtin, sizeof(builtin)), NULL, arena, &error);
}
