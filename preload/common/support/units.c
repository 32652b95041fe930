/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/support/units.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "preload/common/base/text.h"

#define LARGEST_WHOLE 9e18

static struct quantity print(const char *format, ...) PRINTF_LIKE(1);

static struct quantity print(const char *format, ...)
{
	struct quantity result;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

const char *unit_symbol(enum unit unit)
{
	static const char *const symbols[] = {
		[UNIT_SECONDS] = "s",
		[UNIT_BYTES] = "B",
		[UNIT_BYTES_PER_SECOND] = "B/s",
		[UNIT_FLOPS] = "FLOP",
		[UNIT_FLOPS_PER_SECOND] = "FLOP/s",
		[UNIT_INTENSITY] = "FLOP/byte",
		[UNIT_JOULES] = "J",
		[UNIT_WATTS] = "W",
	};

	return symbols[unit] ? symbols[unit] : "";
}

/* Rounding comes before the choice of a prefix, so that 999.7 MB is 1.00 GB and not 1000 MB. */
static double round_to_three_digits(double value)
{
	return strtod(print("%.2e", value).text, NULL);
}

static struct quantity digits(double value, bool trim)
{
	double size = fabs(round_to_three_digits(value));

	if (size == 0)
		return print("0");
	if (size < 1e-4 || size >= 1e6 || (trim && size < 1000))
		return print("%.3g", value);
	return print("%.*f", MAX(0, 2 - (int)floor(log10(size))), value);
}

static struct quantity with_prefix(double value, const char *symbol, bool trim)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E", "Z" };
	size_t step = 0;

	for (; fabs(round_to_three_digits(value)) >= 1000 && step + 1 < ARRAY_SIZE(prefixes);
	     step++)
		value /= 1000;
	return print("%s%s%s%s", digits(value, trim || (!step && value == rint(value))).text,
		     step || *symbol ? " " : "", prefixes[step], symbol);
}

static struct quantity two_parts(double small_units, const char *large, const char *small,
				 bool trim)
{
	double whole = floor(small_units / 60), rest = small_units - 60 * whole;

	if (trim && rest == 0)
		return print("%.0f %s", whole, large);
	return print("%.0f %s %02.0f %s", whole, large, rest, small);
}

static struct quantity duration(double seconds, bool trim)
{
	static const char *const symbols[] = { "s", "ms", "us", "ns" };
	size_t step = 0;

	if (rint(seconds / 60) >= 100 * 60)
		return print("%s h", quantity(rint(seconds / 3600), UNIT_COUNT).text);
	if (rint(seconds) >= 3600)
		return two_parts(rint(seconds / 60), "h", "min", trim);
	if (rint(seconds) >= 120)
		return two_parts(rint(seconds), "min", "s", trim);
	for (; seconds != 0 && fabs(round_to_three_digits(seconds)) < 1 &&
	       step + 1 < ARRAY_SIZE(symbols);
	     step++)
		seconds *= 1000;
	return print("%s %s", digits(seconds, trim).text, symbols[step]);
}

static struct quantity with_commas(double value)
{
	struct quantity plain = print("%.0f", fabs(value)), result = { "-" };
	size_t left = strlen(plain.text), length = value < 0;

	for (const char *digit = plain.text; *digit; digit++) {
		result.text[length++] = *digit;
		if (--left && left % 3 == 0)
			result.text[length++] = ',';
	}
	return result;
}

static struct quantity percent(double share, bool trim)
{
	if (trim)
		return print("%s%%", digits(100 * share, true).text);
	return print("%.*f%%", share == 0 || fabs(share) >= 0.9995 ? 0 : 1, 100 * share);
}

static struct quantity format(double value, enum unit unit, bool trim)
{
	if (!isfinite(value))
		return print("n/a");
	switch (unit) {
	case UNIT_RATIO:
		return digits(value, trim);
	case UNIT_SHARE:
		return percent(value, trim);
	case UNIT_COUNT:
		return fabs(value) < LARGEST_WHOLE ? with_commas(value) : digits(value, trim);
	case UNIT_INDEX:
		return quantity_exact(value);
	case UNIT_SECONDS:
		return duration(value, trim);
	case UNIT_INTENSITY:
		return print("%s %s", digits(value, trim).text, unit_symbol(unit));
	default:
		return with_prefix(value, unit_symbol(unit), trim);
	}
}

struct quantity quantity(double value, enum unit unit)
{
	return format(value, unit, false);
}

struct quantity quantity_round(double value, enum unit unit)
{
	return format(value, unit, true);
}

bool is_whole_number(double value)
{
	return value == rint(value) && fabs(value) < LARGEST_WHOLE;
}

struct quantity quantity_exact(double value)
{
	if (!isfinite(value))
		return (struct quantity){ "" };
	if (is_whole_number(value))
		return print("%lld", (long long)value);
	return print("%.15g", value);
}

struct quantity quantity_in_full(double value, enum unit unit)
{
	const char *symbol = unit_symbol(unit);

	if (!isfinite(value))
		return quantity(value, unit);
	return print("%s%s%s", quantity_exact(value).text, *symbol ? " " : "", symbol);
}

struct quantity quantity_of(double count, const char *noun)
{
	const char *plural = text_ends_with(noun, "s") ? "es" : "s";

	return print("%s %s%s", quantity(count, UNIT_COUNT).text, noun, count == 1 ? "" : plural);
}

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
