/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/symbols/binary.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "post/symbols/elf_code.h"
#include "post/symbols/inlining.h"
#include "post/symbols/readable.h"
#include "post/symbols/scopes.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

struct symbol {
	uint64_t start;
	uint64_t size;
	const char *name;
	bool local;
};

struct binary {
	struct arena *arena;
	Dwfl *session;
	Dwfl_Module *module;
	struct symbol *symbols; /* by address; of several names for one function, the best last */
	size_t symbol_count;
	bool has_fortran;
	struct inlining *inlining; /* made on first use */
};

static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	size_t a_underscores, b_underscores;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->local != b->local)
		return b->local - a->local;
	a_underscores = strspn(a->name, "_");
	b_underscores = strspn(b->name, "_");
	if (a_underscores != b_underscores)
		return a_underscores > b_underscores ? -1 : 1;
	return strcmp(b->name, a->name);
}

/* libdw's own look-up reads the whole table each time, and falls back on labels with no size. */
static void read_symbols(struct binary *binary)
{
	int count = dwfl_module_getsymtab(binary->module);

	binary->symbols = NEW(binary->arena, struct symbol, MAX(count, 1));
	for (int i = 1; i < count; i++) {
		GElf_Addr start;
		GElf_Sym entry;
		const char *name = dwfl_module_getsym_info(binary->module, i, &entry, &start, NULL,
							   NULL, NULL);

		if (!name || !name[0])
			continue;
		binary->has_fortran |= symbol_implies_fortran(name);
		if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF &&
		    entry.st_size > 0)
			binary->symbols[binary->symbol_count++] =
				(struct symbol){ start, entry.st_size, name,
						 GELF_ST_BIND(entry.st_info) == STB_LOCAL };
	}
	qsort(binary->symbols, binary->symbol_count, sizeof(struct symbol), compare_symbols);
}

static bool is_the_one_that_ran(const struct binary *binary, const struct dump_object *object)
{
	const unsigned char *bytes;
	GElf_Addr unused;
	int size = dwfl_module_build_id(binary->module, &bytes, &unused);
	char *id = NEW(binary->arena, char, MAX(2 * size + 1, DUMP_STAMP_SIZE));

	for (int i = 0; i < size; i++)
		text_format(id + 2 * i, 3, "%02x", bytes[i]);
	if (size <= 0)
		dump_object_stamp(id, object->path);
	return id[0] && text_equal(id, object->build_id);
}

/* Returns NULL, or why not. */
static const char *load(struct binary *binary, const struct dump_object *object)
{
	/* The path comes from a dump, and so may be that of a pipe or a device. */
	struct stat file;
	int fd = -1;

	errno = EINVAL;
	if (stat(object->path, &file) == 0 && S_ISREG(file.st_mode))
		fd = open(object->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return FORMAT(binary->arena,
			      "it cannot be read here (%s); make the report where it can",
			      strerror(errno));
	binary->module = dwfl_report_elf(binary->session, object->path, object->path, fd, 0, true);
	if (!binary->module)
		close(fd);
	dwfl_report_end(binary->session, NULL, NULL);
	if (!binary->module || !is_the_one_that_ran(binary, object))
		return "it is no longer the file that ran; put that one back, or run the job again";
	read_symbols(binary);
	return NULL;
}

struct binary *binary_open(const struct dump_object *object, struct arena *arena, const char **why)
{
	struct binary *binary = NEW(arena, struct binary, 1);

	/* libdw would send the build ids of the user's programs to these servers. */
	unsetenv("DEBUGINFOD_URLS");
	binary->arena = arena;
	binary->session = must_have(dwfl_begin(&callbacks));
	*why = load(binary, object);
	if (!*why)
		return binary;
	binary_close(binary);
	return NULL;
}

void binary_close(struct binary *binary)
{
	dwfl_end(binary->session);
}

static const struct symbol *find_symbol(const struct binary *binary, uint64_t address)
{
	size_t low = 0, high = binary->symbol_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (binary->symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == 0 || address - binary->symbols[low - 1].start >= binary->symbols[low - 1].size)
		return NULL;
	return &binary->symbols[low - 1];
}

static const char *make_readable(const struct binary *binary, const char *name)
{
	return name ? symbol_readable(name, binary->has_fortran, binary->arena) : NULL;
}

const char *binary_function(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = find_symbol(binary, address);

	if (!symbol)
		return NULL;
	if (symbol_is_nameless_region(symbol->name))
		return make_readable(binary, scopes_around_region(binary->module, symbol->start));
	return make_readable(binary, symbol->name);
}

struct source_line binary_source_line(struct binary *binary, uint64_t address)
{
	struct source_line found = scopes_source_line(binary->module, address);

	if (found.function && !symbol_is_nameless_region(found.function))
		found.function = make_readable(binary, found.function);
	else
		found.function = binary_function(binary, address);
	return found;
}

static struct inlining *inlining_of(struct binary *binary)
{
	if (!binary->inlining)
		binary->inlining = inlining_open(binary->module, binary->arena);
	return binary->inlining;
}

/* clang inlines the body of a region into a nameless function. Both are the routine around it. */
struct source_lines binary_source_lines(struct binary *binary, uint64_t address)
{
	struct source_lines lines = inlining_lines(inlining_of(binary), address);
	struct source_line *kept = lines.items;

	kept->function = binary_function(binary, address);
	FOR_EACH(inlined, lines.items + 1, lines.count - 1) {
		bool is_named = inlined->function && !symbol_is_nameless_region(inlined->function);
		const char *function =
			is_named ? make_readable(binary, inlined->function) : kept->function;

		kept += is_named;
		*kept = (struct source_line){ function, inlined->path, inlined->line };
	}
	lines.count = kept - lines.items + 1;
	return lines;
}

const char *binary_producer(struct binary *binary, uint64_t address)
{
	return inlining_producer(inlining_of(binary), address);
}

const char *binary_import_called_at(struct binary *binary, uint64_t last_byte)
{
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(binary->module, &bias);

	return elf_import_called_at(elf, last_byte - bias);
}

struct code_bytes binary_code(struct binary *binary, uint64_t address)
{
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(binary->module, &bias);
	struct code_bytes code = elf_code_at(elf, address - bias);
	GElf_Ehdr header;

	if (!code.bytes || !gelf_getehdr(elf, &header))
		return (struct code_bytes){ .address = address };
	code = elf_function_in(elf, code, address - bias);
	code.address += bias;
	if (header.e_machine != EM_X86_64)
		code.size = 0;
	return code;
}
