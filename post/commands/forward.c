/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/forward.h"

#include "post/support/memory.h"
#include "post/support/words.h"
#include "preload/base/text.h"

/* Open MPI's other way to name variables. It refuses to start if both ways are used. */
#define LIST_PARAMETER "mca_base_env_list"
#define LIST_VARIABLE "OMPI_MCA_" LIST_PARAMETER

/* Up to version 4, mpirun is a link to orterun. Later it is a program beside ompi_info. */
static bool is_open_mpi(const char *program, struct arena *arena)
{
	AUTO_FREE char *real = realpath(program, NULL);
	const char *name = real ? text_base_name(real) : "";

	if (text_equal(name, "orterun") || text_equal(name, "prterun"))
		return true;
	return text_equal(name, "mpirun") &&
	       access(FORMAT(arena, "%.*sompi_info", (int)(name - real), real), X_OK) == 0;
}

static char *extend_list(const char *list, const char *const *names, struct arena *arena)
{
	const char *chosen = getenv(LIST_VARIABLE "_delimiter");
	const char *delimiter = chosen ? chosen : ";";

	return FORMAT(arena, "%s%s%s", list, list[0] ? delimiter : "",
		      words_join(arena, names, delimiter, delimiter));
}

/* An -x holds for one program of "mpirun A : B" only. */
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
	const char *list = getenv(LIST_VARIABLE);

	if (!is_open_mpi(program, arena))
		return command;
	for (size_t i = 1; i + 1 < count; i++) {
		char **words;

		if (!text_equal(command[i], LIST_PARAMETER))
			continue;
		words = must_have(arena_copy(arena, command, (count + 1) * sizeof(*command)));
		words[i + 1] = extend_list(command[i + 1], names, arena);
		return words;
	}
	if (!list)
		return add_flags(command, names, arena);
	setenv(LIST_VARIABLE, extend_list(list, names, arena), 1);
	return command;
}
