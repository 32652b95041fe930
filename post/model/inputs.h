/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/*
 * The name of a file that both steps were given, with other contents; or NULL. One that only one of
 * them is known to have read says nothing.
 */
const char *input_that_differs(const struct model_step *a, const struct model_step *b);
