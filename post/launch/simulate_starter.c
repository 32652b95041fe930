/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * dramtally-simulator OPTION... PROGRAM [ARGUMENT...]
 *
 * Does for our tool what the "valgrind" command would, without needing that to be installed, or
 * to be of the release that the tool was built with. Valgrind comes back here at every exec.
 */
#include <errno.h>
#include <fcntl.h>

#include "post/launch/program.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/plan/simulator_protocol.h"
#include "preload/common/settings/identity.h"
#include "preload/common/support/message.h"

/* Above the numbers that a script would pick. */
#define SPARE_DESCRIPTOR 200
/* Where the tool lies, less the address at which it puts a position-independent program. */
#define VALGRIND_ADDRESS (0x58000000 - 0x108000)

/*
 * Sets VALGRIND_LIB to the tool's directory. Valgrind puts that into LD_PRELOAD, which the loader
 * splits at spaces and colons, so a path with those is replaced by /proc/self/fd/N.
 */
static void name_directory(const char *tool)
{
	const char *inherited = getenv("VALGRIND_LIB");
	char directory[PATH_MAX], resolved[PATH_MAX];

	text_format(directory, sizeof(directory), "%.*s", (int)(text_base_name(tool) - tool - 1),
		    tool);
	if (strpbrk(directory, " :")) {
		AUTO_CLOSE int fd = open(directory, O_PATH);

		if (inherited && !strpbrk(inherited, " :") && realpath(inherited, resolved) &&
		    text_equal(resolved, directory))
			return;
		text_format(directory, sizeof(directory), "/proc/self/fd/%d",
			    fcntl(fd, F_DUPFD, SPARE_DESCRIPTOR));
	}
	setenv("VALGRIND_LIB", directory, 1);
}

static bool reaches_valgrind(const char *name)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *path;

	return program_find(name, &path, &arena) == 0 && program_image_end(path) > VALGRIND_ADDRESS;
}

int main(int argc, char **argv)
{
	char self[PATH_MAX], tool[PATH_MAX], **command = argv + 1;

	while (*command && text_starts_with(*command, "--"))
		command++;
	if (!*command)
		return message_usage("this is a part of 'dramtally simulate'; use that");
	if (identity_is_launcher(*command)) {
		message_note(
			"what %s starts is not simulated; in the script, put 'dramtally simulate' after %s and its options",
			*command, text_base_name(*command));
		execv(*command, command);
		return message_failure("cannot run '%s': %s; check its name, its mode and PATH",
				       *command, strerror(errno));
	}
	if (reaches_valgrind(*command))
		return message_failure(
			"the static data of %s, such as its COMMON blocks, reaches beyond the 1.4 GB at which Valgrind is loaded; allocate the large arrays, or on x86-64 use '--engine translator'",
			*command);

	layout_path(self, LAYOUT_LIBEXEC, SIMULATOR_STARTER);
	layout_path(tool, LAYOUT_LIBEXEC, SIMULATOR_TOOL "-" VALGRIND_ARCH "-linux");
	setenv("VALGRIND_LAUNCHER", self, 1);
	name_directory(tool);
	execv(tool, argv);
	return message_failure("cannot run %s: %s; install dramtally again", tool, strerror(errno));
}
