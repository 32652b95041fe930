/* SPDX-License-Identifier: BSD-3-Clause */
/* Any bytes as a dump, through the reader, the merge and the analysis. */
#include <sys/mman.h>

#include "post/analysis/findings/findings.h"
#include "post/analysis/load/load.h"
#include "preload/common/base/text.h"
#include "preload/common/dump/writer.h"
#include "tests/lib/model_invariants.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void put(int fd, const void *data, size_t size)
{
	if (size && write(fd, data, size) != (ssize_t)size)
		abort();
}

/*
 * Rewrites a process to have the id of the plan before it, and no path that would make the analysis
 * open a file.
 */
static void put_process(int fd, const uint8_t *payload, size_t size, uint64_t plan_id)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct frame_buffer frames = { 0 };
	struct dump_process process;

	if (wire_decode(&dump_process_layout, &process, payload, size, &arena) < 0)
		return;
	process.plan_id = process.plan_id ? plan_id : 0;
	FOR_EACH(object, process.objects, process.object_count)
		*object = (struct dump_object){ "/nonexistent", *object->build_id ? "00" : "" };
	if (frame_buffer_add(&frames, FRAME_PROCESS, &dump_process_layout, &process) == 0)
		put(fd, frames.data, frames.used);
	frame_buffer_free(&frames);
}

/* Few mutations would pass the checksums, so compute them again. */
static void put_mended(int fd, const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	uint8_t *copy = arena_copy(&arena, data, size);
	uint64_t plan_id = 0;

	for (uint8_t *frame = copy; size >= FRAME_HEADER_BYTES;) {
		size_t length = MIN((size_t)(frame[5] | frame[6] << 8), size - FRAME_HEADER_BYTES);
		const uint8_t *payload = frame + FRAME_HEADER_BYTES;

		frame_seal(frame, frame[4], length);
		if (frame[4] == FRAME_PLAN)
			plan_id = hash_bytes(HASH_START, payload, length);
		if (frame[4] == FRAME_PROCESS)
			put_process(fd, payload, length, plan_id);
		else
			put(fd, frame, FRAME_HEADER_BYTES + length);
		frame += FRAME_HEADER_BYTES + length;
		size -= FRAME_HEADER_BYTES + length;
	}
}

static void load(int fd, const struct load_options *options)
{
	AUTO_MODEL struct model *model = NULL;
	struct failure failure;
	const char *flaw;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (model_load_named(path, ".", options, &model, &failure) < 0)
		return;
	findings_make(model, &(struct roofs){});
	flaw = model_find_flaw(model);
	if (flaw) {
		fprintf(stderr, "unsound: %s\n", flaw);
		abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int raw = memfd_create("raw", 0);
	AUTO_CLOSE int mended = memfd_create("mended", 0);

	put(raw, data, size);
	load(raw, &(struct load_options){ .totals_only = true });
	put_mended(mended, data, size);
	load(mended, &(struct load_options){ .step = size % 4 ? NULL : "0" });
	return 0;
}
