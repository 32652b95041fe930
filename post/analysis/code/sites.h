/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* Sums the profile's stacks by line, by caller and by wait, and gives functions their places. */
void sites_finish(struct model_profile *profile, struct model *model);
