/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/settings/identity.h"

#include <errno.h>
#include <sys/utsname.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/ancestry.h"
#include "preload/common/settings/scheduler.h"
#include "preload/common/settings/spool.h"
#include "preload/common/settings/variables.h"
#include "preload/common/settings/words.h"

#define TEXT_BYTES_MAX 255
#define SECONDS_PER_DAY 86400

/* As the number YYYYMMDD. gmtime() would load the time zone, under a lock and with malloc(). */
static unsigned int date_of_day(unsigned int day)
{
	for (unsigned int year = 1970;; year++) {
		bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
		const unsigned int lengths[] = { 31, 28 + is_leap, 31, 30, 31, 30,
						 31, 31,	   30, 31, 30, 31 };

		for (unsigned int month = 0; month < ARRAY_SIZE(lengths); month++) {
			if (day < lengths[month])
				return year * 10000 + (month + 1) * 100 + day + 1;
			day -= lengths[month];
		}
	}
}

/*
 * The id ends with two hex digits for the fraction of the second, and four that tell hosts and
 * processes apart.
 */
static void format_job_id(char id[JOB_ID_SIZE], uint64_t wall_ns)
{
	unsigned int day = wall_ns / NS_PER_SECOND / SECONDS_PER_DAY;
	unsigned int second = wall_ns / NS_PER_SECOND % SECONDS_PER_DAY;
	unsigned int fraction = wall_ns % NS_PER_SECOND * 256 / NS_PER_SECOND;
	struct utsname system;

	uname(&system);
	text_format(id, JOB_ID_SIZE, "%u-%02u%02u%02u-%02x%04x", date_of_day(day), second / 3600,
		    second / 60 % 60, second % 60, fraction,
		    (uint16_t)(hash_text(HASH_START, system.nodename) + getpid()));
}

void identity_new_job_id(char id[JOB_ID_SIZE])
{
	format_job_id(id, clock_ns(CLOCK_REALTIME));
}

/*
 * The wall-clock time of the boot. Being preempted between the two clocks makes a try too early, so
 * the latest try is the best.
 */
static uint64_t boot_wall_ns(void)
{
	uint64_t latest = 0;

	for (int try = 0; try < 3; try++) {
		uint64_t wall = clock_ns(CLOCK_REALTIME), boot = wall - clock_ns(CLOCK_BOOTTIME);

		latest = MAX(latest, boot);
	}
	return latest - latest % NS_PER_SECOND;
}

/*
 * The id comes from the process's start time, so that it is the same after exec. It is cached, so
 * that it is the same after fork.
 */
static const char *id_of_lone_process(void)
{
	static char id[JOB_ID_SIZE];
	struct birth birth;

	if (id[0])
		return id;
	if (birth_of_process(&birth, getpid()) == 0)
		format_job_id(id, boot_wall_ns() + birth.since_boot_ns);
	else
		identity_new_job_id(id);
	return id;
}

/* The id that a waiting "dramtally run" has made, or NULL. */
static const char *id_from_run(void)
{
	const char *space = strchr(variable_text(VARIABLE_RUN), ' ');

	return space && space[1] ? space + 1 : NULL;
}

/*
 * Makes an id safe as a directory's name. That includes dots, which would be taken for the one in
 * JOB.STEP.
 */
static const char *directory_name(const char *text, struct arena *arena)
{
	char *name =
		text ? arena_printf(arena, "%.*s", JOB_ID_SIZE - 1, text[0] ? text : "_") : NULL;

	if (name)
		word_make_safe(name, "");
	return name;
}

/* The texts point into the environment, which the application may change later. */
static int copy_texts(struct dump_job *job, struct arena *arena)
{
	const char **texts[] = { &job->cluster, &job->array_job, &job->array_task, &job->user,
				 &job->account, &job->partition, &job->name,	   &job->run };

	FOR_EACH(text, texts, ARRAY_SIZE(texts)) {
		**text = arena_printf(arena, "%.*s", TEXT_BYTES_MAX, **text ? **text : "");
		if (!**text)
			return -ENOMEM;
	}
	job->id = directory_name(job->id, arena);
	job->step = directory_name(job->step, arena);
	return job->id && job->step ? 0 : -ENOMEM;
}

int identity_find_job(struct dump_job *job, struct arena *arena)
{
	const char *run = id_from_run();
	struct launch_names launch;
	bool is_launched = launcher_find_names(&launch);

	*job = (struct dump_job){
		.scheduler = "", .run = run, .label = "", .step = is_launched ? launch.step : "0"
	};
	if (!scheduler_describe_job(job, arena))
		job->id = run ? run : is_launched ? launch.job : id_of_lone_process();
	else if (!is_launched)
		/* Started by the batch script itself. */
		job->step = run ? run : id_of_lone_process();
	if (job->restarts)
		job->step = arena_printf(arena, "%s-r%u", job->step, job->restarts);
	if (!job->user || !job->user[0])
		job->user = variable_text(variable_text("USER")[0] ? "USER" : "LOGNAME");
	return copy_texts(job, arena);
}

int identity_dump_path(char path[PATH_MAX], const struct settings *settings,
		       const struct dump_job *job, const char *host)
{
	char name[NAME_MAX + 1];

	text_format(name, sizeof(name), "%.200s.dump", host[0] ? host : "localhost");
	word_make_safe(name, ".");
	if (spool_is_in_use(settings))
		return spool_create_dump(path, settings->spool, job, name);
	return text_format(path, PATH_MAX, "%s/%s/%s/%s", settings->dir, job->id, job->step, name);
}
