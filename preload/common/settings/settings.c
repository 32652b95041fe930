/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/settings/settings.h"

#include "preload/common/base/text.h"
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

static void combine(struct settings *settings, const struct site_file *file, bool copy,
		    struct arena *arena)
{
	bool user_chose_dir = false;

	*settings = (struct settings){ 0 };
	FOR_EACH(setting, settings_table, SETTING_COUNT) {
		const char *of_site = file->values[setting - settings_table];
		const char *of_user = setting_from_user(setting);

		setting_parse(setting, of_site ? of_site : setting->fallback, settings);
		if (of_user && copy)
			of_user = arena_strndup(arena, of_user, strlen(of_user));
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
	return word_patterns_match(settings->exclude, program);
}
