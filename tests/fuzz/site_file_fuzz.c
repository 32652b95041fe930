/* SPDX-License-Identifier: BSD-3-Clause */
#include <string.h>

#include "preload/common/settings/site_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_FREE char *text = calloc(size + 1, 1);
	struct settings settings;
	struct site_file file;

	memcpy(text, data, size);
	site_file_parse(&file, text, size, "site.conf", &arena);
	if (file.warning && strpbrk(file.warning, "\r\n\033"))
		abort();
	/* The TaskProlog prints each value on a line of its own. */
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (file.values[i] &&
		    (strpbrk(file.values[i], "\r\n") ||
		     setting_parse(&settings_table[i], file.values[i], &settings) < 0))
			abort();
	return 0;
}
