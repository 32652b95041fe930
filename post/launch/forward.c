/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/launch/forward.h"

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/word_list.h"

/* Open MPI's other way to name variables. It refuses to start if both ways are used. */
#define LIST_PARAMETER "mca_base_env_list"
#define LIST_VARIABLE "OMPI_MCA_" LIST_PARAMETER

/* Up to version 4, mpirun is a link to orterun. Later it is a program beside ompi_info. */
static bool is_open_mpi(const char *directory, const char *name, struct arena *arena)
{
	if (text_equal(name, "orterun") || text_equal(name, "prterun"))
		return true;
	return text_equal(name, "mpirun") &&
	       access(FORMAT(arena, "%s/ompi_info", directory), X_OK) == 0;
}

static const char *list_in_file(const char *path, struct arena *arena)
{
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	char line[4096], value[sizeof(line)];

	while (file && fgets(line, sizeof(line), file))
		if (sscanf(line, " " LIST_PARAMETER " = %4095[^\n]", value) == 1)
			return FORMAT(arena, "%s", text_trim(value));
	return NULL;
}

/* The list that the environment, the user's file or the site's gives, or NULL. */
static const char *configured_list(const char *directory, struct arena *arena)
{
	const char *list = getenv(LIST_VARIABLE), *home = getenv("HOME");
	const char *files[] = {
		FORMAT(arena, "%s/.openmpi/mca-params.conf", home ? home : ""),
		text_equal(directory, "/usr/bin")
			? "/etc/openmpi/openmpi-mca-params.conf"
			: FORMAT(arena, "%s/../etc/openmpi-mca-params.conf", directory),
	};

	for (size_t i = 0; !list && i < ARRAY_SIZE(files); i++)
		list = list_in_file(files[i], arena);
	return list;
}

static char *extend_list(const char *list, const char *const *names, struct arena *arena)
{
	const char *chosen = getenv(LIST_VARIABLE "_delimiter");
	const char *delimiter = chosen ? chosen : ";";

	return FORMAT(arena, "%s%s%s", list, list[0] ? delimiter : "",
		      words_join(arena, names, delimiter, delimiter));
}

/*
 * Adds "-x NAME" for each variable. It is repeated for each program of "mpirun A : B", since it
 * applies to only one.
 */
static char **add_flags(char *const *command, const char *const *names, struct arena *arena)
{
	char **words = NULL;
	size_t count = 0;

	for (char *const *word = command; *word; word++) {
		*APPEND(arena, words, count) = *word;
		if (word != command && !text_equal(*word, ":"))
			continue;
		for (const char *const *name = names; *name; name++) {
			*APPEND(arena, words, count) = FORMAT(arena, "-x");
			*APPEND(arena, words, count) = FORMAT(arena, "%s", *name);
		}
	}
	*APPEND(arena, words, count) = NULL;
	return words;
}

char *const *forward_variables(const char *program, char *const *command, const char *const *names,
			       struct arena *arena)
{
	size_t count = words_count((const char *const *)command);
	AUTO_FREE char *directory = realpath(program, NULL);
	char *slash = directory ? strrchr(directory, '/') : NULL;
	const char *list;

	if (!slash)
		return command;
	*slash = '\0';
	if (!is_open_mpi(directory, slash + 1, arena))
		return command;
	for (size_t i = 1; i + 1 < count; i++) {
		char **words;

		if (!text_equal(command[i], LIST_PARAMETER))
			continue;
		words = must_have(arena_copy(arena, command, (count + 1) * sizeof(*command)));
		words[i + 1] = extend_list(command[i + 1], names, arena);
		return words;
	}
	list = configured_list(directory, arena);
	if (!list)
		return add_flags(command, names, arena);
	setenv(LIST_VARIABLE, extend_list(list, names, arena), 1);
	return command;
}
