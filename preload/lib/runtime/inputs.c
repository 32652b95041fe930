/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/inputs.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/lib/libc/kernel.h"

/* Of a larger file, so much is read at each end. */
#define HASHED_END_BYTES (256 << 10)
#define ARGUMENTS_MAX 64
#define STANDARD_INPUT "standard input"

static uint64_t modified_ns(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec;
}

/* False if it cannot be read, or is a program or a library. */
static bool hash_file(const char *path, struct dump_input *input)
{
	static char buffer[16384];
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	input->hash = HASH_START;
	for (uint64_t at = 0; at < input->bytes; at += sizeof(buffer)) {
		ssize_t size;

		if (at == HASHED_END_BYTES)
			at = MAX(at, input->bytes - HASHED_END_BYTES);
		size = pread(fd, buffer, sizeof(buffer), (off_t)at);
		if (size <= 0 || (at == 0 && size >= SELFMAG && !memcmp(buffer, ELFMAG, SELFMAG)))
			return false;
		input->hash = hash_bytes(input->hash, buffer, (size_t)size);
	}
	return true;
}

/* Returns whether it is a regular file. */
static bool add(struct inputs *inputs, const char *name, const char *path)
{
	struct watched_input file = {};
	struct stat status;

	FOR_EACH(known, inputs->files, inputs->count)
		if (text_equal(known->input.name, name))
			return true;
	if (inputs->count == DUMP_INPUTS_MAX || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	file.modified_ns = modified_ns(&status);
	if (file.modified_ns > inputs->began_wall_ns)
		return true;
	file.path = arena_strndup(inputs->arena, path, PATH_MAX);
	file.input = (struct dump_input){ arena_strndup(inputs->arena, name, PATH_MAX),
					  (uint64_t)status.st_size };
	file.is_left_out = !hash_file(path, &file.input);
	if (file.path && file.input.name)
		inputs->files[inputs->count++] = file;
	return true;
}

static void add_named(struct inputs *inputs, const char *name)
{
	static char path[PATH_MAX];

	if (text_starts_with(name, "/dev/") || text_starts_with(name, "/proc/") ||
	    text_starts_with(name, "/sys/"))
		return;
	name += text_starts_with(name, "./") ? strlen("./") : 0;
	if (name[0] == '/')
		add(inputs, name, name);
	else if (text_format(path, sizeof(path), "%s/%s", inputs->process->directory, name) == 0)
		add(inputs, name, path);
}

static void add_arguments(struct inputs *inputs)
{
	static char line[4096];
	ssize_t length = text_read_file(line, sizeof(line), "/proc/self/cmdline");
	const char *word = line;

	for (int i = 0; i < ARGUMENTS_MAX && length > 0; i++) {
		const char *equals;

		word += strlen(word) + 1;
		if (word >= line + length)
			return;
		equals = strchr(word, '=');
		add_named(inputs, equals ? equals + 1 : word);
	}
}

/* mpirun reads its own standard input, and pipes that to the first rank. */
static void add_standard_input(struct inputs *inputs)
{
	char path[32];

	if (add(inputs, STANDARD_INPUT, "/proc/self/fd/0") || inputs->process->task < 0)
		return;
	text_format(path, sizeof(path), "/proc/%d/fd/0", getppid());
	add(inputs, STANDARD_INPUT, path);
}

static void add_opened(struct inputs *inputs)
{
	static _Alignas(struct inotify_event) char events[4096];
	ssize_t size;

	while (inputs->count < DUMP_INPUTS_MAX &&
	       (size = read(inputs->inotify, events, sizeof(events))) > 0) {
		for (const char *next = events; next < events + size;) {
			const struct inotify_event *event = (const void *)next;

			if (event->len && !(event->mask & IN_ISDIR))
				add_named(inputs, event->name);
			next += sizeof(*event) + event->len;
		}
	}
}

static void look(struct inputs *inputs)
{
	if (!inputs->has_looked) {
		add_standard_input(inputs);
		add_arguments(inputs);
	}
	inputs->has_looked = true;
	add_opened(inputs);
}

void inputs_watch(struct inputs *inputs, const struct dump_process *process, struct arena *arena)
{
	*inputs = (struct inputs){ process, arena, clock_ns(CLOCK_REALTIME) };
	inputs->inotify = (int)KERNEL_CALL(SYS_inotify_init1, IN_NONBLOCK | IN_CLOEXEC);
	inputs->watch = (int)KERNEL_CALL(SYS_inotify_add_watch, inputs->inotify, process->directory,
					 IN_OPEN);
}

void inputs_end(struct inputs *inputs)
{
	struct stat status;

	if (!inputs->process)
		return;
	KERNEL_CALL(SYS_inotify_rm_watch, inputs->inotify, inputs->watch);
	look(inputs);
	inputs->has_ended = true;
	FOR_EACH(file, inputs->files, inputs->count)
		file->is_left_out |= stat(file->path, &status) == 0 && S_ISREG(status.st_mode) &&
				     modified_ns(&status) != file->modified_ns;
}

void inputs_describe(struct inputs *inputs, struct totals *totals)
{
	struct dump_process *process = totals->process;

	if (!inputs->process)
		return;
	if (!inputs->has_ended)
		look(inputs);
	process->inputs = ARENA_NEW(totals->arena, struct dump_input, DUMP_INPUTS_MAX);
	FOR_EACH(file, inputs->files, process->inputs ? inputs->count : 0)
		if (!file->is_left_out)
			process->inputs[process->input_count++] = file->input;
}
