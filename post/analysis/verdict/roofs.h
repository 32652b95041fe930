/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/roofs.h"

/* What the user said. A zeroed request means the user's calibrations, and then the site's. */
struct roof_request {
	const char *path;	     /* a calibration, or a directory of them, to use instead */
	double gigabytes_per_second; /* this and the next: of the job's cores on one node; or 0 */
	double gigaflops_per_second;
	bool whole_sockets; /* a socket's roofs are for all its cores, whatever the job had of them
			     */
};

/*
 * Never NULL; it lives as long as the model. A calibration that cannot be read, or a roof that the
 * job exceeds, becomes one of the model's warnings.
 */
const struct roofs *roofs_find(struct model *model, const struct roof_request *request);
