/* SPDX-License-Identifier: BSD-3-Clause */
/* For a build without libdw, in which no binary can be opened. */
#include "post/symbols/binary.h"

struct binary *binary_open(const struct dump_object *object, struct arena *arena, const char **why)
{
	*why = "this dramtally was built without libdw; install libdw-dev or elfutils-devel and build it again";
	return NULL;
}

void binary_close(struct binary *binary)
{
}

const char *binary_function(struct binary *binary, uint64_t address)
{
	return NULL;
}

struct source_line binary_source_line(struct binary *binary, uint64_t address)
{
	return (struct source_line){};
}

struct source_lines binary_source_lines(struct binary *binary, uint64_t address)
{
	return (struct source_lines){};
}

const char *binary_producer(struct binary *binary, uint64_t address)
{
	return NULL;
}

const char *binary_import_called_at(struct binary *binary, uint64_t last_byte)
{
	return NULL;
}

struct code_bytes binary_code(struct binary *binary, uint64_t address)
{
	return (struct code_bytes){};
}
