/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/regions/warnings.h"

#include "preload/common/base/text.h"
#include "preload/lib/regions/regions.h"

#define QUOTED_MAX 40
#define DIGITS(number) #number
#define SPELL(number) DIGITS(number)

static struct warning {
	atomic_bool claimed;
	atomic_bool ready;
	char name[QUOTED_MAX + 1];
} warnings[WARNING_COUNT];

void region_warn(enum region_warning kind, const char *name, size_t length)
{
	struct warning *warning = &warnings[kind];

	if (PEEK(warning->claimed) || atomic_exchange(&warning->claimed, true))
		return;
	memcpy(warning->name, name, MIN(length, QUOTED_MAX));
	text_make_printable(warning->name);
	warning->ready = true;
}

/* The message is a format for the name. */
static struct note wording(enum region_warning kind)
{
	/* clang-format off */
	switch (kind) {
	case WARNING_NO_NAME:
		return (struct note){ "region_no_name", "A region with a null or empty name was ignored. Give dramtally_begin and dramtally_end a name.%s" };
	case WARNING_LONG_NAME:
		return (struct note){ "region_long_name", "The region name '%s...' was cut to " SPELL(REGION_NAME_MAX) " bytes. Use a shorter one." };
	case WARNING_TOO_MANY_NAMES:
		return (struct note){ "region_too_many", "Regions beyond the first " SPELL(REGIONS_OF_A_KIND_MAX) " names, from '%s' on, were ignored. Keep loop indices out of names." };
	case WARNING_TOO_DEEP:
		return (struct note){ "region_too_deep", "Regions nested more than " SPELL(REGION_DEPTH_MAX) " deep, such as '%s', were ignored. Look for a missing dramtally_end." };
	case WARNING_NEVER_BEGUN:
		return (struct note){ "region_unbalanced", "The end of region '%s' was ignored, as that thread had not begun it. Check the name, and end each region in the thread that began it." };
	case WARNING_NEVER_ENDED:
		return (struct note){ "region_unbalanced", "Region '%s' was still open when its thread ended, or at MPI_Finalize or exit, so its last call has a time but no counts. Call dramtally_end before that." };
	default:
		return (struct note){ "region_too_many", "OpenMP regions beyond the first " SPELL(REGIONS_OF_A_KIND_MAX) " are not listed, though the threads' times include them.%s" };
	}
	/* clang-format on */
}

void region_warnings_describe(struct totals *totals)
{
	for (int kind = 0; kind < WARNING_COUNT; kind++) {
		struct note note = wording(kind);

		if (!warnings[kind].ready)
			continue;
		note.message = arena_printf(totals->arena, note.message, warnings[kind].name);
		if (note.message)
			totals->add_note(totals, note.code, note.message);
	}
}
