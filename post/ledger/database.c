/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/database.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "post/ledger/job_row.h"
#include "preload/common/support/alloc.h"

#define APPLICATION_ID 0x64746c79 /* "dtly" */
#define READER_PATIENCE_MS 60000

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
		return "try again later";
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

int64_t ledger_ask_number(struct ledger *ledger, const char *sql)
{
	AUTO_STATEMENT sqlite3_stmt *statement = ledger_prepare(ledger, "%s", sql);

	return ledger_step(ledger, statement) ? sqlite3_column_int64(statement, 0) : 0;
}

static bool is_empty(struct ledger *ledger)
{
	return ledger_ask_number(ledger, "SELECT count(*) FROM sqlite_master") == 0;
}

static void create_schema(struct ledger *ledger)
{
	AUTO_ARENA struct arena arena = {};
	const char *columns = job_row_column_definitions(&arena);

	/* Check again under the write lock, since another ingest may be creating the schema too. */
	ledger_execute(ledger, "BEGIN IMMEDIATE");
	if (is_empty(ledger))
		ledger_execute(
			ledger,
			"PRAGMA application_id = %d; PRAGMA user_version = %d;"
			"CREATE TABLE jobs (key INTEGER PRIMARY KEY, %s);"
			"CREATE INDEX jobs_by_id ON jobs (id);"
			"CREATE INDEX jobs_by_array ON jobs (array_job) WHERE array_job IS NOT NULL;"
			"CREATE TABLE steps (key INTEGER PRIMARY KEY, %s, job INTEGER NOT NULL);"
			"CREATE INDEX steps_by_job ON steps (job);"
			"CREATE TABLE sources (folder TEXT, uid INTEGER, files INTEGER,"
			" modified_ns INTEGER, fingerprint INTEGER, complete INTEGER, job INTEGER,"
			" PRIMARY KEY (folder, uid)) WITHOUT ROWID;"
			"CREATE INDEX sources_by_job ON sources (job);"
			"CREATE TABLE shelves (folder TEXT PRIMARY KEY, modified_ns INTEGER) WITHOUT ROWID",
			APPLICATION_ID, LEDGER_VERSION, columns, columns);
	ledger_execute(ledger, "COMMIT");
}

static int check_version(struct ledger *ledger)
{
	int application = (int)ledger_ask_number(ledger, "PRAGMA application_id");
	int version = (int)ledger_ask_number(ledger, "PRAGMA user_version");

	if (ledger->error)
		return ledger->error;
	if (application != APPLICATION_ID)
		return failure_set(&ledger->failure, -EINVAL, "%s is not a ledger; %s",
				   ledger->path, advice_for(SQLITE_NOTADB));
	if (version > LEDGER_VERSION)
		return failure_set(
			&ledger->failure, -ENOTSUP,
			"%s has schema version %d, and this release knows only %d; use a newer dramtally",
			ledger->path, version, LEDGER_VERSION);
	return 0;
}

int ledger_open(struct ledger *ledger, const char *path, enum ledger_access access_wanted)
{
	/*
	 * Even a reader opens the file for writing if it may, so that it can roll back what a
	 * killed ingest left.
	 */
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;

	*ledger = (struct ledger){ .path = path };
	if (access_wanted == LEDGER_CREATE)
		flags |= SQLITE_OPEN_CREATE;
	else if (access(path, F_OK) < 0 && errno == ENOENT)
		return ledger->error = failure_set(
			       &ledger->failure, -ENOENT,
			       "there is no ledger at %s; make it with 'dramtally acct ingest', or name another with --ledger",
			       path);
	if (sqlite3_open_v2(path, &ledger->db, flags, NULL) != SQLITE_OK) {
		note_error(ledger);
		return ledger->error;
	}
	/* A writer waits for another for as long as it takes. */
	sqlite3_busy_timeout(ledger->db,
			     access_wanted == LEDGER_READ ? READER_PATIENCE_MS : INT_MAX / 2);
	/* A sum goes over the whole table, and would spend much of its time copying pages. */
	if (access_wanted == LEDGER_READ)
		ledger_execute(ledger, "PRAGMA mmap_size = %d", INT_MAX);
	if (access_wanted == LEDGER_CREATE && is_empty(ledger))
		create_schema(ledger);
	return ledger->error = check_version(ledger);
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
