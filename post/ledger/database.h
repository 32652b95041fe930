/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "post/util/feedback.h"
#include "preload/common/base/arena.h"

/*
 * The SQLite file (docs/reference/ledger-schema.md). The first error sticks: after it nothing more
 * is done, no row comes back, and ledger_close() undoes the open transaction.
 */

#define LEDGER_VERSION 2
/* As a path: a ledger that lasts until it is closed. */
#define LEDGER_IN_MEMORY ":memory:"

struct ledger {
	sqlite3 *db;
	const char *path;
	int error; /* -errno */
	struct failure failure;
};

enum ledger_access {
	LEDGER_READ,
	LEDGER_WRITE,
	LEDGER_CREATE, /* if it is not there */
};

/*
 * 0 or -errno. It is to be closed either way. A writer brings an older ledger up to date, and a
 * reader sees it as if that had been done.
 */
int ledger_open(struct ledger *ledger, const char *path, enum ledger_access access);
void ledger_close(struct ledger *ledger);
#define AUTO_LEDGER __attribute__((cleanup(ledger_close)))

/* Is this path another name of the ledger's file? */
bool ledger_is_at(const struct ledger *ledger, const char *path);

/* In these two, the format is that of sqlite3_mprintf(): %Q makes a text into a literal. */
void ledger_execute(struct ledger *ledger, const char *format, ...);
/* NULL after an error, which SQLite's functions and ledger_step() all take. */
sqlite3_stmt *ledger_prepare(struct ledger *ledger, const char *format, ...);

/* Whether there is a row. If not, the statement is ready to be run again. */
bool ledger_step(struct ledger *ledger, sqlite3_stmt *statement);

void ledger_commit(struct ledger *ledger);

/* The first value of the first row; 0 if there is none. */
int64_t ledger_ask_number(struct ledger *ledger, const char *sql);

/* The table "notes" has what a ledger remembers of itself. A note that was never made is 0. */
int64_t ledger_get_note(struct ledger *ledger, const char *name);
void ledger_set_note(struct ledger *ledger, const char *name, int64_t value);

/* Jobs that ended before this instant have been removed, and must not come back. */
#define NOTE_RETIRED_BEFORE "retired_before"
/* When a spool was last read, and when sacct last answered in full. */
#define NOTE_INGESTED_AT "ingested_at"
#define NOTE_SACCT_UNTIL "sacct_until"

/* An empty text is stored as NULL, and so is a NAN. The text is not copied. */
void ledger_bind_text(sqlite3_stmt *statement, int index, const char *text);
/* A NULL is NAN. */
double ledger_column_number(sqlite3_stmt *statement, int index);
/* A copy, or NULL. */
const char *ledger_column_text(sqlite3_stmt *statement, int index, struct arena *arena);

static inline void cleanup_statement(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

#define AUTO_STATEMENT __attribute__((cleanup(cleanup_statement)))
