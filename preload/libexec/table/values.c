/* SPDX-License-Identifier: BSD-3-Clause */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "preload/common/base/text.h"
#include "preload/libexec/table/parser.h"

#define WEIGHT_MAX 1e9

int parser_fail(struct parser *parser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(parser->error->cause, sizeof(parser->error->cause), format, arguments);
	va_end(arguments);
	parser->error->line = parser->line;
	return -EINVAL;
}

char *parser_next_word(char **text)
{
	return strtok_r(NULL, " \t,", text);
}

static void *member(struct parser *parser, const struct key *key)
{
	return (char *)parser->current + key->offset;
}

int take_text(struct parser *parser, const struct key *key, char *value)
{
	const char **text = member(parser, key);

	if (*text)
		return parser_fail(parser, "'%s' is given twice", key->name);
	*text = value;
	return 0;
}

/* If the key is repeated on another line, its value is appended. */
int take_prose(struct parser *parser, const struct key *key, char *value)
{
	const char **text = member(parser, key);

	if (*text && strlen(*text) > 2000)
		return parser_fail(parser, "'%s' is too long", key->name);
	*text = *text ? arena_printf(parser->arena, "%s %s", *text, value) : value;
	return *text ? 0 : -ENOMEM;
}

int take_words(struct parser *parser, const struct key *key, char *value)
{
	struct name_list *words = member(parser, key);

	for (char *word; (word = parser_next_word(&value));) {
		if (words->count == TABLE_WORDS_MAX)
			return parser_fail(parser, "'%s' takes at most %d names", key->name,
					   TABLE_WORDS_MAX);
		FOR_EACH(earlier, words->items, words->count)
			if (strcasecmp(*earlier, word) == 0)
				return parser_fail(parser, "'%s' is named twice", word);
		words->items[words->count++] = word;
	}
	return 0;
}

int take_number(struct parser *parser, const struct key *key, char *value)
{
	uint64_t number;

	if (text_to_u64(value, &number) < 0 || number > UINT16_MAX)
		return parser_fail(parser, "'%s' takes a number up to 65535, not '%s'", key->name,
				   value);
	*(unsigned int *)member(parser, key) = (unsigned int)number;
	return 0;
}

/* The word's place among the choices, or -EINVAL. */
static int choose(struct parser *parser, const char *what, const char *choices, const char *word)
{
	const char *choice = choices;

	for (int i = 0; *choice; i++) {
		size_t length = strcspn(choice, " ");

		if (strlen(word) == length && strncasecmp(choice, word, length) == 0)
			return i;
		choice += length + (choice[length] == ' ');
	}
	return parser_fail(parser, "%s is one of (%s), not '%s'", what, choices, word);
}

int take_choice(struct parser *parser, const struct key *key, char *value)
{
	int choice = choose(parser, key->name, key->choices, value);

	*(unsigned int *)member(parser, key) = (unsigned int)MAX(choice, 0);
	return MIN(choice, 0);
}

static int add_range(struct parser *parser, struct cpulist *values, char *range)
{
	char *from = strsep(&range, "-");
	uint64_t first, last;

	if (text_to_u64(from, &first) < 0 || text_to_u64(range ?: from, &last) < 0 ||
	    last < first || last >= CPULIST_MAX)
		return parser_fail(parser,
				   "'%s%s%s' is not a number below %d or a range such as 0x10-0x1f",
				   from, range ? "-" : "", range ?: "", CPULIST_MAX);
	while (first <= last)
		cpulist_add(values, (unsigned int)first++);
	return 0;
}

/* Lets people write "model = 85" where a word must be "model=85". */
static void close_up_equals(char *text)
{
	char *end = text;

	for (const char *next = text; *next; next++)
		if (!isblank((unsigned char)*next) ||
		    !(next[strspn(next, " \t")] == '=' || (end > text && end[-1] == '=')))
			*end++ = *next;
	*end = '\0';
}

static int add_condition(struct parser *parser, struct table_match *match, char *word,
			 struct cpulist **values)
{
	int field = choose(parser, "what is matched",
			   "family model stepping implementer part vendor", strsep(&word, "="));

	*values = NULL;
	if (field < 0)
		return field;
	if (field == CPU_NUMBER_COUNT ? !!match->vendor : !!match->numbers[field])
		return parser_fail(parser, "a field is matched twice; list its values with commas");
	if (field == CPU_NUMBER_COUNT) {
		match->vendor = word;
		return 0;
	}
	match->numbers[field] = *values = ARENA_NEW(parser->arena, struct cpulist, 1);
	return *values ? add_range(parser, *values, word) : -ENOMEM;
}

/* "vendor=AuthenticAMD family=0x19 model=0x10-0x1f,0xa0", or "any". */
int take_match(struct parser *parser, const struct key *key, char *value)
{
	struct table_match *match = ARENA_NEW(parser->arena, struct table_match, 1);
	struct table_match **end = &parser->current->matches;
	struct cpulist *values = NULL;
	int err = 0;

	close_up_equals(value);
	if (!match || !(match->text = arena_strndup(parser->arena, value, SIZE_MAX)))
		return -ENOMEM;
	while (*end)
		end = &(*end)->next;
	*end = match;
	if (strcasecmp(value, "any") == 0)
		return 0;
	if (!strchr(value, '='))
		return parser_fail(parser, "expected words such as 'family=6 model=0x55'");
	for (char *word; err == 0 && (word = parser_next_word(&value));)
		if (strchr(word, '='))
			err = add_condition(parser, match, word, &values);
		else if (values)
			err = add_range(parser, values, word);
		else
			err = parser_fail(parser, "expected a word such as model=0x55, not '%s'",
					  word);
	return err;
}

/*
 * An uncore PMU may have terms of any name. A core PMU has only a few, so a mistyped one can be
 * caught here.
 */
static int add_term(struct parser *parser, struct table_event *event, const char *word)
{
	if (!strchr(word, '=') || pmu_terms_add(&event->terms, word) < 0)
		return parser_fail(parser, "expected a term such as umask=0x03, not '%s'", word);
	if (parser->current->kind == SECTION_MEMORY)
		return 0;
	return choose(
		parser, "a word of a core's event",
		"weight precision width config config1 event umask cmask inv edge offcore_rsp",
		event->terms.items[event->terms.count - 1].name);
}

static int set_attribute(struct parser *parser, struct table_event *event, char *word)
{
	char *value = strchrnul(word, '='), *end;
	int choice = 0;

	value += *value == '=';
	if (text_starts_with(word, "weight=")) {
		bool may_subtract = parser->current->kind == SECTION_FILLS;
		double size;

		event->weight = strtod(value, &end);
		size = may_subtract && event->weight < 0 ? -event->weight : event->weight;
		if (*end || !(size > 0 && size <= WEIGHT_MAX))
			return parser_fail(parser, "a weight is a number above 0, not '%s'", value);
	} else if (text_starts_with(word, "precision=")) {
		choice = choose(parser, "precision", "any half single double", value);
		event->precision = (enum precision)MAX(choice, 0);
	} else if (text_starts_with(word, "width=")) {
		choice = choose(parser, "width", "scalar 64 128 256 512 1024 2048", value);
		event->width = choice > 0 ? 32U << choice : WIDTH_SCALAR;
	} else if (text_equal(word, "per_128_bits")) {
		event->per_128_bits = true;
	} else if (text_equal(word, "remote")) {
		event->remote = true;
	} else {
		choice = add_term(parser, event, word);
	}
	return MIN(choice, 0);
}

/* "NAME event=0xc7,umask=0x10 weight=4 precision=double width=256" */
int take_event(struct parser *parser, const struct key *key, char *value)
{
	struct table_event *event = ARENA_NEW(parser->arena, struct table_event, 1);
	struct table_event **end = member(parser, key);
	int err = 0, count = 0;

	if (!event)
		return -ENOMEM;
	close_up_equals(value);
	event->role = key->role;
	event->line = parser->line;
	event->name = parser_next_word(&value);
	if (!event->name || strchr(event->name, '='))
		return parser_fail(parser, "an event begins with its name");
	for (char *letter = value; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	for (char *word; err == 0 && (word = parser_next_word(&value));)
		err = set_attribute(parser, event, word);
	for (; *end; end = &(*end)->next, count++)
		if (strcasecmp((*end)->name, event->name) == 0)
			return parser_fail(parser, "the set has '%s' already", event->name);
	if (count == TABLE_EVENTS_MAX)
		return parser_fail(parser, "a set has at most %d events", TABLE_EVENTS_MAX);
	*end = event;
	return err;
}
