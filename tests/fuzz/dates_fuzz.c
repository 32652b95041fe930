/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/util/dates.h"
#include "preload/common/base/arena.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = {};
	const char *text = arena_printf(&arena, "%.*s", (int)size, size ? (const char *)data : "");
	time_t first, second;
	struct date_text written;

	setenv("TZ", "UTC0", 0);
	if (date_parse(text, 1773479702, &first) < 0)
		return 0;
	written = date_format((double)first, "%Y-%m-%dT%H:%M:%S");
	if (written.text[0] && (date_parse(written.text, 0, &second) < 0 || second != first))
		abort();
	return 0;
}
