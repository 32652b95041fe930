/* SPDX-License-Identifier: BSD-3-Clause */
/* What there is to set, and how each kind of value is written. */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/macro.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/definitions.h"
#include "preload/common/settings/patterns.h"
#include "preload/common/settings/words.h"

#define NAME_BYTES_MAX 64
#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (64 * NS_PER_SECOND)
#define THREADS_PER_CORE_MAX 8
#define IN(member) offsetof(struct settings, member)

/* clang-format off */
const struct setting settings_table[SETTING_COUNT] = {
	{ "dir", "DRAMTALLY_DIR", IN(dir), "DIR", "./dramtally-out",
	  "write the dumps under this directory", SETTING_PATH },
	{ "label", "DRAMTALLY_LABEL", IN(label), "NAME", "",
	  "a name by which report, compare and scale find the run again", SETTING_NAME },
	{ "disable", "DRAMTALLY_DISABLE", IN(disable), NULL, "no",
	  "record nothing",
	  SETTING_SWITCH, .starts_recording = true },
	{ "all", "DRAMTALLY_ALL", IN(all), NULL, "no",
	  "record every process, shells and utilities too",
	  SETTING_SWITCH, .starts_recording = true },
	{ "events", "DRAMTALLY_EVENTS", IN(events), "LIST", "",
	  "also count these events, which 'dramtally events' lists", SETTING_LIST },
	{ "interval", "DRAMTALLY_INTERVAL", IN(interval_ns), "TIME", "auto",
	  "time between samples; auto lets it grow with the job's age", SETTING_INTERVAL },
	{ "functions", "DRAMTALLY_FUNCTIONS", IN(functions), NULL, "no",
	  "find out where in the code the time goes; 'run' does so unless told not to", SETTING_SWITCH },
	{ "estimate", "DRAMTALLY_ESTIMATE", IN(estimate), NULL, "no",
	  "where counters are missing, estimate FLOPs and bytes in the same run", SETTING_SWITCH },
	{ "own-counters", "DRAMTALLY_OWN_COUNTERS", IN(own_counters), NULL, "no",
	  "share no counts of the memory controllers with other jobs on the node", SETTING_SWITCH },
	{ "verbose", "DRAMTALLY_VERBOSE", IN(verbose), NULL, "no",
	  "say on standard error what is recorded, and where", SETTING_SWITCH },
	{ "exclude", "DRAMTALLY_EXCLUDE", IN(exclude), "LIST", "",
	  "never record these programs: names, paths or directories, with * and ?",
	  SETTING_PATTERNS, .starts_recording = true },
	{ "longer-than", "DRAMTALLY_LONGER_THAN", IN(longer_than_ns), "TIME", "off",
	  "also record any program that lives this long",
	  SETTING_DELAY, .starts_recording = true },
	{ "spool", "DRAMTALLY_SPOOL", IN(spool), "DIR", "",
	  "the site's directory for everybody's dumps",
	  SETTING_ABSOLUTE_PATH, .site_only = true },
	{ "ledger", "DRAMTALLY_LEDGER", IN(ledger), "FILE", "",
	  "the file in which 'dramtally acct' keeps the jobs",
	  SETTING_ABSOLUTE_PATH, .site_only = true },
	{ "only-users", "DRAMTALLY_ONLY_USERS", IN(users.only), "LIST", "",
	  "record only the jobs of these users", SETTING_PATTERNS, .site_only = true },
	{ "exclude-users", "DRAMTALLY_EXCLUDE_USERS", IN(users.exclude), "LIST", "",
	  "never record the jobs of these users", SETTING_PATTERNS, .site_only = true },
	{ "only-accounts", "DRAMTALLY_ONLY_ACCOUNTS", IN(accounts.only), "LIST", "",
	  "record only the jobs of these accounts", SETTING_PATTERNS, .site_only = true },
	{ "exclude-accounts", "DRAMTALLY_EXCLUDE_ACCOUNTS", IN(accounts.exclude), "LIST", "",
	  "never record the jobs of these accounts", SETTING_PATTERNS, .site_only = true },
	{ "only-partitions", "DRAMTALLY_ONLY_PARTITIONS", IN(partitions.only), "LIST", "",
	  "record only the jobs in these partitions", SETTING_PATTERNS, .site_only = true },
	{ "exclude-partitions", "DRAMTALLY_EXCLUDE_PARTITIONS", IN(partitions.exclude), "LIST", "",
	  "never record the jobs in these partitions", SETTING_PATTERNS, .site_only = true },
	{ "slurm", "DRAMTALLY_SLURM", IN(slurm), NULL, "no",
	  "ask Slurm about the jobs, with sacct, squeue and scontrol",
	  SETTING_SWITCH, .site_only = true },
	{ "shortest-job", "DRAMTALLY_SHORTEST_JOB", IN(shortest_job_ns), "TIME", "off",
	  "keep shorter jobs out of the ledger", SETTING_DURATION, .site_only = true },
	{ "spare-below", "DRAMTALLY_SPARE_BELOW", IN(spare_below_ns), "TIME", "5m",
	  "count no waste in shorter jobs", SETTING_DURATION, .site_only = true },
	{ "default-memory", "DRAMTALLY_DEFAULT_MEMORY", IN(default_memory_bytes), "SIZE", "4G",
	  "the memory for each CPU that is never counted as waste",
	  SETTING_SIZE, .site_only = true },
	{ "threads-per-core", "DRAMTALLY_THREADS_PER_CORE", IN(threads_per_core), "N", "auto",
	  "how many of Slurm's CPUs make one core", SETTING_NUMBER, .site_only = true },
};
/* clang-format on */

const char *setting_expects(const struct setting *setting)
{
	static const char *const expected[] = {
		[SETTING_SWITCH] = "1 or 0 (or yes, no, on, off)",
		[SETTING_NAME] = "a name of at most 64 bytes, with no '/'",
		[SETTING_LIST] = "a list with commas",
		[SETTING_PATTERNS] = "a list with commas, whose only patterns are *, ? and [0-9]",
		[SETTING_PATH] = "a path, written out without ~ or $NAME",
		[SETTING_ABSOLUTE_PATH] = "a path that starts with /, written out without $NAME",
		[SETTING_INTERVAL] = "auto, or a time from 10ms to 64s",
		[SETTING_DURATION] = "off, or a time such as 30s, 5m or 1h",
		[SETTING_DELAY] =
			"off, or a time such as 1s, 5m or 1h (a bare 0 could mean either)",
		[SETTING_SIZE] = "a size with its unit, such as 2000M or 4G",
		[SETTING_NUMBER] = "auto, or a whole number from 1 to 8",
	};

	return expected[setting->type];
}

static int parse_switch(const char *text, bool *value)
{
	bool on = word_is_among(text, "1 yes y on true");

	if (!on && !word_is_among(text, "0 no n off false"))
		return -EINVAL;
	*value = on;
	return 0;
}

/* Not strtod(), which would want a comma in some of the locales that an application may set. */
static const char *parse_decimal(const char *text, double *value)
{
	size_t whole = strspn(text, DIGITS);
	size_t decimals = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
	double scale = 1;

	*value = 0;
	for (size_t i = 0; i < whole; i++)
		*value = *value * 10 + (text[i] - '0');
	for (size_t i = 0; i < decimals; i++) {
		*value = *value * 10 + (text[whole + 1 + i] - '0');
		scale *= 10;
	}
	*value /= scale;
	return whole + decimals ? text + whole + (text[whole] == '.') + decimals : NULL;
}

struct unit_names {
	const char *names;
	double amount;
};

/* A number and one of the units. A number alone is in the unit that is named "plain". */
static int parse_amount(const char *text, const struct unit_names *units, size_t count,
			const char *plain, uint64_t *result)
{
	double number;
	const char *unit_name = parse_decimal(text + strspn(text, BLANKS), &number);

	if (!unit_name)
		return -EINVAL;
	FOR_EACH(unit, units, count) {
		if (!word_is_among(word_is_blank(unit_name) ? plain : unit_name, unit->names))
			continue;
		if (!(number * unit->amount <= 1e18))
			return -EINVAL;
		/* Rounded, since 0.07 times 1e9 need not be whole in binary. */
		*result = ((uint64_t)(number * unit->amount * 2) + 1) / 2;
		return 0;
	}
	return -EINVAL;
}

int setting_parse_duration(const char *text, uint64_t *ns)
{
	/* Months and years are the longest ones, so that a prune never removes too much. */
	static const struct unit_names units[] = {
		{ "ms msec", 1e6 },
		{ "s sec secs second seconds", 1e9 },
		{ "m min mins minute minutes", 60e9 },
		{ "h hr hrs hour hours", 3600e9 },
		{ "d day days", 86400e9 },
		{ "w week weeks", 7 * 86400e9 },
		{ "mo month months", 31 * 86400e9 },
		{ "y yr year years", 366 * 86400e9 },
	};

	return parse_amount(text, units, ARRAY_SIZE(units), "s", ns);
}

/* A number alone is refused, since Slurm would take it for megabytes and others for bytes. */
static int parse_size(const char *text, uint64_t *value)
{
	static const struct unit_names units[] = {
		{ "m mb mib", 0x1p20 },
		{ "g gb gib", 0x1p30 },
		{ "t tb tib", 0x1p40 },
	};
	uint64_t bytes;

	if (parse_amount(text, units, ARRAY_SIZE(units), "", &bytes) < 0 || !bytes)
		return -EINVAL;
	*value = bytes;
	return 0;
}

static int parse_number(const char *text, uint64_t *value)
{
	uint64_t number = 0;

	if (!word_is_among(text, "auto") &&
	    (text_to_u64(text, &number) < 0 || !number || number > THREADS_PER_CORE_MAX))
		return -EINVAL;
	*value = number;
	return 0;
}

static int parse_time(const char *text, enum setting_type type, uint64_t *value)
{
	bool is_interval = type == SETTING_INTERVAL;
	uint64_t ns = 0;

	if (!word_is_among(text, is_interval ? "auto" : "off no never")) {
		if (setting_parse_duration(text, &ns) < 0)
			return -EINVAL;
		if (is_interval && (ns < SHORTEST_INTERVAL_NS || ns > LONGEST_INTERVAL_NS))
			return -EINVAL;
		if (type == SETTING_DELAY && !text[strspn(text, "0." BLANKS)])
			return -EINVAL;
		/* "0s" is the shortest delay, and must not be stored as "off" is. */
		ns += type == SETTING_DELAY && !ns;
	}
	*value = ns;
	return 0;
}

/* No shell reads a setting, so these would become directories of those very names. */
static bool awaits_a_shell(const char *path)
{
	const char *dollar = path[0] == '$' ? path : strstr(path, "/$");

	return text_equal(path, "~") || text_starts_with(path, "~/") ||
	       (dollar && strspn(strchr(dollar, '$') + 1, "{ABCDEFGHIJKLMNOPQRSTUVWXYZ") > 0);
}

int setting_parse(const struct setting *setting, const char *value, struct settings *settings)
{
	void *member = (char *)settings + setting->offset;

	if (setting->type == SETTING_SWITCH)
		return parse_switch(value, member);
	if (setting->type == SETTING_INTERVAL || setting->type == SETTING_DURATION ||
	    setting->type == SETTING_DELAY)
		return parse_time(value, setting->type, member);
	if (setting->type == SETTING_SIZE)
		return parse_size(value, member);
	if (setting->type == SETTING_NUMBER)
		return parse_number(value, member);
	if (setting->type == SETTING_PATTERNS && !patterns_are_plain(value))
		return -EINVAL;
	if ((setting->type == SETTING_PATH || setting->type == SETTING_ABSOLUTE_PATH) &&
	    awaits_a_shell(value))
		return -EINVAL;
	if (setting->type == SETTING_PATH && !value[0])
		return -EINVAL;
	if (setting->type == SETTING_NAME && (strlen(value) > NAME_BYTES_MAX || strchr(value, '/')))
		return -EINVAL;
	if (setting->type == SETTING_ABSOLUTE_PATH && value[0] && value[0] != '/')
		return -EINVAL;
	*(const char **)member = value;
	return 0;
}

const char *setting_from_user(const struct setting *setting)
{
	const char *value = secure_getenv(setting->variable);
	/* Where the default is empty, an empty variable takes back what the site has set. */
	bool may_be_empty = !setting->fallback[0];

	return value && (value[0] || may_be_empty) ? value : NULL;
}
