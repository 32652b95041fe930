/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/support/size.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int size_parse(const char *text, uint64_t *bytes)
{
	static const char prefixes[] = "kmgt";
	const char *prefix;
	double number;
	char *unit;

	number = strtod(text, &unit);
	if (unit == text || unit != text + strspn(text, "0123456789."))
		return -EINVAL;
	unit += strspn(unit, " ");
	prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
	if (prefix) {
		number = ldexp(number, 10 * (int)(prefix - prefixes + 1));
		unit += strcasecmp(unit + 1, "ib") == 0 ? 2 : 1;
	}
	if (*unit && strcasecmp(unit, "b") != 0)
		return -EINVAL;
	if (number >= 0x1p63)
		return -ERANGE;
	*bytes = (uint64_t)number;
	return 0;
}
