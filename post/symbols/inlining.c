/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/symbols/inlining.h"

#include <dwarf.h>

#include "post/util/map.h"

#define DEPTH_MAX 64

/* One stretch of the code of a unit or a function. */
struct range {
	uint64_t start;
	uint64_t end;
	Dwarf_Die die;
	struct ranges *functions; /* of a unit; all its ranges share them */
};

struct ranges {
	struct range *items;
	size_t count;
	bool is_read;
};

struct inlining {
	struct arena *arena;
	Dwarf_Addr bias;
	struct ranges units;
};

static void add_ranges(struct ranges *ranges, Dwarf_Die *die, struct ranges *functions,
		       struct arena *arena)
{
	Dwarf_Addr base, start, end;

	/* The linker leaves the functions that it has discarded at 0. */
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start > 0)
			*APPEND(arena, ranges->items, ranges->count) =
				(struct range){ start, end, *die, functions };
}

static int by_start(const void *a, const void *b)
{
	return ORDER(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static struct range *find_range(const struct ranges *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 && address < ranges->items[low - 1].end ? &ranges->items[low - 1] : NULL;
}

struct inlining *inlining_open(Dwfl_Module *module, struct arena *arena)
{
	struct inlining *inlining = NEW(arena, struct inlining, 1);

	inlining->arena = arena;
	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &inlining->bias));)
		add_ranges(&inlining->units, unit, NEW(arena, struct ranges, 1), arena);
	SORT(inlining->units.items, inlining->units.count, by_start);
	return inlining;
}

/* A function may stand in a namespace, a module, a class or, if outlined, in another function. */
static void find_functions(struct ranges *functions, Dwarf_Die *parent, int depth,
			   struct arena *arena)
{
	Dwarf_Die die;

	if (depth == DEPTH_MAX || dwarf_child(parent, &die) != 0)
		return;
	do {
		if (dwarf_tag(&die) == DW_TAG_subprogram)
			add_ranges(functions, &die, NULL, arena);
		if (dwarf_tag(&die) != DW_TAG_inlined_subroutine)
			find_functions(functions, &die, depth + 1, arena);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static struct range *find_function(struct inlining *inlining, struct range *unit, uint64_t address)
{
	struct ranges *functions = unit->functions;

	if (!functions->is_read) {
		find_functions(functions, &unit->die, 0, inlining->arena);
		SORT(functions->items, functions->count, by_start);
		functions->is_read = true;
	}
	return find_range(functions, address);
}

/* Moves to the function that was inlined into this scope at the address, through any blocks. */
static bool enter_inlined(Dwarf_Die *scope, uint64_t address, int depth)
{
	Dwarf_Die die;

	if (depth == DEPTH_MAX || dwarf_child(scope, &die) != 0)
		return false;
	do {
		Dwarf_Die inner = die;
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine
			    ? dwarf_haspc(&die, address) > 0
			    : tag == DW_TAG_lexical_block &&
				      enter_inlined(&inner, address, depth + 1)) {
			*scope = inner;
			return true;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

static const char *whole_path(Dwarf_Die *unit, const char *path, struct arena *arena)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (!path || path[0] == '/' || !directory)
		return path;
	return FORMAT(arena, "%s/%s", directory, path);
}

static void set_call_site(struct source_line *caller, Dwarf_Die *unit, Dwarf_Die *inlined,
			  struct arena *arena)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return;
	caller->path = whole_path(unit, dwarf_filesrc(files, file, NULL, NULL), arena);
	caller->line = (unsigned int)line;
}

const char *die_symbol(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	if (dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute))
		return dwarf_formstring(&attribute);
	return dwarf_diename(function);
}

struct source_lines inlining_lines(struct inlining *inlining, uint64_t address)
{
	struct arena *arena = inlining->arena;
	struct range *unit = find_range(&inlining->units, address -= inlining->bias);
	struct range *function = unit ? find_function(inlining, unit, address) : NULL;
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	struct source_lines lines = {};
	struct source_line *last = APPEND(arena, lines.items, lines.count);
	Dwarf_Die scope = function ? function->die : (Dwarf_Die){};
	int number;

	while (function && lines.count < DEPTH_MAX && enter_inlined(&scope, address, 0)) {
		set_call_site(last, &unit->die, &scope, arena);
		last = APPEND(arena, lines.items, lines.count);
		last->function = die_symbol(&scope);
	}
	if (line && dwarf_lineno(line, &number) == 0 && number > 0) {
		last->path = whole_path(&unit->die, dwarf_linesrc(line, NULL, NULL), arena);
		last->line = (unsigned int)number;
	}
	return lines;
}

const char *inlining_producer(struct inlining *inlining, uint64_t address)
{
	struct range *unit = find_range(&inlining->units, address - inlining->bias);
	Dwarf_Attribute attribute;

	return unit ? dwarf_formstring(dwarf_attr(&unit->die, DW_AT_producer, &attribute)) : NULL;
}
