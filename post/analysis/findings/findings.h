/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/finding.h"

/* What to fix in a job. The result lives as long as the model. */
struct findings findings_make(struct model *model, const struct roofs *roofs);

/* Do its threads wait so much for CPUs that their other waits say nothing? */
bool job_lacks_cpus(const struct model *model);
