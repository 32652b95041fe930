/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Runs main() of each library that it is given, as Python runs a module: in a scope of its own.
 * "-LIBRARY" only opens it, and "+LIBRARY" opens it for all to see.
 */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int global = argv[i][0] == '+', runs = !global && argv[i][0] != '-';
		void *plugin =
			dlopen(argv[i] + !runs, RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL));

		if (!plugin)
			return fprintf(stderr, "%s\n", dlerror());
		if (runs && ((int (*)(int, char **))dlsym(plugin, "main"))(1, argv) != 0)
			return 1;
	}
	return 0;
}
