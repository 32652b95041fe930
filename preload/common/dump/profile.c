/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/profile.h"

#include <sys/stat.h>

#include "preload/common/base/text.h"

/* clang-format off */
const struct wire_layout dump_object_layout = WIRE_LAYOUT(struct dump_object,
	WIRE_VALUE(struct dump_object, path),
	WIRE_VALUE(struct dump_object, build_id));

const struct wire_layout dump_place_layout = WIRE_LAYOUT(struct dump_place,
	WIRE_VALUE(struct dump_place, object),
	WIRE_VALUE(struct dump_place, address));

const struct wire_layout dump_spot_layout = WIRE_LAYOUT(struct dump_spot,
	WIRE_STRUCT(struct dump_spot, place, dump_place_layout),
	WIRE_VALUE(struct dump_spot, cpu_ns),
	WIRE_VALUE(struct dump_spot, flops),
	WIRE_VALUE(struct dump_spot, read_bytes),
	WIRE_VALUE(struct dump_spot, write_bytes),
	WIRE_ENUM(struct dump_spot, kind, SPOT_KIND_COUNT),
	WIRE_VALUE(struct dump_spot, off_cpu_ns));
/* clang-format on */

void dump_object_stamp(char stamp[DUMP_STAMP_SIZE], const char *path)
{
	struct stat file;

	stamp[0] = '\0';
	if (stat(path, &file) == 0)
		text_format(stamp, DUMP_STAMP_SIZE, "file-%llx-%llx.%lx", (long long)file.st_size,
			    (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

bool dump_object_equal(const struct dump_object *a, const struct dump_object *b)
{
	return text_equal(a->path, b->path) && text_equal(a->build_id, b->build_id);
}
