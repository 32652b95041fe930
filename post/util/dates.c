/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/util/dates.h"

#include <errno.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/settings.h"
#include "preload/common/settings/words.h"
#include "preload/common/support/message.h"

#define NO_YEAR (-9999)

static const struct named_time {
	const char *name;
	int days_ahead;
	int hour;
} named_times[] = {
	{ "today", 0, 0 },	{ "midnight", 0, 0 }, { "yesterday", -1, 0 }, { "tomorrow", 1, 0 },
	{ "elevenses", 0, 11 }, { "noon", 0, 12 },    { "fika", 0, 15 },      { "teatime", 0, 16 },
};

/* Whether the unit of a duration is this one letter. */
static bool has_unit(const char *text, char letter)
{
	text += strspn(text, DIGITS "." BLANKS);
	return text[0] == letter && word_is_blank(text + 1);
}

/* What follows "now". */
static int parse_offset(const char *text, time_t now, time_t *result)
{
	uint64_t ns = 0;

	text += strspn(text, BLANKS);
	if (text[0] && (!strchr("+-", text[0]) || setting_parse_duration(text + 1, &ns) < 0))
		return -EINVAL;
	if (text[0] && has_unit(text + 1, 'M'))
		return -ENOTUNIQ;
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

/* sacct reads 01.02 with the month first, and most who write dates so mean the day. */
static const char *parse_dotted(const char *text, struct tm *time, bool *is_ambiguous)
{
	static const char *const month_first[] = { "%m.%d", "%m.%d.%y", "%m.%d.20%y", NULL };
	static const char *const day_first[] = { "%d.%m", "%d.%m.", "%d.%m.%y", "%d.%m.20%y",
						 NULL };
	struct tm other = *time;
	const char *rest = parse_any(text, month_first, time);
	const char *other_rest = parse_any(text, day_first, &other);

	*is_ambiguous = rest && other_rest && other.tm_mon != time->tm_mon;
	if (!rest)
		*time = other;
	return rest ?: other_rest;
}

static const char *parse_day(const char *text, struct tm *time, bool *is_ambiguous)
{
	static const char *const year_first[] = { "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", NULL };
	static const char *const packed[] = { "%Y%m%d", NULL };
	static const char *const parted[] = { "%m/%d", "%m/%d/%y", "%m/%d/20%y", NULL };
	size_t digits = strspn(text, DIGITS);
	struct tm day = *time;
	const char *rest = NULL;

	day.tm_year = NO_YEAR;
	if (digits == 4 || (digits == 8 && text_starts_with(text, "20")))
		rest = parse_any(text, digits == 4 ? year_first : packed, &day);
	if (!rest && (digits == 4 || digits == 6)) {
		/*
		 * Insert slashes into MMDD[YY], since strptime() alone would read 2026 as 2/02/6.
		 */
		char spaced[sizeof("MM/DD/YY")];

		text_format(spaced, digits == 4 ? sizeof("MM/DD") : sizeof(spaced),
			    "%.2s/%.2s/%.2s", text, text + 2, text + 4);
		rest = parse_any(spaced, parted, &day) ? text + digits : NULL;
	} else if (!rest) {
		rest = parse_any(text, parted, &day) ?: parse_dotted(text, &day, is_ambiguous);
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
	bool is_ambiguous = false;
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
	rest = parse_day(text, &time, &is_ambiguous);
	if (is_ambiguous)
		return -ENOTUNIQ;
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

/* MM/DD/YY is sacct's own form, but much of the world would write that for another day. */
static bool may_be_day_first(const char *text, time_t result)
{
	const char *slash = strchr(text, '/');
	struct tm time;

	return slash && slash - text <= 2 && strchr(slash + 1, '/') &&
	       localtime_r(&result, &time) && time.tm_mday <= 12 && time.tm_mday != time.tm_mon + 1;
}

int date_of_option(const char *flag, const char *text, time_t *result)
{
	int err = date_parse(text, time(NULL), result);

	if (err == -ENOTUNIQ)
		return message_usage(
			"%s '%s' is ambiguous: %s", flag, text,
			strchr(text, 'M') && !strchr(text, ':')
				? "M could be minutes or months; write either out"
				: "the day or the month could be first; write YYYY-MM-DD");
	if (err < 0)
		return message_usage("%s '%s' is not a time; write " DATE_FORMS, flag, text);
	if (may_be_day_first(text, *result))
		message_note("%s '%s' is read with the month first, as %s", flag, text,
			     date_format((double)*result, "%Y-%m-%d").text);
	return 0;
}

int age_of_option(const char *flag, const char *text, uint64_t *ns)
{
	if (has_unit(text, 'm') || has_unit(text, 'M'))
		return message_usage(
			"%s '%s' is ambiguous: it could be minutes or months; write either out, as in 3months",
			flag, text);
	/* A bare 30 is seconds everywhere else, and would surely be meant as days here. */
	if (setting_parse_duration(text, ns) < 0 || (*ns && !text[strspn(text, DIGITS "." BLANKS)]))
		return message_usage("%s '%s' needs a number and a unit, as in 12h, 30d or 3months",
				     flag, text);
	return 0;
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
