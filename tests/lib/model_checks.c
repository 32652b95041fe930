/* SPDX-License-Identifier: BSD-3-Clause */
#include "tests/lib/model_checks.h"

#include <ftw.h>
#include <sys/stat.h>

#include "preload/common/base/text.h"
#include "tests/lib/model_invariants.h"

int stage_open(void **state)
{
	struct stage *stage = must_have(calloc(1, sizeof(*stage)));

	*state = stage;
	stage->scene.dir = mkdtemp(FORMAT(&stage->scene.arena, "%s/dramtally-test-XXXXXX",
					  getenv("TMPDIR") ?: "/tmp"));
	return stage->scene.dir ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

int stage_close(void **state)
{
	struct stage *stage = *state;
	int err = nftw(stage->scene.dir, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

	model_free(stage->model);
	arena_free(&stage->scene.arena);
	free(stage);
	return err;
}

int stage_try(struct scene *scene, struct load_request request)
{
	struct stage *stage = (struct stage *)scene;
	int err;

	scene_write(scene);
	model_free(stage->model);
	stage->model = NULL;
	request.dir = request.dir ?: scene->dir;
	err = model_load(&request, &stage->model, &stage->failure);
	if (err == 0)
		assert_string_equal(model_find_flaw(stage->model) ?: "no flaw", "no flaw");
	return err;
}

const struct model *stage_load(struct scene *scene, struct load_request request)
{
	if (stage_try(scene, request) < 0)
		fail_msg("%s", stage_failure(scene));
	return ((struct stage *)scene)->model;
}

const char *stage_failure(const struct scene *scene)
{
	return ((const struct stage *)scene)->failure.text;
}

const char *stage_put(struct scene *scene, const char *name, const void *data, size_t size)
{
	const char *path = FORMAT(&scene->arena, "%s/%s", scene->dir, name);
	AUTO_FCLOSE FILE *file = NULL;

	/* Some file systems flush a file that is written anew, and none one that is new. */
	unlink(path);
	file = must_have(fopen(path, "w"));
	assert_int_equal(fwrite(data, 1, size, file), size);
	return path;
}

uint8_t *stage_get(struct scene *scene, const char *path, size_t *size)
{
	AUTO_FCLOSE FILE *file = must_have(fopen(path, "r"));
	struct stat status;
	uint8_t *data;

	assert_int_equal(fstat(fileno(file), &status), 0);
	data = NEW(&scene->arena, uint8_t, (size_t)status.st_size);
	*size = fread(data, 1, (size_t)status.st_size, file);
	return data;
}

const char *warning_of(const struct model *model, const char *code)
{
	FOR_EACH(warning, model->warnings, model->warning_count)
		if (text_equal(warning->code, code))
			return warning->message;
	return NULL;
}

void assert_contains(const char *text, const char *part)
{
	if (!strstr(text ?: "nothing", part))
		fail_msg("expected \"%s\" in: %s", part, text ?: "nothing");
}
