/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/calibrate/store.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

#include "preload/common/base/layout.h"
#include "preload/common/base/path.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/directories.h"
#include "preload/common/support/replace.h"

#define FILE_BYTES_MAX (1 << 20)

const char *store_user_directory(struct arena *arena)
{
	return directory_of_user_data("roofs", arena);
}

const char *store_site_directory(struct arena *arena)
{
	char *path = NEW(arena, char, PATH_MAX);

	layout_path(path, LAYOUT_CONFIG, "roofs");
	return path;
}

const char *store_file_name(const struct calibration *calibration, struct arena *arena)
{
	const struct node_kind *kind = &calibration->kind;
	uint32_t cores = calibration_cores(calibration);
	char *name = FORMAT(arena, "%.100s %ux%u", kind->processor, kind->sockets, kind->cores);
	size_t length = 0;

	for (const char *letter = name; *letter; letter++)
		if (isalnum((unsigned char)*letter))
			name[length++] = (char)tolower((unsigned char)*letter);
		else if (length && name[length - 1] != '-')
			name[length++] = '-';
	return FORMAT(arena, "%.*s%s%s.json", (int)length, name,
		      cores < kind->cores ? FORMAT(arena, ".only-%u", cores) : "",
		      calibration->busy ? ".busy" : "");
}

static const char *read_file(struct calibration *calibration, const char *path, struct arena *arena)
{
	struct stat status;
	json_error_t error;
	const char *fault;
	json_t *json;

	if (stat(path, &status) < 0 || access(path, R_OK) < 0)
		return strerror(errno);
	if (!S_ISREG(status.st_mode) || status.st_size > FILE_BYTES_MAX)
		return "it is not a result of 'dramtally calibrate'";
	json = json_load_file(path, 0, &error);
	if (!json)
		return FORMAT(arena, "line %d is not valid JSON", error.line);
	fault = calibration_from_json(calibration, json, arena);
	json_decref(json);
	return fault;
}

static void add_file(struct store *store, const char *directory, const char *name,
		     struct arena *arena)
{
	char *path = FORMAT(arena, "%s%s%s", directory, directory[0] ? "/" : "", name);
	struct stored stored = { .path = path };
	const char *fault = read_file(&stored.calibration, path, arena);

	text_make_printable(path);
	if (fault)
		*APPEND(arena, store->warnings, store->warning_count) =
			FORMAT(arena, "%s: %s", path, fault);
	else
		*APPEND(arena, store->items, store->count) = stored;
}

static int is_json(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && text_ends_with(entry->d_name, ".json");
}

int store_load(struct store *store, const char *path, struct arena *arena)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_json, alphasort);

	if (count < 0 && errno == ENOTDIR && access(path, F_OK) == 0)
		add_file(store, "", path, arena);
	else if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		add_file(store, path, entries[i]->d_name, arena);
		free(entries[i]);
	}
	return 0;
}

static unsigned int merit(const struct calibration *calibration, const char *host, uint32_t cores)
{
	return MIN(calibration_cores(calibration), cores) << 3 | !calibration->busy << 2 |
	       text_equal(calibration->host, host) << 1 | calibration_is_whole(calibration);
}

const struct stored *store_pick(const struct store *store, const struct node_kind *kind,
				const char *host, uint32_t cores)
{
	const struct stored *best = NULL;

	FOR_EACH(item, store->items, store->count)
		if (node_kind_equal(&item->calibration.kind, kind) &&
		    (!best || merit(&item->calibration, host, cores) >
				      merit(&best->calibration, host, cores)))
			best = item;
	return best;
}

int store_save(const struct calibration *calibration, const char *path, struct arena *arena)
{
	struct replacement replacement = {};
	int err = path_make_directories(path) ?: replace_begin(&replacement, path, arena);
	json_t *json;

	if (err < 0)
		return err;
	json = calibration_to_json(calibration);
	json_dumpf(json, replacement.file, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	fputc('\n', replacement.file);
	json_decref(json);
	return replace_finish(&replacement);
}
