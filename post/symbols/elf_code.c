/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/symbols/elf_code.h"

#include <stdbool.h>
#include <string.h>

#include "preload/common/base/macro.h"

struct code_bytes elf_code_at(Elf *elf, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const Elf_Data *data;

		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    address - header.sh_addr < header.sh_size &&
		    (data = elf_getdata(section, NULL)) && data->d_buf &&
		    data->d_size == header.sh_size)
			return (struct code_bytes){ data->d_buf, header.sh_addr, data->d_size };
	}
	return (struct code_bytes){};
}

/* .eh_frame_hdr has three words, and then each function's start and FDE, counted from itself. */
struct code_bytes elf_function_in(Elf *elf, struct code_bytes section, uint64_t address)
{
	uint64_t start = section.address, end = section.address + section.size;
	const Elf_Data *data = NULL;
	GElf_Phdr segment;

	for (int i = 0; !data && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME)
			data = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
						    segment.p_filesz, ELF_T_SWORD);
	if (!data || data->d_size < 12 || memcmp(data->d_buf, "\x01\x1b\x03\x3b", 4) != 0)
		return section;
	for (size_t low = 0, high = (data->d_size - 12) / 8; low < high;) {
		size_t middle = low + (high - low) / 2;
		uint64_t function =
			segment.p_vaddr + ((const int32_t *)data->d_buf)[3 + 2 * middle];

		if (function <= address) {
			start = MAX(start, function);
			low = middle + 1;
		} else {
			end = MIN(end, function);
			high = middle;
		}
	}
	return (struct code_bytes){ section.bytes + (start - section.address), start, end - start };
}

static bool read_code(Elf *elf, uint64_t address, void *bytes, size_t size)
{
	struct code_bytes code = elf_code_at(elf, address);

	if (!code.bytes || code.size - (address - code.address) < size)
		return false;
	memcpy(bytes, code.bytes + (address - code.address), size);
	return true;
}

static uint64_t relative_to(uint64_t end, const uint8_t *offset_bytes)
{
	int32_t offset;

	memcpy(&offset, offset_bytes, sizeof(offset));
	return end + offset;
}

/* "call *slot(%rip)"; or a call of "jmp *slot(%rip)", which endbr64 and bnd may precede. */
static uint64_t x86_64_slot(Elf *elf, uint64_t end)
{
	uint8_t call[6], stub[11];
	uint64_t target;
	size_t at = 0;

	if (!read_code(elf, end - sizeof(call), call, sizeof(call)))
		return 0;
	target = relative_to(end, call + 2);
	if (call[0] == 0xff && call[1] == 0x15)
		return target;
	if (call[1] != 0xe8 || !read_code(elf, target, stub, 8))
		return 0;
	if (memcmp(stub, "\xf3\x0f\x1e\xfa", 4) == 0 && read_code(elf, target, stub, sizeof(stub)))
		at = 4;
	at += stub[at] == 0xf2;
	if (stub[at] != 0xff || stub[at + 1] != 0x25)
		return 0;
	return relative_to(target + at + 6, stub + at + 2);
}

static int64_t signed_bits(uint64_t value, unsigned int bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* "bl" to "adrp x16, page; ldr x17, [x16, offset]", which "bti c" may precede. */
static uint64_t aarch64_slot(Elf *elf, uint64_t end)
{
	uint32_t call, stub[3];
	uint64_t target;
	int64_t pages;
	size_t at;

	if (!read_code(elf, end - 4, &call, 4) || call >> 26 != 0x25)
		return 0;
	target = end - 4 + 4 * signed_bits(call, 26);
	if (!read_code(elf, target, stub, sizeof(stub)))
		return 0;
	at = stub[0] == 0xd503245f;
	if ((stub[at] & 0x9f00001f) != 0x90000010 || (stub[at + 1] & 0xffc003ff) != 0xf9400211)
		return 0;
	pages = signed_bits((stub[at] >> 5 & 0x7ffff) << 2 | (stub[at] >> 29 & 3), 21);
	return ((target + 4 * at) & ~UINT64_C(0xfff)) + pages * 4096 +
	       8 * (uint64_t)(stub[at + 1] >> 10 & 0xfff);
}

static const char *symbol_in(Elf *elf, const GElf_Shdr *relocations, size_t index)
{
	Elf_Scn *table = elf_getscn(elf, relocations->sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (index == 0 || !gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

/* The PLT's relocations are last, and are the likelier. */
static const char *symbol_of_slot(Elf *elf, uint64_t slot)
{
	size_t count = 0;

	elf_getshdrnum(elf, &count);
	while (count-- > 0) {
		Elf_Scn *section = elf_getscn(elf, count);
		GElf_Rela relocation;
		GElf_Shdr header;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getrela(data, i, &relocation); i++)
			if (relocation.r_offset == slot)
				return symbol_in(elf, &header, GELF_R_SYM(relocation.r_info));
	}
	return NULL;
}

const char *elf_import_called_at(Elf *elf, uint64_t last_byte)
{
	GElf_Ehdr header;
	uint64_t slot;

	if (!gelf_getehdr(elf, &header))
		return NULL;
	slot = (header.e_machine == EM_X86_64 ? x86_64_slot : aarch64_slot)(elf, last_byte + 1);
	return slot ? symbol_of_slot(elf, slot) : NULL;
}
