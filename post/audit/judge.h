/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/figure.h"

/* Whether a count agrees with known work. docs/user/calibrate.md has the limits. */

enum audit_result {
	AUDIT_PASSED,
	AUDIT_FAILED,
	/* the counters could not be read, or others' traffic may explain an excess */
	AUDIT_UNCLEAR,
};

const char *audit_result_name(enum audit_result result);

enum audit_subject {
	AUDIT_FLOPS,
	AUDIT_BYTES,
	AUDIT_FILLS, /* a thread's own, which may lack most of a stream */
};

/* With counts_others, too high a count is unclear and no failure. */
enum audit_result audit_judge(enum audit_subject subject, const struct figure *counted,
			      double expected, bool counts_others);

/* What is known of a socket's channels in one direction. */
struct channel_standard {
	double median; /* of those that counted anything to speak of */
	size_t count;
	size_t silent;
	double ratio; /* of the socket's count to the known work; NAN if there is none */
	bool is_even; /* the work used all the socket's cores, and so all its channels alike */
};

struct channel_standard audit_measure_channels(const double *counts, size_t count);

enum audit_result audit_judge_channel(const struct channel_standard *standard, double counted);
