/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/report.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/word_list.h"

struct report report_of(struct model *model, const struct roof_request *request)
{
	const struct roofs *roofs = roofs_find(model, request);

	return (struct report){ model, roofs, verdict_reach(model, roofs) };
}

void summary_print(FILE *out, struct model *model, const char *directory)
{
	AUTO_ARENA struct arena arena = {};
	struct report report = report_of(model, &(struct roof_request){});

	if (directory) {
		report.selection = FORMAT(&arena, " %s", words_quote(&arena, directory));
		report.selection_is_news = true;
	}
	format_text.print(out, &report, &arena);
}
