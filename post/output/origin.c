/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/origin.h"

#include <math.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

struct quantity figure_text(const struct figure *figure, enum unit unit)
{
	static const char *const signs[BOUND_COUNT] = { "", ">=", "<=" };
	struct quantity result = { "unavailable" };

	if (figure_known(figure))
		text_format(result.text, sizeof(result.text), "%s%s", signs[figure->bound],
			    quantity(figure->value, unit).text);
	return result;
}

const char *figure_origin(const struct figure *figure, struct arena *arena)
{
	if (!figure_known(figure) || !figure->source)
		return quality_name(figure->quality);
	return FORMAT(arena, "%s, %s", quality_name(figure->quality), figure->source);
}

const char *figure_quality(const struct figure *figure, struct arena *arena)
{
	const char *text = quality_name(figure->quality);

	if (figure_known(figure) && figure->bound != BOUND_NONE)
		text = FORMAT(arena, "%s, %s bound", text, bound_name(figure->bound));
	/* Rounded down, since a partial figure must not claim 100%. */
	if (figure_partial(figure))
		text = FORMAT(arena, "%s, covers %.0f%%", text,
			      MIN(99, floor(100 * figure->coverage + 0.01)));
	return text;
}

const char *figure_cause(const struct figure *figure, struct arena *arena)
{
	const char *cause = figure->cause;
	int length;

	if (!cause || !*cause)
		return figure->reason ? FORMAT(arena, "Reason: %s.", figure->reason) : NULL;
	length = (int)strlen(cause) - text_ends_with(cause, ".");
	if (!figure->reason)
		return FORMAT(arena, "%.*s.", length, cause);
	return FORMAT(arena, "%.*s (%s).", length, cause, figure->reason);
}
