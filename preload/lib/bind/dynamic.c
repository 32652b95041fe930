/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/bind/dynamic.h"

#include "preload/common/base/text.h"

#ifdef __x86_64__
#define R_GLOB_DAT R_X86_64_GLOB_DAT
#define R_JUMP_SLOT R_X86_64_JUMP_SLOT
#define R_ABS64 R_X86_64_64
#else
#define R_GLOB_DAT R_AARCH64_GLOB_DAT
#define R_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define R_ABS64 R_AARCH64_ABS64
#endif

#define VERSYM_HIDDEN 0x8000

/* The loader has added the bias to the section's addresses, unless the section is read-only. */
static void *table_at(uintptr_t address, uintptr_t bias)
{
	return (void *)(address && address < bias ? address + bias : address);
}

void dynamic_read(struct dynamic *dynamic, uintptr_t bias, const ElfW(Dyn) * section)
{
	uintptr_t values[DT_JMPREL + 1] = { 0 }, gnu_hash = 0, versions = 0, relative_count = 0;
	const ElfW(Rela) * relocations;

	for (; section && section->d_tag != DT_NULL; section++) {
		if ((size_t)section->d_tag < ARRAY_SIZE(values))
			values[section->d_tag] = section->d_un.d_val;
		else if (section->d_tag == DT_GNU_HASH)
			gnu_hash = section->d_un.d_val;
		else if (section->d_tag == DT_VERSYM)
			versions = section->d_un.d_val;
		else if (section->d_tag == DT_RELACOUNT)
			relative_count = section->d_un.d_val;
	}
	*dynamic = (struct dynamic){
		.bias = bias,
		.symbols = table_at(values[DT_SYMTAB], bias),
		.strings = table_at(values[DT_STRTAB], bias),
		.gnu_hash = table_at(gnu_hash, bias),
		.sysv_hash = table_at(values[DT_HASH], bias),
		.versions = table_at(versions, bias),
		.relocations[1] = { table_at(values[DT_JMPREL], bias),
				    values[DT_PLTRELSZ] / sizeof(ElfW(Rela)) },
	};
	/* The relative ones come first, and are most. */
	relocations = table_at(values[DT_RELA], bias);
	if (relocations && relative_count <= values[DT_RELASZ] / sizeof(ElfW(Rela)))
		dynamic->relocations[0] =
			(struct relocations){ relocations + relative_count,
					      values[DT_RELASZ] / sizeof(ElfW(Rela)) -
						      relative_count };
}

static bool is_definition_of(const struct dynamic *dynamic, uint32_t index, const char *name)
{
	const ElfW(Sym) *symbol = &dynamic->symbols[index];

	return symbol->st_shndx != SHN_UNDEF && symbol->st_value != 0 &&
	       text_equal(dynamic->strings + symbol->st_name, name);
}

/* A header, a Bloom filter, the buckets, and each symbol's hash, whose low bit ends a chain. */
static uint32_t search_gnu_hash(const struct dynamic *dynamic, const char *name, uint32_t previous)
{
	const uint32_t *header = dynamic->gnu_hash, *buckets = header + 4 + 2 * header[2];
	const uint32_t bucket_count = header[0], first_hashed = header[1];
	const uint32_t *hashes = buckets + bucket_count;
	uint32_t hash = 5381, index;

	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (unsigned char)*letter;
	index = bucket_count ? buckets[hash % bucket_count] : 0;
	for (; index != 0; index = hashes[index - first_hashed] & 1 ? 0 : index + 1)
		if (index > previous && (hashes[index - first_hashed] | 1) == (hash | 1) &&
		    is_definition_of(dynamic, index, name))
			return index;
	return 0;
}

/* Two counts, the buckets, and each symbol's successor in its chain. */
static uint32_t search_sysv_hash(const struct dynamic *dynamic, const char *name, uint32_t previous)
{
	const uint32_t bucket_count = dynamic->sysv_hash[0];
	const uint32_t *buckets = dynamic->sysv_hash + 2, *successors = buckets + bucket_count;
	uint32_t hash = 0, index;

	if (bucket_count == 0)
		return 0;
	for (const char *letter = name; *letter; letter++) {
		hash = (hash << 4) + (unsigned char)*letter;
		hash = (hash ^ (hash & 0xf0000000) >> 24) & 0x0fffffff;
	}
	index = previous ? successors[previous] : buckets[hash % bucket_count];
	while (index != 0 && !is_definition_of(dynamic, index, name))
		index = successors[index];
	return index;
}

ElfW(Sym) * dynamic_next_definition(const struct dynamic *dynamic, const char *name,
				    const ElfW(Sym) * previous)
{
	uint32_t index = previous ? (uint32_t)(previous - dynamic->symbols) : 0;

	if (dynamic->gnu_hash)
		index = search_gnu_hash(dynamic, name, index);
	else
		index = dynamic->sysv_hash ? search_sysv_hash(dynamic, name, index) : 0;
	return index ? &dynamic->symbols[index] : NULL;
}

void *dynamic_find(const struct dynamic *dynamic, const char *name)
{
	FOR_EACH_DEFINITION(symbol, dynamic, name) {
		void *address = (void *)(dynamic->bias + symbol->st_value);

		if (dynamic->versions &&
		    (dynamic->versions[symbol - dynamic->symbols] & VERSYM_HIDDEN))
			continue;
		if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
			return ((void *(*)(unsigned long))address)(0);
		return address;
	}
	return NULL;
}

void **dynamic_slot(const struct dynamic *dynamic, const ElfW(Rela) * relocation)
{
	uint32_t type = ELF64_R_TYPE(relocation->r_info);
	uintptr_t slot = dynamic->bias + relocation->r_offset;

	if (type != R_GLOB_DAT && type != R_JUMP_SLOT && type != R_ABS64)
		return NULL;
	return slot % sizeof(void *) == 0 ? (void **)slot : NULL;
}

const char *dynamic_slot_name(const struct dynamic *dynamic, const ElfW(Rela) * relocation)
{
	return dynamic->strings + dynamic->symbols[ELF64_R_SYM(relocation->r_info)].st_name;
}

void **dynamic_find_slot(const struct dynamic *dynamic, const char *name)
{
	FOR_EACH_RELOCATION(relocation, dynamic)
		if (dynamic_slot(dynamic, relocation) && relocation->r_addend == 0 &&
		    text_equal(dynamic_slot_name(dynamic, relocation), name))
			return dynamic_slot(dynamic, relocation);
	return NULL;
}
