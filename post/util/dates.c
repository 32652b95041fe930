/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/util/dates.h"

#include <errno.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/settings.h"
#include "preload/common/settings/words.h"

#define NO_YEAR (-9999)

static const struct named_time {
	const char *name;
	int days_ahead;
	int hour;
} named_times[] = {
	{ "today", 0, 0 },	{ "midnight", 0, 0 }, { "yesterday", -1, 0 }, { "tomorrow", 1, 0 },
	{ "elevenses", 0, 11 }, { "noon", 0, 12 },    { "fika", 0, 15 },      { "teatime", 0, 16 },
};

/* What follows "now". */
static int parse_offset(const char *text, time_t now, time_t *result)
{
	uint64_t ns = 0;

	text += strspn(text, BLANKS);
	if (text[0] && (!strchr("+-", text[0]) || setting_parse_duration(text + 1, &ns) < 0))
		return -EINVAL;
	*result = now + (text[0] == '-' ? -1 : 1) * (time_t)(ns / NS_PER_SECOND);
	return 0;
}

/* Tries the formats in turn, and returns the rest of the text. */
static const char *parse_any(const char *text, const char *const *formats, struct tm *time)
{
	for (; *formats; formats++) {
		struct tm trial = *time;
		const char *rest = strptime(text, *formats, &trial);

		if (rest && !strchr(DIGITS "/.:", rest[0] ?: ' ')) {
			*time = trial;
			return rest;
		}
	}
	return NULL;
}

static const char *parse_day(const char *text, struct tm *time)
{
	static const char *const iso[] = { "%Y-%m-%d", NULL };
	static const char *const parted[] = { "%m/%d",	    "%m.%d",	  "%m/%d/%y", "%m.%d.%y",
					      "%m/%d/20%y", "%m.%d.20%y", NULL };
	size_t digits = strspn(text, DIGITS);
	struct tm day = *time;
	const char *rest;

	day.tm_year = NO_YEAR;
	rest = digits == 4 ? parse_any(text, iso, &day) : NULL;
	if (!rest && (digits == 4 || digits == 6)) {
		/*
		 * Insert slashes into MMDD[YY], since strptime() alone would read 2026 as 2/02/6.
		 */
		char spaced[sizeof("MM/DD/YY")];

		text_format(spaced, digits == 4 ? sizeof("MM/DD") : sizeof(spaced),
			    "%.2s/%.2s/%.2s", text, text + 2, text + 4);
		rest = parse_any(spaced, parted, &day) ? text + digits : NULL;
	} else if (!rest) {
		rest = parse_any(text, parted, &day);
	}
	if (!rest)
		return NULL;
	/* A month that is still to come means last year's. */
	if (day.tm_year == NO_YEAR)
		day.tm_year = time->tm_year - (day.tm_mon > time->tm_mon);
	*time = day;
	return rest;
}

static bool parse_clock(const char *text, struct tm *time)
{
	static const char *const formats[] = { "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M",
					       NULL };
	const char *rest = parse_any(text, formats, time);

	return rest && word_is_blank(rest);
}

int date_parse(const char *text, time_t now, time_t *result)
{
	struct tm time;
	const char *rest;
	int day;

	text += strspn(text, BLANKS);
	if (word_starts_alike(text, "now", strlen("now")))
		return parse_offset(text + strlen("now"), now, result);
	localtime_r(&now, &time);
	time.tm_hour = time.tm_min = time.tm_sec = 0;
	time.tm_isdst = -1;
	FOR_EACH(named, named_times, ARRAY_SIZE(named_times)) {
		if (!word_is_among(text, named->name))
			continue;
		time.tm_mday += named->days_ahead;
		time.tm_hour = named->hour;
		*result = mktime(&time);
		return 0;
	}
	rest = parse_day(text, &time);
	if (!rest && !parse_clock(text, &time))
		return -EINVAL;
	if (rest && !word_is_blank(rest) &&
	    !(strchr("Tt- ", *rest) && parse_clock(rest + 1, &time)))
		return -EINVAL;
	/* mktime() would take 30 February for a day in March. */
	day = time.tm_mday;
	*result = mktime(&time);
	return time.tm_mday == day ? 0 : -EINVAL;
}

struct date_text date_format(double seconds, const char *format)
{
	time_t whole = seconds >= 0 && seconds < 1e11 ? (time_t)seconds : 0;
	struct date_text date = {};
	struct tm time;

	if (whole && localtime_r(&whole, &time))
		strftime(date.text, sizeof(date.text), format, &time);
	return date;
}
