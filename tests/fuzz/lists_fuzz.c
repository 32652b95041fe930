/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdint.h>
#include <string.h>

#include "post/slurm/host_list.h"
#include "post/util/typed_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = {};
	const char *text = arena_printf(&arena, "%.*s", (int)size, size ? (const char *)data : "");
	struct typed_list list = {};
	const char **names = NULL;
	size_t count = host_list_expand(text, &names, &arena);

	FOR_EACH(name, names, count)
		if (strpbrk(*name, "[,") || strlen(host_short_name(*name, &arena)) > strlen(*name))
			abort();
	typed_list_add(&list, text, " ", &arena);
	FOR_EACH(item, list.items, list.count)
		if (!strstr(text, *item))
			abort();
	if (!list.count || count > HOST_LIST_MAX)
		abort();
	return 0;
}
