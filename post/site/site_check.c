/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/site/site_check.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "post/util/users.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/settings.h"
#include "preload/common/settings/site_file.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"
#include "preload/common/support/units.h"

#define SPOOL_MODE 03777
#define LITTLE_ROOM_BYTES 100e6

void site_check_add(struct site_check *check, const char *name, enum check_result result,
		    const char *format, ...)
{
	char text[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	*APPEND(check->arena, check->items, check->count) =
		(struct site_item){ name, result, FORMAT(check->arena, "%s", text) };
}

/* Root can read and write what no job can. */
static int become(const char *user)
{
	const struct passwd *entry = user ? getpwnam(user) : getpwuid(NOBODY);
	uint64_t uid = NOBODY;
	gid_t gid = NOBODY;

	if (!entry && user && (text_to_u64(user, &uid) < 0 || uid >= UINT32_MAX))
		return message_usage("--user: there is no user '%s'", user);
	entry = entry ?: getpwuid((uid_t)uid);
	if (entry) {
		uid = entry->pw_uid;
		gid = entry->pw_gid;
	}
	if ((entry ? initgroups(entry->pw_name, gid) : setgroups(0, NULL)) < 0 || setgid(gid) < 0 ||
	    setuid((uid_t)uid) < 0)
		return message_usage("cannot become %s: %s; run this as an ordinary user",
				     user_name((uid_t)uid), strerror(errno));
	return 0;
}

int site_check_begin(struct site_check *check, const char *user)
{
	FOR_EACH(setting, settings_table, SETTING_COUNT)
		unsetenv(setting->variable);
	if (user && geteuid() != 0)
		return message_usage("only root can check as another user; leave out --user");
	if (geteuid() == 0 && become(user))
		return EXIT_USAGE;
	check->user = geteuid() == NOBODY ? "nobody" : user_name(geteuid());
	return 0;
}

static void check_policy(struct site_check *check)
{
	const struct settings *settings = &check->settings;
	const char *limits = "";

	FOR_EACH(setting, settings_table, SETTING_COUNT) {
		const char *const *list = (const void *)((const char *)settings + setting->offset);

		if (setting->type == SETTING_PATTERNS && (*list)[0])
			limits = FORMAT(check->arena, "%s %s = %s.", limits, setting->name, *list);
	}
	site_check_add(check, "policy", CHECK_OK, "%s are recorded%s%s%s",
		       settings->all		  ? "All processes"
		       : settings->longer_than_ns ? "MPI, OpenMP and long programs"
						  : "MPI and OpenMP programs",
		       settings->disable ? " for users who set DRAMTALLY_DISABLE=0" : "",
		       limits[0] ? ", with these limits:" : ".", limits);
}

void site_check_file(struct site_check *check)
{
	const char *path = secure_getenv(VARIABLE_CONFIG);
	char usual[PATH_MAX] = "";

	if (!path || !path[0]) {
		layout_path(usual, LAYOUT_CONFIG, "dramtally.conf");
		path = usual;
	}
	settings_load(&check->settings, check->arena);
	if (check->settings.warning)
		site_check_add(check, "file", CHECK_FAULT, "%s.", check->settings.warning);
	else if (access(path, R_OK) < 0)
		site_check_add(
			check, "file", CHECK_FAULT,
			"There is no %s. Start from dramtally.conf.example in share/dramtally.",
			path);
	else
		site_check_add(check, "file", CHECK_OK, "%s has no bad line.", path);
	check_policy(check);
}

static void check_spool_group(struct site_check *check, const struct stat *spool)
{
	if (getegid() == spool->st_gid || group_member(spool->st_gid))
		site_check_add(
			check, "spool_group", CHECK_WARNING,
			"%s is in the spool's group, and so can read and remove everybody's dumps. Only the accountant should be.",
			check->user);
}

bool site_check_spool(struct site_check *check)
{
	const char *path = check->settings.spool;
	struct statvfs system = {};
	struct stat status;
	double room;

	if (!path[0]) {
		site_check_add(
			check, "spool", CHECK_FAULT,
			"The site's file names none, so each job writes into its own directory. Add 'spool = DIR'.");
		return false;
	}
	errno = ENOTDIR;
	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode) || access(path, W_OK | X_OK) < 0) {
		site_check_add(
			check, "spool", CHECK_FAULT,
			"%s cannot write to %s: %s. Make it with 'install -d -o ACCOUNTANT -g ACCOUNTANT -m 3777', where all users can reach it.",
			check->user, path, strerror(errno));
		return false;
	}
	statvfs(path, &system);
	room = (double)system.f_bavail * (double)system.f_frsize;
	if ((status.st_mode & ALLPERMS) != SPOOL_MODE)
		site_check_add(
			check, "spool", CHECK_FAULT,
			"%s has mode %o, and is neither safe nor readable so. Run 'chmod 3777' on it.",
			path, status.st_mode & ALLPERMS);
	else
		site_check_add(check, "spool", room < LITTLE_ROOM_BYTES ? CHECK_WARNING : CHECK_OK,
			       "%s has mode 3777, and %s free.", path,
			       quantity(room, UNIT_BYTES).text);
	check_spool_group(check, &status);
	return true;
}
