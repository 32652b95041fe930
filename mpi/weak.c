/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/weak.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include "preload/common/base/text.h"
#include "preload/lib/api/runtime.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/os/guest.h"

#ifdef __x86_64__
#define ADDRESS_IN_GOT R_X86_64_GLOB_DAT
#else
#define ADDRESS_IN_GOT R_AARCH64_GLOB_DAT
#endif

struct reference {
	struct reference *next;
	const char *name;
	void **slot;
	bool is_read_only;
};

struct search {
	struct arena arena;
	struct reference *references;
	bool has_begun;
};

static const ElfW(Phdr) * segment_of_type(const struct dl_phdr_info *object, uint32_t type)
{
	FOR_EACH(segment, object->dlpi_phdr, object->dlpi_phnum)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *object, int tag)
{
	const ElfW(Phdr) *segment = segment_of_type(object, PT_DYNAMIC);
	const ElfW(Dyn) *entry = segment ? (void *)(object->dlpi_addr + segment->p_vaddr) : NULL;

	for (; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader has added the object's base to these, unless the section is read-only. */
static const void *dynamic_table(const struct dl_phdr_info *object, int tag)
{
	uintptr_t address = dynamic_value(object, tag);

	return (void *)(address && address < object->dlpi_addr ? address + object->dlpi_addr
							       : address);
}

static void *page_of(uintptr_t address)
{
	return (void *)(address - address % getpagesize());
}

static bool is_read_only(const struct dl_phdr_info *object, void *slot)
{
	const ElfW(Phdr) *segment = segment_of_type(object, PT_GNU_RELRO);
	uintptr_t start = segment ? object->dlpi_addr + segment->p_vaddr : 0;

	return segment && slot >= page_of(start) && slot < page_of(start + segment->p_memsz);
}

static bool is_weak_mpi_reference(const ElfW(Sym) * symbol, const char *name)
{
	return ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF &&
	       text_starts_with(name + (*name == 'P'), "MPI_");
}

static int collect_references(struct dl_phdr_info *object, size_t size, void *data)
{
	static _Atomic unsigned long long loads_seen;
	const ElfW(Rela) *relocations = dynamic_table(object, DT_RELA);
	const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
	const char *names = dynamic_table(object, DT_STRTAB);
	size_t count = dynamic_value(object, DT_RELASZ) / sizeof(*relocations);
	struct search *search = data;

	if (!search->has_begun &&
	    atomic_exchange(&loads_seen, object->dlpi_adds) == object->dlpi_adds)
		return 1;
	search->has_begun = true;
	/* The first DT_RELACOUNT, which are most, name no symbol. */
	for (size_t i = dynamic_value(object, DT_RELACOUNT); relocations && i < count; i++) {
		const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		void **slot = (void **)(object->dlpi_addr + relocations[i].r_offset);
		struct reference *reference;

		if (ELF64_R_TYPE(relocations[i].r_info) != ADDRESS_IN_GOT ||
		    !is_weak_mpi_reference(symbol, names + symbol->st_name) ||
		    !(reference = ARENA_NEW(&search->arena, struct reference, 1)))
			continue;
		*reference = (struct reference){ search->references, names + symbol->st_name, slot,
						 is_read_only(object, slot) };
		search->references = reference;
	}
	return 0;
}

static void withdraw(const struct reference *reference)
{
	void *page = page_of((uintptr_t)reference->slot);

	if (reference->is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) < 0)
		return;
	*reference->slot = NULL;
	if (reference->is_read_only)
		mprotect(page, 1, PROT_READ);
}

static void *open_real_mpi(void)
{
	void *function = runtime_next_symbol("PMPI_Init") ?: runtime_next_symbol("MPI_Init");
	Dl_info library;

	if (!function || !dladdr(function, &library))
		return NULL;
	return dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

void mpi_withdraw_missing_functions(void)
{
	KEEP_ERRNO;
	struct search search = { 0 };
	void *mpi;

	loader_for_each(collect_references, &search);
	mpi = search.references ? open_real_mpi() : NULL;
	if (mpi) {
		for (const struct reference *it = search.references; it; it = it->next)
			if (!dlsym(mpi, it->name) && !loader_next_global(it->name) &&
			    loader_is_ours(*it->slot))
				withdraw(it);
		dlclose(mpi);
		dlerror();
	}
	arena_free(&search.arena);
}
