/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/finding.h"

/* All that is printed about a job. Outputs choose from it, and compute no figure of their own. */
struct report {
	const struct model *model;
	const struct roofs *roofs;
	const struct verdict *verdict;
	struct findings findings;

	/* How the user wants it shown: */
	const struct view *view; /* what --by asked for, or NULL */
	size_t top;		 /* how many of its first rows; 0 for all */
	bool verbose;		 /* the summary may be longer than the screen */
	/* The arguments that "dramtally report" needs to find this job, if any. */
	const char *selection;
	bool selection_is_news; /* the user did not type them, and so has to be told */
};
