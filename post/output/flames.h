/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/profile.h"
#include "post/util/map.h"

/* A profile's stacks as a tree of names, as a flame graph and folded stacks want them. */
struct flame {
	const char *name;
	enum activity_kind activity; /* of a library's function or a wait; else ACTIVITY_OWN_CODE */
	const struct flame *caller;
	double seconds; /* with its callees */
	double own_seconds;
	struct map callees; /* of struct flame, by name */
};

/* The root, which has no name. */
const struct flame *flames_of(const struct model_profile *profile, struct arena *arena);
