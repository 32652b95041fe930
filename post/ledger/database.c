/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/database.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "post/ledger/schema.h"
#include "post/util/file_system.h"
#include "preload/common/base/clock.h"
#include "preload/common/support/alloc.h"

#define PATIENCE_MS 60000
/* A writer waits for another for as long as it takes. */
#define WRITERS_PATIENCE_MS (INT_MAX / 2)

static const char *advice_for(int code)
{
	switch (code) {
	case SQLITE_NOTADB:
		return "name a ledger with --ledger, or a new file";
	case SQLITE_CORRUPT:
		return "restore it from a copy, or move it away and ingest again";
	case SQLITE_FULL:
		return "make room and run this again; nothing is lost";
	case SQLITE_BUSY:
		return "end the program that has it open, or try again later";
	case SQLITE_READONLY:
	case SQLITE_CANTOPEN:
		return "check the rights to it and its directory, or have its owner run 'dramtally acct ingest'";
	default:
		return "check the file and the disk that it is on";
	}
}

static void note_error(struct ledger *ledger)
{
	if (!ledger->error)
		ledger->error = failure_set(&ledger->failure, -EIO, "%s: %s; %s", ledger->path,
					    sqlite3_errmsg(ledger->db),
					    advice_for(sqlite3_errcode(ledger->db)));
}

void ledger_execute(struct ledger *ledger, const char *format, ...)
{
	va_list arguments;
	char *sql;

	va_start(arguments, format);
	sql = must_have(sqlite3_vmprintf(format, arguments));
	va_end(arguments);
	if (!ledger->error && sqlite3_exec(ledger->db, sql, NULL, NULL, NULL) != SQLITE_OK)
		note_error(ledger);
	sqlite3_free(sql);
}

sqlite3_stmt *ledger_prepare(struct ledger *ledger, const char *format, ...)
{
	sqlite3_stmt *statement = NULL;
	va_list arguments;
	char *sql;

	va_start(arguments, format);
	sql = must_have(sqlite3_vmprintf(format, arguments));
	va_end(arguments);
	if (!ledger->error &&
	    sqlite3_prepare_v2(ledger->db, sql, -1, &statement, NULL) != SQLITE_OK)
		note_error(ledger);
	sqlite3_free(sql);
	return statement;
}

bool ledger_step(struct ledger *ledger, sqlite3_stmt *statement)
{
	int result = ledger->error ? SQLITE_DONE : sqlite3_step(statement);

	if (result == SQLITE_ROW)
		return true;
	if (result != SQLITE_DONE)
		note_error(ledger);
	sqlite3_reset(statement);
	return false;
}

/* Without a write-ahead log it waits for readers, and one of those may never go on. */
void ledger_commit(struct ledger *ledger)
{
	sqlite3_busy_timeout(ledger->db, PATIENCE_MS);
	ledger_execute(ledger, "COMMIT");
	sqlite3_busy_timeout(ledger->db, WRITERS_PATIENCE_MS);
}

int64_t ledger_ask_number(struct ledger *ledger, const char *sql)
{
	AUTO_STATEMENT sqlite3_stmt *statement = ledger_prepare(ledger, "%s", sql);

	return ledger_step(ledger, statement) ? sqlite3_column_int64(statement, 0) : 0;
}

int64_t ledger_get_note(struct ledger *ledger, const char *name)
{
	AUTO_STATEMENT sqlite3_stmt *note =
		ledger_prepare(ledger, "SELECT value FROM notes WHERE name = %Q", name);

	return ledger_step(ledger, note) ? sqlite3_column_int64(note, 0) : 0;
}

void ledger_set_note(struct ledger *ledger, const char *name, int64_t value)
{
	ledger_execute(ledger, "REPLACE INTO notes VALUES (%Q, %lld)", name, (long long)value);
}

void ledger_bind_text(sqlite3_stmt *statement, int index, const char *text)
{
	sqlite3_bind_text(statement, index, text && text[0] ? text : NULL, -1, SQLITE_STATIC);
}

double ledger_column_number(sqlite3_stmt *statement, int index)
{
	return sqlite3_column_type(statement, index) == SQLITE_NULL
		       ? NAN
		       : sqlite3_column_double(statement, index);
}

const char *ledger_column_text(sqlite3_stmt *statement, int index, struct arena *arena)
{
	const char *text = (const char *)sqlite3_column_text(statement, index);

	return text ? must_have(arena_copy(arena, text, strlen(text) + 1)) : NULL;
}

static int check_version(struct ledger *ledger)
{
	int application = (int)ledger_ask_number(ledger, "PRAGMA application_id");
	int version = (int)ledger_ask_number(ledger, "PRAGMA user_version");

	if (ledger->error)
		return ledger->error;
	if (application != LEDGER_APPLICATION_ID)
		return failure_set(&ledger->failure, -EINVAL, "%s is not a ledger; %s",
				   ledger->path, advice_for(SQLITE_NOTADB));
	if (version > LEDGER_VERSION)
		return failure_set(
			&ledger->failure, -ENOTSUP,
			"%s has schema version %d, and this release knows only %d; use a newer dramtally",
			ledger->path, version, LEDGER_VERSION);
	return 0;
}

/*
 * With a write-ahead log no reader holds up a writer. But its users share memory, so they must all
 * be on one machine. SQLite does not wait for another connection when it makes the change.
 */
static void use_write_ahead_log(struct ledger *ledger)
{
	uint64_t deadline = clock_now() + PATIENCE_MS * NS_PER_MS;
	int result;

	if (file_system_is_remote(ledger->path))
		return;
	while ((result = sqlite3_exec(ledger->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL)) ==
		       SQLITE_BUSY &&
	       clock_now() < deadline)
		sqlite3_sleep(10);
	if (result != SQLITE_OK)
		note_error(ledger);
	/* A power cut can then undo the last transactions, which the next ingest makes again. */
	ledger_execute(ledger, "PRAGMA synchronous = NORMAL");
}

static int connect_to(struct ledger *ledger, const char *name, int flags)
{
	int persists = 1;

	if (sqlite3_open_v2(name, &ledger->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
		note_error(ledger);
		return ledger->error;
	}
	sqlite3_busy_timeout(ledger->db, PATIENCE_MS);
	/* The log's two files stay, empty: those who may only read need them, and cannot make them.
	 */
	sqlite3_file_control(ledger->db, "main", SQLITE_FCNTL_PERSIST_WAL, &persists);
	return 0;
}

/*
 * Another client has removed the log's files, or the ledger was copied without them. Nobody is
 * writing then, and the file is read as it stands.
 */
static void do_without_log(struct ledger *ledger)
{
	AUTO_ARENA struct arena arena = {};
	const char *uri = "file:";

	if (sqlite3_exec(ledger->db, "PRAGMA user_version", NULL, NULL, NULL) == SQLITE_OK ||
	    (sqlite3_extended_errcode(ledger->db) != SQLITE_READONLY_DIRECTORY &&
	     sqlite3_errcode(ledger->db) != SQLITE_CANTOPEN) ||
	    access(FORMAT(&arena, "%s-wal", sqlite3_db_filename(ledger->db, "main")), F_OK) == 0)
		return;
	for (const char *letter = ledger->path; *letter; letter++)
		uri = FORMAT(&arena, "%s%%%02x", uri, (unsigned char)*letter);
	ledger_close(ledger);
	connect_to(ledger, FORMAT(&arena, "%s?immutable=1", uri),
		   SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
}

static void prepare_to_read(struct ledger *ledger)
{
	do_without_log(ledger);
	ledger->error = check_version(ledger);
	/* A sum goes over the whole table, and would spend much of its time copying pages. */
	ledger_execute(ledger, "PRAGMA mmap_size = %d", INT_MAX);
	schema_pretend_current(ledger);
}

static void prepare_to_write(struct ledger *ledger, bool may_create)
{
	if (may_create)
		schema_create(ledger);
	ledger->error = check_version(ledger);
	if (ledger->error)
		return;
	use_write_ahead_log(ledger);
	sqlite3_busy_timeout(ledger->db, WRITERS_PATIENCE_MS);
	schema_migrate(ledger);
}

int ledger_open(struct ledger *ledger, const char *path, enum ledger_access access_wanted)
{
	/*
	 * Even a reader opens the file for writing if it may, so that it can roll back what a
	 * killed ingest left.
	 */
	int flags = SQLITE_OPEN_READWRITE;

	*ledger = (struct ledger){ .path = path };
	if (access_wanted == LEDGER_CREATE)
		flags |= SQLITE_OPEN_CREATE;
	else if (access(path, F_OK) < 0 && errno == ENOENT)
		return ledger->error = failure_set(
			       &ledger->failure, -ENOENT,
			       "there is no ledger at %s; make it with 'dramtally acct ingest', or name another with --ledger",
			       path);
	if (connect_to(ledger, path, flags) < 0)
		return ledger->error;
	if (access_wanted == LEDGER_READ)
		prepare_to_read(ledger);
	else
		prepare_to_write(ledger, access_wanted == LEDGER_CREATE);
	ledger_execute(ledger, "PRAGMA journal_size_limit = 0");
	return ledger->error;
}

void ledger_close(struct ledger *ledger)
{
	sqlite3_close_v2(ledger->db);
	ledger->db = NULL;
}

bool ledger_is_at(const struct ledger *ledger, const char *path)
{
	struct stat ours, other;

	return stat(ledger->path, &ours) == 0 && stat(path, &other) == 0 &&
	       ours.st_dev == other.st_dev && ours.st_ino == other.st_ino;
}
