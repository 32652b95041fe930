/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/symbols/readable.h"

#include <ctype.h>
#include <dlfcn.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz0123456789_"

/* The C++ library is loaded only if needed, so that we do not depend on it. Free the result. */
static char *demangle(const char *symbol)
{
	static char *(*cxa_demangle)(const char *, char *, size_t *, int *);
	static bool tried;
	int status;

	if (!tried) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		cxa_demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
		tried = true;
	}
	return cxa_demangle ? cxa_demangle(symbol, NULL, NULL, &status) : NULL;
}

/* Going left from "end", the first such character outside all brackets, or NULL. */
static char *find_outside_brackets(const char *name, char *end, char wanted)
{
	int depth = 0;

	while (end-- > name) {
		depth += (strchr(")>]}", *end) != NULL) - (strchr("(<[{", *end) != NULL);
		if (depth == 0 && *end == wanted)
			return end;
	}
	return NULL;
}

/* "void ns::f<3>(int) const" becomes "ns::f<3>". Only templates have their result's type. */
static char *cut_signature(char *name)
{
	char *last = strrchr(name, ')'), *end, *space, *keyword;

	end = last && !strchr(last, ':') ? find_outside_brackets(name, last + 1, '(') : NULL;
	if (!end || end == name)
		return name;
	*end = '\0';
	if (end[-1] != '>')
		return name;
	keyword = strstr(name, "operator");
	space = find_outside_brackets(name, keyword ? keyword : end, ' ');
	return space ? space + 1 : name;
}

static char *readable_cxx(char *name, struct arena *arena)
{
	AUTO_FREE char *full = demangle(name);

	return full ? FORMAT(arena, "%s", cut_signature(full)) : name;
}

static char *in_module(const char *module, const char *separator, size_t separator_length,
		       struct arena *arena)
{
	return FORMAT(arena, "%.*s::%s", (int)(separator - module), module,
		      separator + separator_length);
}

/* Flang: _QMsolverFouterPinner, where capitals lead the parts and the names are in lower case. */
static char *readable_flang(const char *parts, struct arena *arena)
{
	char *name = NEW(arena, char, 2 * strlen(parts) + 1), *end = name;

	for (; *parts; parts++)
		if (!isupper((unsigned char)*parts))
			*end++ = *parts;
		else if (end > name)
			end = stpcpy(end, "::");
	return name;
}

/* One underscore after a lower-case name, or with Intel's compilers after module_mp_name. */
static char *readable_plain_fortran(char *name, struct arena *arena)
{
	size_t length = strlen(name);
	const char *separator;

	if (!islower((unsigned char)name[0]) || strspn(name, LOWER_CASE) != length ||
	    name[length - 1] != '_')
		return name;
	name[length - 1] = '\0';
	separator = strstr(name, "_mp_");
	return separator ? in_module(name, separator, 4, arena) : name;
}

char *symbol_readable(const char *symbol, bool may_be_fortran, struct arena *arena)
{
	/* No language allows a dot in a name, so compilers add theirs after one. */
	size_t length = symbol[0] ? 1 + strcspn(symbol + 1, ".@") : 0;
	char *name = must_have(arena_strndup(arena, symbol, length));
	const char *separator = strstr(name, "_MOD_");

	if (text_starts_with(name, "_Z"))
		return readable_cxx(name, arena);
	if (text_starts_with(name, "__") && separator && separator > name + 2)
		return in_module(name + 2, separator, 5, arena);
	if (text_equal(name, "MAIN__") || text_equal(name, "_QQmain"))
		return FORMAT(arena, "MAIN");
	if (text_starts_with(name, "_Q") && name[2] && strchr("MFP", name[2]) &&
	    islower((unsigned char)name[3]))
		return readable_flang(name + 2, arena);
	return may_be_fortran ? readable_plain_fortran(name, arena) : name;
}

bool symbol_implies_fortran(const char *symbol)
{
	static const char *const prefixes[] = {
		"_gfortran_", "for_set_", "for_write_", "for_stop", "_FortranA", "pgf90", "MAIN__",
	};

	FOR_EACH(prefix, prefixes, ARRAY_SIZE(prefixes))
		if (text_starts_with(symbol, *prefix))
			return true;
	return false;
}

bool symbol_is_nameless_region(const char *symbol)
{
	return text_starts_with(symbol, ".omp") || text_starts_with(symbol, "__omp_outlined");
}
