/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/launch/launch.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "post/launch/child.h"
#include "post/launch/forward.h"
#include "post/launch/nothing_recorded.h"
#include "post/launch/program.h"
#include "post/launch/run_summary.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/identity.h"
#include "preload/common/settings/spool.h"
#include "preload/common/settings/variables.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"
#include "preload/common/support/word_list.h"
#include "preload/common/translation/protocol.h"

#define LIBRARY "libdramtally.so"
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct start {
	const char *const *wrapper;
	char *const *command;
	const char *program;
	const char *run_id; /* NULL if nobody waits for a summary */
	struct arena *arena;
};

static int set_variable(const struct command_option *option, const char *text)
{
	const struct setting *setting = option->target;
	const char *value = text ? text : "1";

	if (setting_parse(setting, value, &(struct settings){ 0 }) < 0)
		return message_usage("--%s takes %s, not '%s'", option->name,
				     setting_expects(setting), value);
	setenv(setting->variable, value, 1);
	return 0;
}

const struct command_option *launch_options(struct arena *arena)
{
	struct command_option *options = NEW(arena, struct command_option, SETTING_COUNT + 1);
	struct command_option *next = options;

	FOR_EACH(setting, settings_table, SETTING_COUNT) {
		bool is_dir = setting->offset == offsetof(struct settings, dir);
		bool shows_default = setting->argument && setting->fallback[0];

		if (setting->site_only)
			continue;
		*next++ = (struct command_option){
			.name = setting->name,
			.letter = is_dir ? 'o' : 0,
			.value = setting->argument,
			.help = FORMAT(arena, "%s (%s%s%s)", setting->help, setting->variable,
				       shows_default ? "; default " : "",
				       shows_default ? setting->fallback : ""),
			.parse = set_variable,
			.target = (void *)setting,
			.completion = is_dir ? COMPLETE_DIRECTORIES : COMPLETE_CHOICES,
		};
	}
	return options;
}

void launch_load_settings(struct settings *settings, struct arena *arena)
{
	struct settings users;

	settings_from_environment(&users, arena);
	settings_load(settings, arena);
	if (settings->disable && !users.disable) {
		setenv("DRAMTALLY_DISABLE", "0", 1);
		settings->disable = false;
	}
}

static const char *advise_on_missing(const char *name, struct arena *arena)
{
	const char *here;

	if (strchr(name, ' '))
		return "give the program and its arguments as separate words, or use sh -c '...'";
	if (name[strcspn(name, "=/")] == '=')
		return "set variables in front of 'dramtally', or write 'env' in front of them";
	if (strchr(name, '/'))
		return "check the path";
	if (program_find(FORMAT(arena, "./%s", name), &here, arena) == 0)
		return FORMAT(arena, "did you mean '%s'?", here);
	return "check its spelling and your PATH";
}

static const char *explain_refusal(const char *name, int err)
{
	if (err == -EISDIR)
		return "is a directory; name a program";
	if (strchr(name, '/') && program_cannot_start(program_kind_of(name)))
		return program_obstacle(name);
	return "may not be run; check its permissions, or try chmod +x";
}

int launch_find_program(const char *name, const char **path, struct arena *arena)
{
	int err = program_find(name, path, arena);

	if (err == 0)
		return 0;
	if (err == -ENOENT) {
		message_note("'%s' was not found; %s", name, advise_on_missing(name, arena));
		return EXIT_NOT_FOUND;
	}
	message_note("'%s' %s", name, explain_refusal(name, err));
	return EXIT_CANNOT_RUN;
}

/* Puts the item first in a list with colons, or last. */
static void extend_variable(const char *name, const char *item, bool first, struct arena *arena)
{
	const char *old = getenv(name);

	if (old && old[0])
		item = FORMAT(arena, "%s:%s", first ? item : old, first ? old : item);
	setenv(name, item, 1);
}

/* Puts one of our libraries first in LD_PRELOAD. Returns what is wrong, or NULL. */
static const char *add_library(const char *library, struct arena *arena)
{
	char path[PATH_MAX];
	const char *name = path, *preload = getenv("LD_PRELOAD");

	if (layout_path(path, LAYOUT_LIB, library) < 0 || access(path, R_OK) < 0)
		return FORMAT(arena, "%s cannot be read; install dramtally again", path);
	if (strchr(path, ':') || (strchr(path, ' ') && strchr(path, ';')))
		return FORMAT(
			arena,
			"the loader cannot take the path %s; move dramtally to a directory with no ':' or ';' in its name",
			path);
	/* The loader cuts LD_PRELOAD at spaces, but not its search path. */
	if (strchr(path, ' ')) {
		*strrchr(path, '/') = '\0';
		extend_variable("LD_LIBRARY_PATH", path, false, arena);
		name = library;
	}
	if (!preload || !text_starts_with(preload, name))
		extend_variable("LD_PRELOAD", name, true, arena);
	return NULL;
}

/* The translator comes second, so that its constructor runs first. */
static const char *add_libraries(bool translates, struct arena *arena)
{
	const char *preload = variable_text("LD_PRELOAD"), *fault = NULL;

	if (translates && !strstr(preload, TRANSLATOR_LIBRARY))
		fault = add_library(TRANSLATOR_LIBRARY, arena);
	return fault ? fault : add_library(LIBRARY, arena);
}

/*
 * Makes the output directory absolute, since the command may change its directory, and a launcher
 * may start its tasks in another.
 */
static void fix_dir(struct settings *settings, struct arena *arena)
{
	AUTO_FREE char *here = get_current_dir_name();

	if (spool_is_in_use(settings))
		return;
	if (settings->dir[0] != '/' && here)
		settings->dir =
			FORMAT(arena, "%s/%s", here,
			       settings->dir + (text_starts_with(settings->dir, "./") ? 2 : 0));
	setenv("DRAMTALLY_DIR", settings->dir, 1);
}

static const char *const *list_our_variables(struct arena *arena)
{
	const char *preload = getenv("LD_PRELOAD");
	const char **names = NULL;
	size_t count = 0;

	if (preload)
		*APPEND(arena, names, count) = "LD_PRELOAD";
	if (preload && text_starts_with(preload, LIBRARY) && getenv("LD_LIBRARY_PATH"))
		*APPEND(arena, names, count) = "LD_LIBRARY_PATH";
	for (char **entry = environ; *entry; entry++)
		if (text_starts_with(*entry, "DRAMTALLY_"))
			*APPEND(arena, names, count) =
				FORMAT(arena, "%.*s", (int)strcspn(*entry, "="), *entry);
	*APPEND(arena, names, count) = NULL;
	return names;
}

static int execute(char *const *words, struct arena *arena)
{
	const char *path;
	int error;

	/* If the kernel refuses an ELF file, execvp() would have a shell read it as a script. */
	if (program_find(words[0], &path, arena) == 0 && program_kind_of(path) != PROGRAM_NOT_ELF)
		execv(path, words);
	else
		execvp(words[0], words);
	error = errno;
	/* The file was there a moment ago, so what is missing is its loader or interpreter. */
	message_note("cannot run '%s': %s", words[0],
		     error == ENOENT
			     ? "its interpreter is missing; check its #! line, or rebuild it here"
			     : strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static char **wrap(const char *const *wrapper, char *const *command, struct arena *arena)
{
	size_t before = words_count(wrapper), after = words_count((const char *const *)command);
	char **words = NEW(arena, char *, before + after + 1);

	memcpy(words, wrapper, before * sizeof(*words));
	memcpy(words + before, command, after * sizeof(*words));
	return words;
}

static int start_command(void *data)
{
	const struct start *start = data;
	struct arena *arena = start->arena;
	char *const *command;

	setenv(VARIABLE_RUN,
	       FORMAT(arena, "%d%s%s", getpid(), start->run_id ? " " : "",
		      start->run_id ? start->run_id : ""),
	       1);
	command =
		forward_variables(start->program, start->command, list_our_variables(arena), arena);
	return execute(start->wrapper ? wrap(start->wrapper, command, arena) : command, arena);
}

/* In "dramtally run srun dramtally simulate ./app", the outer one waits for this job. */
static const char *inherited_run_id(struct arena *arena)
{
	const char *run = getenv(VARIABLE_RUN);
	const char *space = run ? strchr(run, ' ') : NULL;

	return space ? FORMAT(arena, "%s", space + 1) : NULL;
}

/* By convention these two statuses come with a message, from execute() or from a shell. */
static bool never_started(int wait_status)
{
	return WIFEXITED(wait_status) && (WEXITSTATUS(wait_status) == EXIT_CANNOT_RUN ||
					  WEXITSTATUS(wait_status) == EXIT_NOT_FOUND);
}

static int run_and_summarise(struct start *start, const struct settings *settings, bool warned)
{
	uint64_t began_ns = clock_ns(CLOCK_REALTIME);
	char *id = NEW(start->arena, char, JOB_ID_SIZE);
	int status;

	identity_new_job_id(id);
	start->run_id = id;
	status = child_run(start_command, start);
	if (status < 0)
		return message_failure("cannot start a process: %s; check 'ulimit -u'",
				       strerror(-status));
	/* If the summary cannot be written, we must still end as the command did. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!summarise_launch(settings, id, began_ns, start->arena) && !warned &&
	    !never_started(status))
		explain_nothing_recorded(start->command, status, settings, start->arena);
	return child_end_alike(status);
}

static bool uses_translator(const struct settings *settings, bool has_wrapper,
			    const struct launch *launch)
{
	const char *obstacle;

	if (getenv(VARIABLE_SIMULATE))
		return true;
	if (!settings->estimate || has_wrapper)
		return false;
	obstacle = estimate_obstacle();
	if (!obstacle)
		return true;
	if (launch->task <= 0)
		message_note("running the command without an estimate: %s", obstacle);
	setenv("DRAMTALLY_ESTIMATE", "0", 1);
	return false;
}

int launch_command(const char *const *wrapper, char *const *command, struct arena *arena)
{
	struct start start = { .wrapper = wrapper, .command = command, .arena = arena };
	int status = launch_find_program(command[0], &start.program, arena);
	const char *fault, *obstacle;
	struct settings settings;
	struct launch launch;

	if (status)
		return status;
	launch_load_settings(&settings, arena);
	if (settings.disable)
		return execute(command, arena);

	identity_find_launch(&launch);
	fault = add_libraries(uses_translator(&settings, wrapper, &launch), arena);
	obstacle = program_obstacle(start.program);
	if (fault && launch.local_task <= 0)
		message_note("running the command unprofiled: %s", fault);
	if (fault)
		return execute(command, arena);
	if (obstacle && launch.local_task <= 0)
		message_note("%s %s", command[0], obstacle);

	fix_dir(&settings, arena);
	if (!launch.is_task)
		return run_and_summarise(&start, &settings, obstacle);
	start.run_id = inherited_run_id(arena);
	return start_command(&start);
}
