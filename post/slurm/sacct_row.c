/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/slurm/sacct_row.h"

#include <ctype.h>
#include <math.h>

#include "post/util/dates.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/words.h"
#include "preload/common/support/alloc.h"

#define AMOUNT_MAX 1e18
#define MEBIBYTE 0x1p20
/* slurmctld books some jobs without a limit as having a year. */
#define NO_LIMIT_SECONDS (365 * 86400)

#define SACCT_NAME(name) #name,
const char *const sacct_field_names[FIELD_COUNT] = { SACCT_FIELDS(SACCT_NAME) };

static double refuse(struct sacct_row *row, enum sacct_field field, const char *expected)
{
	if (!row->fault)
		row->fault = FORMAT(row->arena, "%s is '%.40s', expected %s",
				    sacct_field_names[field], row->fields[field], expected);
	return NAN;
}

static bool is_unset(const char *text)
{
	return !text[0] || (!isdigit((unsigned char)text[0]) &&
			    word_is_among(text, "unknown none unlimited partition_limit invalid"));
}

static const char *text_of(const struct sacct_row *row, enum sacct_field field)
{
	char *text = row->fields[field][0] ? FORMAT(row->arena, "%s", row->fields[field]) : NULL;

	if (text)
		text_make_printable(text);
	return text;
}

/* Digits with a fraction or without. Moves past them, or gives NAN. */
static double take_number(const char **text)
{
	const char *end = *text + strspn(*text, DIGITS);
	double number = end > *text ? strtod(*text, NULL) : NAN;

	*text = *end == '.' ? end + 1 + strspn(end + 1, DIGITS) : end;
	return number <= AMOUNT_MAX ? number : NAN;
}

/* The number, if only one of the enders follows it. Slurm's suffixes are powers of 1024. */
static double amount_of(const char *text, double plain_unit, const char *enders)
{
	static const char suffixes[] = "KMGTP";
	double number = take_number(&text);
	const char *suffix = *text ? strchr(suffixes, toupper((unsigned char)*text)) : NULL;

	number *= suffix ? exp2(10 * (double)(suffix - suffixes + 1)) : plain_unit;
	return strchr(enders, text[suffix != NULL]) && number <= AMOUNT_MAX ? number : NAN;
}

static double read_number(struct sacct_row *row, enum sacct_field field)
{
	double number = amount_of(row->fields[field], 1, "");

	return isnan(number) && !is_unset(row->fields[field]) ? refuse(row, field, "a number")
							      : number;
}

/* [DAYS-]HOURS:MINUTES:SECONDS, or MINUTES:SECONDS. */
static double read_duration(struct sacct_row *row, enum sacct_field field)
{
	const char *text = row->fields[field];
	double days = 0, seconds;
	int colons = 0;

	if (is_unset(text))
		return NAN;
	seconds = take_number(&text);
	if (*text == '-') {
		days = seconds;
		text++;
		seconds = take_number(&text);
	}
	for (; *text == ':'; colons++) {
		text++;
		seconds = 60 * seconds + take_number(&text);
	}
	seconds += days * 86400;
	if (*text || !(seconds <= AMOUNT_MAX) || colons > 2 || colons < (days ? 2 : 1))
		return refuse(row, field, "[DAYS-]HH:MM:SS");
	return seconds;
}

static double read_time(struct sacct_row *row, enum sacct_field field)
{
	const char *text = row->fields[field];
	size_t digits = strspn(text, DIGITS);
	time_t time;

	if (is_unset(text))
		return NAN;
	if (digits == strlen("1800000000") && !text[digits])
		return strtod(text, NULL);
	/* With the year first, nothing else is in doubt. */
	if (digits == 4 && strchr(text, ':') && date_parse(text, 0, &time) == 0)
		return (double)time;
	return refuse(row, field, "YYYY-MM-DDTHH:MM:SS, or seconds as from SLURM_TIME_FORMAT=%s");
}

/* One item of a list such as "cpu=2,mem=100M,node=1". The name ends in "=". */
static double read_resource(struct sacct_row *row, enum sacct_field field, const char *name,
			    double plain_unit)
{
	for (const char *item = row->fields[field]; *item; item += *item == ',') {
		if (word_starts_alike(item, name, strlen(name))) {
			double amount = amount_of(item + strlen(name), plain_unit, ",");

			return isnan(amount) ? refuse(row, field, "a list such as cpu=2,mem=100M")
					     : amount;
		}
		item = strchrnul(item, ',');
	}
	return NAN;
}

static double either(double first, double second)
{
	return isnan(first) ? second : first;
}

const char *sacct_row_id(const struct sacct_row *row)
{
	return row->fields[row->fields[FIELD_JobID][0] ? FIELD_JobID : FIELD_JobIDRaw];
}

static bool is_number(const char *text)
{
	return text[0] && !text[strspn(text, DIGITS)] && strlen(text) <= strlen("4294967295");
}

static void read_identity(struct sacct_row *row, struct allocation *allocation)
{
	char *id = FORMAT(row->arena, "%s", sacct_row_id(row));
	char *end = id + strspn(id, DIGITS), mark = *end;

	*end = '\0';
	allocation->job = id;
	if (!is_number(id) || (mark && (!strchr("_+", mark) || !is_number(end + 1)))) {
		refuse(row, FIELD_JobID, "12, 12_3 or 12+1");
	} else if (mark == '+') {
		allocation->component = strtod(end + 1, NULL);
	} else if (mark == '_') {
		allocation->array_job = id;
		allocation->array_task = end + 1;
		allocation->job = text_of(row, FIELD_JobIDRaw);
		if (!is_number(row->fields[FIELD_JobIDRaw]))
			refuse(row, FIELD_JobIDRaw, "the number of this array's task");
	}
	allocation->cluster = text_of(row, FIELD_Cluster);
	allocation->uid = read_number(row, FIELD_UID);
	allocation->user = text_of(row, FIELD_User);
	allocation->account = text_of(row, FIELD_Account);
	allocation->partition = text_of(row, FIELD_Partition);
	if (!allocation->user && isnan(allocation->uid))
		refuse(row, FIELD_User, "a name, or a UID beside it");
}

static void read_ending(struct sacct_row *row, struct allocation *allocation)
{
	const char *code = row->fields[FIELD_ExitCode], *colon = strchr(code, ':');
	char *state = FORMAT(row->arena, "%s", row->fields[FIELD_State]);

	state[strcspn(state, " +")] = '\0';
	for (char *letter = state; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	if (!state[0] || state[strspn(state, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")])
		refuse(row, FIELD_State, "one such as COMPLETED");
	allocation->state = state;
	allocation->exit_code = allocation->exit_signal = NAN;
	if (isnan(allocation->end_time) || !code[0])
		return;
	allocation->exit_code = amount_of(code, 1, ":");
	allocation->exit_signal = colon ? amount_of(colon + 1, 1, "") : NAN;
	if (isnan(allocation->exit_code + allocation->exit_signal))
		refuse(row, FIELD_ExitCode, "STATUS:SIGNAL");
}

static void read_times(struct sacct_row *row, struct allocation *allocation)
{
	double limit = either(60 * read_number(row, FIELD_TimelimitRaw),
			      read_duration(row, FIELD_Timelimit));
	double cpu_seconds = read_duration(row, FIELD_TotalCPU);

	allocation->submit_time = either(read_time(row, FIELD_Submit), allocation->start_time);
	allocation->end_time = read_time(row, FIELD_End);
	allocation->suspended_seconds = either(read_duration(row, FIELD_Suspended), 0);
	allocation->seconds = either(
		either(read_number(row, FIELD_ElapsedRaw), read_duration(row, FIELD_Elapsed)),
		allocation->end_time - allocation->start_time - allocation->suspended_seconds);
	if (allocation->seconds < 0 || allocation->end_time < allocation->start_time)
		refuse(row, FIELD_End, "a time after Start");
	allocation->time_limit_seconds = limit > 0 && limit < NO_LIMIT_SECONDS ? limit : NAN;
	/* It is 0 with sacct -X, and where Slurm gathers nothing. */
	allocation->cpu_seconds = cpu_seconds > 0 ? cpu_seconds : NAN;
}

static void read_resources(struct sacct_row *row, struct allocation *allocation)
{
	allocation->cpus =
		either(read_resource(row, FIELD_AllocTRES, "cpu=", 1),
		       either(read_number(row, FIELD_AllocCPUS), read_number(row, FIELD_NCPUS)));
	allocation->nodes =
		either(read_resource(row, FIELD_AllocTRES, "node=", 1),
		       either(read_number(row, FIELD_AllocNodes), read_number(row, FIELD_NNodes)));
	allocation->memory_bytes = read_resource(row, FIELD_AllocTRES, "mem=", MEBIBYTE);
	allocation->gpus = read_resource(row, FIELD_AllocTRES, "gres/gpu=", 1);
	/* A site may track only GPUs of a named type, as in gres/gpu:a100=2. */
	if (isnan(allocation->gpus) && row->fields[FIELD_AllocTRES][0]) {
		const char *typed = strstr(row->fields[FIELD_AllocTRES], "gres/gpu:");

		typed = typed ? strchr(typed, '=') : NULL;
		allocation->gpus = typed ? amount_of(typed + 1, 1, ",") : 0;
	}
	allocation->node_list = text_of(row, FIELD_NodeList);
	allocation->used_memory_bytes = NAN;
}

bool sacct_row_read_job(struct sacct_row *row, struct allocation *allocation)
{
	*allocation = (struct allocation){ .start_time = read_time(row, FIELD_Start) };
	read_resources(row, allocation);
	/* A job that waits can have a Start, which is when it is expected to. */
	if (isnan(allocation->start_time) || word_is_among(row->fields[FIELD_State], "pending") ||
	    text_equal(row->fields[FIELD_NodeList], "None assigned"))
		return false;
	if (isnan(allocation->cpus) && read_time(row, FIELD_End) > allocation->start_time)
		refuse(row, FIELD_AllocTRES, "a list such as cpu=2,mem=100M");
	if (!(allocation->cpus > 0))
		return false;
	read_identity(row, allocation);
	read_times(row, allocation);
	read_ending(row, allocation);
	return !row->fault;
}

struct step_memory sacct_row_read_step(struct sacct_row *row)
{
	/* MaxRSS is that of the largest task. */
	double bytes = either(read_resource(row, FIELD_TRESUsageInTot, "mem=", 1),
			      read_number(row, FIELD_MaxRSS) * read_number(row, FIELD_NTasks));

	return (struct step_memory){ either(read_time(row, FIELD_Start), -INFINITY),
				     either(read_time(row, FIELD_End), INFINITY),
				     bytes > 0 ? bytes : NAN };
}
