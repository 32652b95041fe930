/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/inputs.h"

#include "preload/common/base/text.h"

const char *input_that_differs(const struct model_step *a, const struct model_step *b)
{
	FOR_EACH(of_a, a->inputs, a->input_count)
		FOR_EACH(of_b, b->inputs, b->input_count)
			if (text_equal(of_a->name, of_b->name) &&
			    (of_a->bytes != of_b->bytes || of_a->hash != of_b->hash))
				return of_a->name;
	return NULL;
}
