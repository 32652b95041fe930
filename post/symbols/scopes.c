/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/symbols/scopes.h"

#include <dwarf.h>

#include "post/symbols/inlining.h"
#include "post/symbols/readable.h"
#include "preload/common/base/text.h"

/*
 * Finds the compilation unit that holds the address, and makes the address relative to it. It tries
 * each unit, since clang writes no .debug_aranges.
 */
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t *address)
{
	Dwarf_Die *unit = NULL;
	Dwarf_Addr bias;

	while ((unit = dwfl_module_nextcu(module, unit, &bias)))
		if (dwarf_haspc(unit, *address - bias) > 0) {
			*address -= bias;
			return unit;
		}
	return NULL;
}

/*
 * If several lines have this address, takes the first. At a function's entry that is the line of
 * its declaration.
 */
static struct source_line find_line(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	Dwarf_Lines *lines;
	size_t count;
	int number;

	if (!line || dwarf_getsrclines(unit, &lines, &count) != 0)
		return (struct source_line){};
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *other = dwarf_onesrcline(lines, i);
		Dwarf_Addr start;
		bool ends;

		if (dwarf_lineaddr(other, &start) == 0 && start == address &&
		    dwarf_lineendsequence(other, &ends) == 0 && !ends) {
			line = other;
			break;
		}
	}
	if (dwarf_lineno(line, &number) != 0 || number <= 0)
		return (struct source_line){};
	return (struct source_line){ .path = dwarf_linesrc(line, NULL, NULL), .line = number };
}

static const char *find_inlined(Dwarf_Die *unit, uint64_t address)
{
	AUTO_FREE Dwarf_Die *scopes = NULL;
	int count = dwarf_getscopes(unit, address, &scopes);

	for (int i = 0; i < count; i++) {
		Dwarf_Addr entry;

		/* At its very entry, the line is still that of the function around it. */
		if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine &&
		    (dwarf_entrypc(&scopes[i], &entry) != 0 || entry != address))
			return die_symbol(&scopes[i]);
	}
	return NULL;
}

struct source_line scopes_source_line(Dwfl_Module *module, uint64_t address)
{
	Dwarf_Die *unit = find_unit(module, &address);
	struct source_line found = {};

	if (unit) {
		found = find_line(unit, address);
		found.function = find_inlined(unit, address);
	}
	return found;
}

struct search {
	struct source_line region;
	const char *best;
	int best_line;
};

/* libdw 0.188 and older take file 0, which DWARF 5 made the unit's own, for no file. */
static const char *file_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

/* Keeps the function whose heading comes last before the region. Lambdas are part of theirs. */
static int consider(Dwarf_Die *function, void *context)
{
	const char *name = dwarf_diename(function), *file = file_of(function);
	struct search *search = context;
	int line;

	if (name && file && !symbol_is_nameless_region(name) && !text_equal(name, "operator()") &&
	    text_equal(text_base_name(file), text_base_name(search->region.path)) &&
	    dwarf_decl_line(function, &line) == 0 && line <= (int)search->region.line &&
	    line > search->best_line) {
		search->best = die_symbol(function);
		search->best_line = line;
	}
	return DWARF_CB_OK;
}

const char *scopes_around_region(Dwfl_Module *module, uint64_t address)
{
	Dwarf_Die *unit = find_unit(module, &address);
	struct search search = {};

	if (unit)
		search.region = find_line(unit, address);
	if (search.region.path)
		dwarf_getfuncs(unit, consider, &search, 0);
	return search.best;
}
