/* SPDX-License-Identifier: BSD-3-Clause */
/* Each three bytes of the input overwrite one of a small library, whose code is then looked at. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "post/symbols/elf_code.h"
#include "preload/common/base/macro.h"

/* Where the code of so small a library is. */
#define CODE_START 0x1000
#define CODE_BYTES 0x140

static char original[1 << 16];

static size_t read_library(void)
{
	const struct link_map *library = dlopen("libdl.so.2", RTLD_NOW);
	FILE *file = library ? fopen(library->l_name, "r") : NULL;
	size_t size;

	if (!file)
		abort();
	size = fread(original, 1, sizeof(original), file);
	fclose(file);
	elf_version(EV_CURRENT);
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static size_t file_size;
	char *copy = malloc(file_size = file_size ?: read_library());
	Elf *elf;

	memcpy(copy, original, file_size);
	for (size_t i = 0; i + 2 < size; i += 3)
		copy[(size_t)(data[i] << 8 | data[i + 1]) % file_size] = (char)data[i + 2];
	elf = elf_memory(copy, file_size);
	for (uint64_t address = CODE_START; elf && address < CODE_START + CODE_BYTES; address++) {
		struct code_bytes section = elf_code_at(elf, address);

		elf_import_called_at(elf, address);
		if (section.bytes && elf_function_in(elf, section, address).size > section.size)
			abort();
	}
	elf_end(elf);
	free(copy);
	return 0;
}
