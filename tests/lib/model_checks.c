/* SPDX-License-Identifier: BSD-3-Clause */
#include "tests/lib/model_checks.h"

#include <ftw.h>
#include <sys/stat.h>

#include "preload/common/base/text.h"
#include "tests/lib/model_invariants.h"

int fixture_open(void **state)
{
	struct fixture *fixture = must_have(calloc(1, sizeof(*fixture)));

	*state = fixture;
	fixture->builder.dir = mkdtemp(FORMAT(&fixture->builder.arena, "%s/dramtally-test-XXXXXX",
					      getenv("TMPDIR") ?: "/tmp"));
	return fixture->builder.dir ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

int fixture_close(void **state)
{
	struct fixture *fixture = *state;
	int err = nftw(fixture->builder.dir, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

	model_free(fixture->model);
	arena_free(&fixture->builder.arena);
	free(fixture);
	return err;
}

int fixture_try(struct dump_builder *builder, struct load_request request)
{
	struct fixture *fixture = (struct fixture *)builder;
	int err;

	builder_write(builder);
	model_free(fixture->model);
	fixture->model = NULL;
	request.dir = request.dir ?: builder->dir;
	err = model_load(&request, &fixture->model, &fixture->failure);
	if (err == 0)
		assert_string_equal(model_find_flaw(fixture->model) ?: "no flaw", "no flaw");
	return err;
}

const struct model *fixture_load(struct dump_builder *builder, struct load_request request)
{
	if (fixture_try(builder, request) < 0)
		fail_msg("%s", fixture_failure(builder));
	return ((struct fixture *)builder)->model;
}

const char *fixture_failure(const struct dump_builder *builder)
{
	return ((const struct fixture *)builder)->failure.text;
}

const char *fixture_put(struct dump_builder *builder, const char *name, const void *data,
			size_t size)
{
	const char *path = FORMAT(&builder->arena, "%s/%s", builder->dir, name);
	AUTO_FCLOSE FILE *file = NULL;

	/*
	 * Remove it first: some file systems flush a file to disk when it is truncated and
	 * rewritten.
	 */
	unlink(path);
	file = must_have(fopen(path, "w"));
	assert_int_equal(fwrite(data, 1, size, file), size);
	return path;
}

uint8_t *fixture_get(struct dump_builder *builder, const char *path, size_t *size)
{
	AUTO_FCLOSE FILE *file = must_have(fopen(path, "r"));
	struct stat status;
	uint8_t *data;

	assert_int_equal(fstat(fileno(file), &status), 0);
	data = NEW(&builder->arena, uint8_t, (size_t)status.st_size);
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
