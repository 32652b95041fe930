/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/code/addresses.h"
#include "post/model/model.h"

/* The loops that samples fell in. Set the book, and zero the rest. */
struct loop_gathering {
	struct address_book *book;
	struct map by_address; /* of struct gathered_loop *, or NULL where there is none */
	struct map loops;
};

/* Adds the time of a stack that ends at this address to the loop around it. NULL if there is none.
 */
const struct model_loop *loops_add(struct loop_gathering *gathering, struct dump_code_address code,
				   const struct model_stack *stack);

/* Examines those that matter, and lists them in the profile. */
void loops_finish(struct loop_gathering *gathering, struct model_profile *profile,
		  const struct model *model);
