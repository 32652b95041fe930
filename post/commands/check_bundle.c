/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/check_bundle.h"

#include "post/launch/node_plan.h"
#include "preload/common/base/text.h"
#include "preload/common/support/message.h"
#include "preload/common/support/replace.h"

int check_write_bundle(const char *path, struct arena *arena)
{
	struct replacement replacement;
	char *text;
	int err;

	if (node_make_bundle(&text, arena) != 0)
		return EXIT_FAILURE;
	path = path ?: "dramtally.bundle";
	if (text_equal(path, "-")) {
		fputs(text, stdout);
		return EXIT_SUCCESS;
	}
	err = replace_begin(&replacement, path, arena);
	if (err == 0) {
		fputs(text, replacement.file);
		err = replace_finish(&replacement);
	}
	if (err < 0)
		return message_failure("cannot write %s: %s; name another file", path,
				       strerror(-err));
	message_note(
		"wrote %s. It is plain text about the processor and its counters, and names no host, user or job",
		path);
	return EXIT_SUCCESS;
}
