/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/live/liveness.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/utsname.h>

#include "post/dumps/records.h"
#include "post/util/file_system.h"
#include "preload/common/base/text.h"

#define SLACK_SECONDS 3
/* An NFS client may keep a write to itself for half a minute. */
#define REMOTE_SLACK_SECONDS 45
#define LONGEST_INTERVAL_SECONDS 64
#define FIRST_INTERVAL_SECONDS 0.3

void liveness_begin(struct liveness *liveness, const char *root)
{
	char boot[64] = "";
	struct utsname system;

	uname(&system);
	text_read_file(boot, sizeof(boot), "/proc/sys/kernel/random/boot_id");
	*liveness = (struct liveness){
		.now = (double)clock_ns(CLOCK_REALTIME) / 1e9,
		.slack_seconds = file_system_is_remote(root) ? REMOTE_SLACK_SECONDS : SLACK_SECONDS,
		.boot = hash_text(HASH_START, boot),
	};
	liveness->host = FORMAT(&liveness->arena, "%s", system.nodename);
}

void liveness_end(struct liveness *liveness)
{
	reader_free(&liveness->reader);
	arena_free(&liveness->scratch);
	arena_free(&liveness->arena);
}

static void list_inner_pids(struct liveness *liveness)
{
	AUTO_CLOSEDIR DIR *processes = opendir("/proc");

	for (const struct dirent *entry; processes && (entry = readdir(processes));) {
		char status[4096], *line;

		if (text_read_file(status, sizeof(status), "/proc/%s/status", entry->d_name) < 0 ||
		    !(line = strstr(status, "\nNSpid:\t")))
			continue;
		*strchrnul(line + 1, '\n') = '\0';
		MAP_GET(&liveness->inner_pids, strtoull(strrchr(line, '\t'), NULL, 10), bool,
			&liveness->arena);
	}
	liveness->has_inner_pids = true;
}

static bool is_known_to_be_gone(struct liveness *liveness, const struct dump_process *process)
{
	if (process->boot != liveness->boot || !text_equal(process->host, liveness->host) ||
	    (pid_t)process->pid <= 0 || kill((pid_t)process->pid, 0) == 0 || errno != ESRCH)
		return false;
	if (!liveness->has_inner_pids)
		list_inner_pids(liveness);
	return !map_find(&liveness->inner_pids, process->pid);
}

/* The user may have fixed the interval, which the samples show from the second on. */
static double next_interval(const struct record *record)
{
	double age = span_length(record->window);
	double growing =
		(double)timeline_interval_ns((uint64_t)(fmin(age * 1.1 + 1, 1e9) * 1e9)) / 1e9;
	double last = record->sample_count
			      ? (double)record->samples[record->sample_count - 1].length_ms / 1e3
			      : INFINITY;

	if (record->sample_count < 2 && last > FIRST_INTERVAL_SECONDS)
		return LONGEST_INTERVAL_SECONDS;
	return fmin(fmax(growing, last), LONGEST_INTERVAL_SECONDS);
}

static bool any_process(const struct dump_process *process, void *unused)
{
	return true;
}

/* The file's time is the server's, which is likelier to agree with ours than a node's is. */
bool liveness_of_dump(struct liveness *liveness, const struct dump_file *file)
{
	double silence = liveness->now - (double)file->modified_ns / 1e9 - liveness->slack_seconds,
	       newest = 0;
	struct records records = { &liveness->scratch, &liveness->scratch };
	struct failure failure;
	struct damage damage;

	arena_reset(&liveness->scratch);
	if (silence > LONGEST_INTERVAL_SECONDS ||
	    reader_read(&liveness->reader, file, &failure) < 0 ||
	    records_add(&records, &liveness->reader, file->path, &damage, &failure) < 0)
		return false;
	records_finish(&records, any_process, NULL);
	FOR_EACH(record, records.items, records.count)
		newest = fmax(newest, (*record)->window.end);
	FOR_EACH(item, records.items, records.count) {
		const struct record *record = *item;

		if (record->process.ending == ENDING_NONE &&
		    silence + newest - record->window.end <= next_interval(record) &&
		    !is_known_to_be_gone(liveness, &record->process))
			return true;
	}
	return false;
}
