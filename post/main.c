/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/cli/command.h"
#include "post/cli/dispatch.h"
#include "preload/common/support/message.h"

int main(int argc, char **argv)
{
	static struct arena arena;
	char **words = argc > 0 ? argv + 1 : argv;

	return message_close_stdout(
		command_dispatch(root_command(&arena), PACKAGE_NAME, words, &arena));
}
