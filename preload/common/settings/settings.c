/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/settings/settings.h"

#include "preload/common/base/text.h"
#include "preload/common/settings/patterns.h"
#include "preload/common/settings/site_file.h"
#include "preload/common/settings/words.h"

static void warn_of_value(struct settings *settings, const struct setting *setting,
			  const char *value, struct arena *arena)
{
	char *message = arena_printf(arena, "%s=%.60s is ignored: expected %s", setting->variable,
				     value, setting_expects(setting));

	if (message)
		text_make_printable(message);
	settings->warning = message;
}

/* Some readers of environment files leave a value its quotes, or the CR of its line. */
static const char *bare_value(const char *value, bool copy, struct arena *arena)
{
	size_t length = strlen(value);

	length -= length && value[length - 1] == '\r';
	if (length >= 2 && strchr("\"'", value[0]) &&
	    strchr(value + 1, value[0]) == value + length - 1) {
		value++;
		length -= 2;
	}
	return copy || value[length] ? arena_strndup(arena, value, length) : value;
}

static void combine(struct settings *settings, const struct site_file *file, bool copy,
		    struct arena *arena)
{
	bool user_chose_dir = false;

	*settings = (struct settings){ 0 };
	FOR_EACH(setting, settings_table, SETTING_COUNT) {
		const char *of_site = file->values[setting - settings_table];
		const char *of_user = setting_from_user(setting);

		setting_parse(setting, of_site ? of_site : setting->fallback, settings);
		if (of_user)
			of_user = bare_value(of_user, copy, arena);
		if (!of_user)
			continue;
		if (setting_parse(setting, of_user, settings) < 0 && !settings->warning)
			warn_of_value(settings, setting, of_user, arena);
		user_chose_dir |= settings->dir == of_user;
	}
	if (settings->spool[0] && !user_chose_dir)
		settings->dir = settings->spool;
	if (!settings->warning)
		settings->warning = file->warning;
}

void settings_from_environment(struct settings *settings, struct arena *arena)
{
	combine(settings, &(struct site_file){ 0 }, false, arena);
}

void settings_load(struct settings *settings, struct arena *arena)
{
	struct site_file file;

	site_file_read(&file, arena);
	combine(settings, &file, true, arena);
}

bool settings_excludes(const struct settings *settings, const char *program)
{
	return patterns_match_program(settings->exclude, program);
}

static bool admits(const struct admission *admission, const char *name, const char *alias)
{
	if (patterns_match_name(admission->exclude, name) ||
	    patterns_match_name(admission->exclude, alias))
		return false;
	return !admission->only[0] || patterns_match_name(admission->only, name) ||
	       patterns_match_name(admission->only, alias);
}

bool settings_admit(const struct settings *settings, const struct dump_job *job)
{
	char uid[sizeof("4294967295")];

	text_format(uid, sizeof(uid), "%u", getuid());
	return secure_getenv(VARIABLE_RUN) || (admits(&settings->users, job->user, uid) &&
					       admits(&settings->accounts, job->account, "") &&
					       admits(&settings->partitions, job->partition, ""));
}
