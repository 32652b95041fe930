/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/* The sets of core events that the processor table has for this processor. */

/* The first of the processor's FLOP or fill sets that is for this kind of core, or NULL. */
const struct section *core_set_find(const struct probe *probe, const struct core_kind *kind,
				    enum section_kind wanted);

/* 0, or -EILSEQ if neither the table's terms nor its name give a code here. */
int core_event_encode(const struct core_kind *kind, const struct table_event *entry,
		      struct plan_event *event);
