/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs main() of each library that it is given, as Python runs a module: in a scope of its own. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int global = argv[i][0] == '+';
		void *plugin = dlopen(argv[i] + global, RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL));

		if (!plugin)
			return fprintf(stderr, "%s\n", dlerror());
	}
	for (int i = 1; i < argc; i++) {
		void *plugin = dlopen(argv[i] + (argv[i][0] == '+'), RTLD_NOW);
		int (*run)(int, char **) = (int (*)(int, char **))dlsym(plugin, "main");

		if (run(1, argv) != 0)
			return 1;
	}
	return 0;
}
