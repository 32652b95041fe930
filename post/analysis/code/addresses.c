/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/code/addresses.h"

#include <inttypes.h>

#include "post/analysis/code/libraries.h"
#include "post/loops/loops.h"
#include "preload/common/base/text.h"

static const char *printable(const char *text, struct arena *arena)
{
	char *copy = FORMAT(arena, "%s", text ?: "");

	text_make_printable(copy);
	return copy;
}

static uint64_t key_of(struct dump_code_address code)
{
	return code.address ^ (uint64_t)code.object << 48;
}

static const char *name_by_offset(const struct address_book *book,
				  const struct known_address *known, struct dump_code_address code)
{
	uint64_t start =
		known->binary ? binary_code(known->binary, code.address).address : code.address;

	return FORMAT(book->arena, "%s+0x%" PRIx64, known->object, start);
}

static void add_places(struct address_book *book, struct known_address *known,
		       struct dump_code_address code)
{
	struct source_line unknown = {};
	struct source_lines lines = known->binary ? binary_source_lines(known->binary, code.address)
						  : (struct source_lines){ &unknown, 1 };

	known->symbol = lines.items->function;
	FOR_EACH(line, lines.items, lines.count) {
		const char *function = line->function ?: name_by_offset(book, known, code), *path;

		if (is_from_system_header(function, line->path))
			continue;
		path = printable(line->line ? line->path : NULL, book->arena);
		*APPEND(book->scratch, known->places, known->place_count) =
			(struct place){ printable(function, book->arena), text_base_name(path),
					path, line->path ? line->line : 0 };
	}
}

static struct known_address *look_up(struct address_book *book, struct dump_code_address code)
{
	struct known_address *known =
		MAP_GET(&book->addresses, key_of(code), struct known_address, book->scratch);
	const struct dump_object *object = &book->sums->objects[code.object];

	if (known->is_looked_up)
		return known;
	known->is_looked_up = true;
	known->object = printable(text_base_name(object->path), book->arena);
	known->activity = activity_of_object(object->path);
	known->is_ours = text_starts_with(known->object, "libdramtally");
	/* These have many files, and nothing in them that we would name. */
	if (known->activity == ACTIVITY_MPI || known->activity == ACTIVITY_FORK_JOIN ||
	    known->is_ours)
		return known;
	known->binary = symbols_binary(book->symbols, object);
	if (known->activity == ACTIVITY_OWN_CODE)
		add_places(book, known, code);
	else if (known->binary)
		known->symbol = binary_function(known->binary, code.address);
	return known;
}

const struct known_address *address_look_up(struct address_book *book,
					    struct dump_code_address code)
{
	return code.object < 0 ? NULL : look_up(book, code);
}

const char *address_import(struct address_book *book, struct dump_code_address code)
{
	struct known_address *known = code.object < 0 ? NULL : look_up(book, code);

	if (!known || !known->binary)
		return NULL;
	if (!known->has_import)
		known->import = binary_import_called_at(known->binary, code.address);
	known->has_import = true;
	return known->import;
}

/* GCC records its flags, of which the last -O holds. Without one it does not optimise. */
static bool flags_rule_out_optimising(const char *producer, bool *are_recorded)
{
	const char *level = NULL;

	for (const char *found = producer; (found = strstr(found, " -O")); found++)
		level = found + strlen(" -O");
	*are_recorded = level || strstr(producer, " -g");
	return !level || level[0] == '0' || level[0] == 'g';
}

const struct build *address_build(struct address_book *book, struct dump_code_address code)
{
	const struct known_address *known = address_look_up(book, code);
	struct code_bytes function;
	struct build *build;
	bool has_flags;

	if (!known || !known->binary)
		return NULL;
	function = binary_code(known->binary, code.address);
	build = MAP_GET(&book->builds,
			key_of((struct dump_code_address){ code.object, function.address }),
			struct build, book->arena);
	if (build->object)
		return build;
	*build = (struct build){
		known->object, printable(book->sums->objects[code.object].path, book->arena),
		printable(known->symbol ?: name_by_offset(book, known, code), book->arena),
		printable(known->activity == ACTIVITY_OWN_CODE
				  ? binary_producer(known->binary, code.address)
				  : NULL,
			  book->arena)
	};
	build->is_unoptimised = flags_rule_out_optimising(build->producer, &has_flags);
	if (!has_flags)
		build->is_unoptimised = function_is_unoptimised(&function);
	return build;
}
