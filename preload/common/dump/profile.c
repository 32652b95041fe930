/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/profile.h"

#include <sys/stat.h>

#include "preload/common/base/text.h"

/* clang-format off */
const struct wire_layout dump_object_layout = WIRE_LAYOUT(struct dump_object,
	WIRE_VALUE(struct dump_object, path),
	WIRE_VALUE(struct dump_object, build_id));

const struct wire_layout dump_code_address_layout = WIRE_LAYOUT(struct dump_code_address,
	WIRE_VALUE(struct dump_code_address, object),
	WIRE_VALUE(struct dump_code_address, address));

const struct wire_layout dump_profile_entry_layout = WIRE_LAYOUT(struct dump_profile_entry,
	WIRE_STRUCT(struct dump_profile_entry, code, dump_code_address_layout),
	WIRE_VALUE(struct dump_profile_entry, cpu_ns),
	WIRE_VALUE(struct dump_profile_entry, flops),
	WIRE_VALUE(struct dump_profile_entry, read_bytes),
	WIRE_VALUE(struct dump_profile_entry, write_bytes),
	WIRE_ENUM(struct dump_profile_entry, kind, PROFILE_ENTRY_KIND_COUNT),
	WIRE_VALUE(struct dump_profile_entry, off_cpu_ns),
	WIRE_VALUE(struct dump_profile_entry, flops_error),
	WIRE_VALUE(struct dump_profile_entry, read_error),
	WIRE_VALUE(struct dump_profile_entry, write_error),
	WIRE_VALUE(struct dump_profile_entry, cache_bytes[CACHE_L1]),
	WIRE_VALUE(struct dump_profile_entry, cache_bytes[CACHE_L2]),
	WIRE_VALUE(struct dump_profile_entry, cache_bytes[CACHE_L3]),
	WIRE_VALUE(struct dump_profile_entry, cache_errors[CACHE_L1]),
	WIRE_VALUE(struct dump_profile_entry, cache_errors[CACHE_L2]),
	WIRE_VALUE(struct dump_profile_entry, cache_errors[CACHE_L3]),
	WIRE_VALUE(struct dump_profile_entry, sampled[SAMPLED_FLOPS]),
	WIRE_VALUE(struct dump_profile_entry, sampled[SAMPLED_READ_BYTES]),
	WIRE_VALUE(struct dump_profile_entry, sampled[SAMPLED_WRITE_BYTES]),
	WIRE_VALUE(struct dump_profile_entry, sampled[SAMPLED_CYCLES]),
	WIRE_VALUE(struct dump_profile_entry, sampled[SAMPLED_INSTRUCTIONS]));
/* clang-format on */

void dump_profile_entry_add(struct dump_profile_entry *sum, const struct dump_profile_entry *part)
{
	sum->cpu_ns += part->cpu_ns;
	sum->off_cpu_ns += part->off_cpu_ns;
	sum->flops += part->flops;
	sum->read_bytes += part->read_bytes;
	sum->write_bytes += part->write_bytes;
	sum->flops_error += part->flops_error;
	sum->read_error += part->read_error;
	sum->write_error += part->write_error;
	for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
		sum->cache_bytes[level] += part->cache_bytes[level];
		sum->cache_errors[level] += part->cache_errors[level];
	}
	for (int count = 0; count < SAMPLED_COUNT; count++)
		sum->sampled[count] += part->sampled[count];
}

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
