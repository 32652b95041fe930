/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/finding.h"

#define FINDING_ROW(constant, name, verdict, headline) { name, verdict, headline },
const struct finding_kind_info finding_kinds[FINDING_KIND_COUNT] = { FINDING_KINDS(FINDING_ROW) };
