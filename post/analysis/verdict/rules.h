/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/verdict/roofs.h"
#include "post/model/report.h"

/* Never NULL; it lives as long as the model. */
const struct verdict *verdict_reach(struct model *model, const struct roofs *roofs,
				    struct findings findings);

/* Finds the roofs and the findings, and reaches the verdict. The result lives as long as the model.
 */
struct report report_of(struct model *model, const struct roof_request *request);
