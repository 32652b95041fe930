/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Two lists of patterns. An empty "only" admits all. */
struct admission {
	const char *only;
	const char *exclude;
};

/* The DRAMTALLY_* variables, with the defaults of the site's file. No text is NULL. */
struct settings {
	/* may be relative; it is the spool, if there is one and the user names no other */
	const char *dir;
	const char *label;
	bool disable;
	bool all;
	const char *events;
	uint64_t interval_ns; /* 0: growing with the job's age */
	bool functions;
	bool estimate;
	bool own_counters;
	bool verbose;
	const char *exclude;	 /* programs that are never recorded */
	uint64_t longer_than_ns; /* record any program that lives this long; 0: off */
	const char *spool;
	const char *ledger;
	struct admission users, accounts, partitions; /* whose jobs are recorded */

	/* For the ledger: */
	bool slurm;		  /* Slurm's commands may be asked */
	uint64_t shortest_job_ns; /* that is kept; 0: all are */
	uint64_t spare_below_ns;  /* shorter jobs waste nothing */
	uint64_t default_memory_bytes;
	uint64_t threads_per_core; /* as Slurm counts CPUs; 0: as the dumps say */

	/* A warning about the first value that was invalid; NULL if all were valid. */
	const char *warning;
};

enum setting_type {
	SETTING_SWITCH,
	SETTING_NAME,
	SETTING_LIST,
	SETTING_PATTERNS,
	SETTING_PATH,
	SETTING_ABSOLUTE_PATH,
	SETTING_INTERVAL,
	SETTING_DURATION,
	SETTING_DELAY, /* a duration of which "at once" is the opposite of "off" */
	SETTING_SIZE,
	SETTING_NUMBER,
};

struct setting {
	const char *name; /* in the site's file, and as a flag of "dramtally run" */
	const char *variable;
	size_t offset;	      /* in struct settings */
	const char *argument; /* what the help calls the value; NULL for a switch */
	const char *fallback; /* the default, as it would be typed */
	const char *help;
	enum setting_type type;
	bool site_only;	       /* has no flag */
	bool starts_recording; /* is needed before the library reads the site's file */
};

#define SETTING_COUNT 25
extern const struct setting settings_table[SETTING_COUNT];

/* Stores the value, which a text setting then points to. 0, or -EINVAL with nothing changed. */
int setting_parse(const struct setting *setting, const char *value, struct settings *settings);

/* "90", "1.5 s", "500ms", "5m", "2h", "30d", "3 months" or "1y". 0 or -EINVAL. */
int setting_parse_duration(const char *text, uint64_t *ns);

/* The value of its variable, or NULL if that counts as not set. */
const char *setting_from_user(const struct setting *setting);

/* Describes the valid values, in words that follow "expected". */
const char *setting_expects(const struct setting *setting);
