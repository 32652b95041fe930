/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/slurm/sacct.h"

#include <errno.h>
#include <math.h>

#include "post/slurm/ask.h"
#include "post/slurm/sacct_row.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/words.h"
#include "preload/common/support/message.h"

#define COLUMNS_MAX 256
#define TITLE_LINES_MAX 10
#define MESSAGES_MAX 5
#define PATIENCE_SECONDS 300
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* What users write, which sacct prints as it is: with any delimiter in it. */
#define FREE_TEXTS "JobName Comment AdminComment SystemComment Extra WorkDir SubmitLine Constraints"

struct columns {
	char delimiter;
	size_t count;			      /* 0 until they are known */
	enum sacct_field fields[COLUMNS_MAX]; /* FIELD_COUNT for one that is of no use */
	size_t free_texts, free_text;	      /* how many there are, and which is the last */
};

/* A step began or ended. */
struct memory_change {
	double instant, bytes;
};

struct reading {
	struct sacct_reader *reader;
	const char *name;
	size_t line_number;
	struct columns columns;

	/* The job whose steps are being read, if there is an id. */
	struct arena arena;
	const char *id;
	struct allocation allocation;
	struct memory_change *changes;
	size_t change_count;
};

/* Lines end in LF, CRLF or CR. Returns 1, 0 at the end, -E2BIG, or -EILSEQ if it is no text. */
static int read_line(FILE *file, char *line)
{
	size_t length = 0;
	int letter;

	while ((letter = getc_unlocked(file)) != EOF && letter != '\n' && letter != '\r') {
		if (!letter || length == SACCT_LINE_BYTES_MAX)
			return letter ? -E2BIG : -EILSEQ;
		line[length++] = (char)letter;
	}
	line[length] = '\0';
	if (letter == '\r' && (letter = getc_unlocked(file)) != '\n')
		ungetc(letter, file);
	return length || letter != EOF;
}

/* Cuts off the next value. sacct never quotes one, but a spreadsheet that has saved the file does.
 */
static char *cut_value(char **rest, char delimiter)
{
	char *value = *rest + strspn(*rest, " "), *end = value;

	if (*value == '"' && strchr(value + 1, '"')) {
		do
			end = strchr(end + 1, '"') + 1;
		while (*end == '"' && strchr(end + 1, '"'));
		end[-1] = '\0';
		value++;
	}
	end = strchrnul(end, delimiter);
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return text_trim(value);
}

/* Returns how many values there are, or COLUMNS_MAX + 1 if there are more than fit. */
static size_t split(char *line, char delimiter, char *values[COLUMNS_MAX])
{
	size_t count = 0;

	while (line && count < COLUMNS_MAX)
		values[count++] = cut_value(&line, delimiter);
	return count + (line != NULL);
}

static enum sacct_field find_field(const char *name)
{
	enum sacct_field field = 0;

	while (field < FIELD_COUNT && !word_is_among(name, sacct_field_names[field]))
		field++;
	return field;
}

static bool has(const struct columns *columns, enum sacct_field field)
{
	FOR_EACH(each, columns->fields, columns->count)
		if (*each == field)
			return true;
	return false;
}

/* Takes the line for a header if it names a job's id beside other columns. */
static bool read_header(struct columns *columns, const char *line)
{
	if (!strcasestr(line, "jobid"))
		return false;
	for (const char *delimiter = "|\t;,"; *delimiter; delimiter++) {
		AUTO_FREE char *copy = must_have(strdup(line));
		char *names[COLUMNS_MAX];
		struct columns found = { *delimiter, split(copy, *delimiter, names) };

		if (found.count < 2 || found.count > COLUMNS_MAX)
			continue;
		for (size_t i = 0; i < found.count; i++) {
			found.fields[i] = find_field(names[i]);
			if (word_is_among(names[i], FREE_TEXTS)) {
				found.free_texts++;
				found.free_text = i;
			}
		}
		if ((has(&found, FIELD_JobID) || has(&found, FIELD_JobIDRaw)) &&
		    has(&found, FIELD_State)) {
			*columns = found;
			return true;
		}
	}
	return false;
}

static const char *missing_column(const struct columns *columns)
{
	if (!has(columns, FIELD_UID) && !has(columns, FIELD_User))
		return "User";
	if (!has(columns, FIELD_Start))
		return "Start";
	if (!has(columns, FIELD_End))
		return "End";
	if (!has(columns, FIELD_AllocTRES) && !has(columns, FIELD_AllocCPUS) &&
	    !has(columns, FIELD_NCPUS))
		return "AllocTRES";
	return NULL;
}

/* Without a header, as from sacct -n, the line must have the columns that we ask for. */
static void guess_columns(struct columns *columns, const char *line)
{
	size_t count = 1;

	for (; *line; line++)
		count += *line == '|';
	if (count != FIELDS_ASKED_FOR)
		return;
	*columns = (struct columns){ '|', count };
	for (enum sacct_field field = 0; field < count; field++)
		columns->fields[field] = field;
}

static int compare_changes(const void *left, const void *right)
{
	const struct memory_change *a = left, *b = right;

	return ORDER(a->instant, b->instant) ?: ORDER(a->bytes, b->bytes);
}

static void finish_job(struct reading *reading)
{
	struct allocation *allocation = &reading->allocation;
	double bytes = 0;

	SORT(reading->changes, reading->change_count, compare_changes);
	FOR_EACH(change, reading->changes, reading->change_count) {
		bytes += change->bytes;
		allocation->used_memory_bytes = fmax(allocation->used_memory_bytes, bytes);
	}
	if (reading->id)
		reading->reader->visit(reading->reader, allocation);
	reading->id = NULL;
	reading->changes = NULL;
	reading->change_count = 0;
	arena_reset(&reading->arena);
}

/* Times are whole seconds, so a step that took none is given a part of one. */
static void add_step(struct reading *reading, struct step_memory step)
{
	if (isnan(step.bytes))
		return;
	*APPEND(&reading->arena, reading->changes, reading->change_count) =
		(struct memory_change){ step.begin, step.bytes };
	*APPEND(&reading->arena, reading->changes, reading->change_count) =
		(struct memory_change){ MAX(step.end, step.begin + 0.5), -step.bytes };
}

/* Puts the values in their fields. Those beyond the header's belong to its one free text. */
static void assign(struct sacct_row *row, const struct columns *columns, char **values,
		   size_t count)
{
	FOR_EACH(field, row->fields, FIELD_COUNT)
		*field = "";
	if (count != columns->count &&
	    (count < columns->count || count > COLUMNS_MAX || columns->free_texts != 1)) {
		row->fault = FORMAT(row->arena, "it has %zu values for %zu columns", count,
				    columns->count);
		return;
	}
	for (size_t i = 0; i < columns->count; i++)
		if (columns->fields[i] < FIELD_COUNT)
			row->fields[columns->fields[i]] =
				values[i > columns->free_text ? i + count - columns->count : i];
}

static void read_row(struct reading *reading, char *line)
{
	struct sacct_row row = { .arena = &reading->arena };
	char *values[COLUMNS_MAX];
	const char *id, *dot;

	assign(&row, &reading->columns, values, split(line, reading->columns.delimiter, values));
	id = sacct_row_id(&row);
	dot = strchr(id, '.');
	if (dot && reading->id && text_starts_with(id, reading->id) &&
	    dot == id + strlen(reading->id)) {
		add_step(reading, sacct_row_read_step(&row));
	} else if (dot && (row.fields[FIELD_UID][0] || row.fields[FIELD_User][0])) {
		row.fault = FORMAT(
			row.arena,
			"JobID is '%.40s', as of a step, but it has a user and follows no such job",
			id);
	} else if (!dot && !row.fault) {
		finish_job(reading);
		if (sacct_row_read_job(&row, &reading->allocation))
			reading->id = FORMAT(&reading->arena, "%s", id);
	}
	if (row.fault && ++reading->reader->bad_lines <= MESSAGES_MAX)
		message_note("%s: line %zu is left out: %s", reading->name, reading->line_number,
			     row.fault);
	if (!reading->id)
		arena_reset(&reading->arena);
}

static int refuse_file(const struct reading *reading, struct failure *failure)
{
	return failure_set(
		failure, -EINVAL,
		"%s has no header with JobID and State; make it with sacct -P, as 'dramtally acct ingest --help' shows",
		reading->name);
}

/* Returns 0 or -errno. */
static int take_line(struct reading *reading, char *line, struct failure *failure)
{
	const char *missing;

	line += text_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	if (!line[strspn(line, BLANKS "|;,\"")])
		return 0;
	if (read_header(&reading->columns, line)) {
		missing = missing_column(&reading->columns);
		return missing ? failure_set(failure, -EINVAL,
					     "%s has no column %s; add it to sacct's -o",
					     reading->name, missing)
			       : 0;
	}
	if (!reading->columns.count)
		guess_columns(&reading->columns, line);
	if (reading->columns.count)
		read_row(reading, line);
	else if (reading->line_number > TITLE_LINES_MAX)
		return refuse_file(reading, failure);
	return 0;
}

int sacct_read(struct sacct_reader *reader, FILE *file, const char *name, struct failure *failure)
{
	AUTO_FREE char *line = must_have(malloc(SACCT_LINE_BYTES_MAX + 1));
	struct reading reading = { reader, name };
	bool has_text = false;
	int err = 0, found = 0;

	while (!err && !reader->stop && (found = read_line(file, line)) > 0) {
		reading.line_number++;
		has_text |= !word_is_blank(line);
		err = take_line(&reading, line, failure);
	}
	finish_job(&reading);
	arena_free(&reading.arena);
	if (ferror(file))
		return failure_set(failure, -EIO, "cannot read %s: %s", name, strerror(errno));
	if (found < 0)
		return failure_set(failure, found, "%s: line %zu %s", name, reading.line_number + 1,
				   found == -E2BIG ? "is longer than 1 MiB"
						   : "is no text; save it as UTF-8, uncompressed");
	return !err && has_text && !reading.columns.count ? refuse_file(&reading, failure) : err;
}

/* With -D, the earlier runs of a requeued job come too. No free text is asked for. */
static int ask(struct sacct_reader *reader, const char *selection, const char *more,
	       struct failure *failure)
{
	AUTO_ARENA struct arena arena = {};
	const char *format = "--format=";
	AUTO_FCLOSE FILE *answer = NULL;

	FOR_EACH(name, sacct_field_names, FIELDS_ASKED_FOR)
		format = FORMAT(&arena, "%s%s%s", format, name > sacct_field_names ? "," : "",
				*name);
	answer = slurm_ask((const char *[]){ "sacct", "-a", "-D", "-P", "--noconvert", format,
					     selection, more, NULL },
			   PATIENCE_SECONDS, failure);
	return answer ? sacct_read(reader, answer, "sacct's answer", failure) : -EIO;
}

int sacct_ask_period(struct sacct_reader *reader, time_t begin, time_t end, struct failure *failure)
{
	char from[64], to[64];
	struct tm time;

	strftime(from, sizeof(from), "--starttime=%FT%T", gmtime_r(&begin, &time));
	strftime(to, sizeof(to), "--endtime=%FT%T", gmtime_r(&end, &time));
	return ask(reader, from, to, failure);
}

int sacct_ask_job(struct sacct_reader *reader, const char *job, struct failure *failure)
{
	AUTO_ARENA struct arena arena = {};

	return ask(reader, FORMAT(&arena, "--jobs=%s", job), NULL, failure);
}
