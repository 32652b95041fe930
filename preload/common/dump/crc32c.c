/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/crc32c.h"

#include <stdbool.h>
#include <string.h>

#define POLYNOMIAL 0x82f63b78U

uint32_t crc32c_portable(uint32_t crc, const void *data, size_t size)
{
	const uint8_t *bytes = data;

	crc = ~crc;
	for (size_t i = 0; i < size; i++) {
		crc ^= bytes[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
	}
	return ~crc;
}

#if defined(__x86_64__)

#include <cpuid.h>
#include <stdatomic.h>

#define WITH_INSTRUCTION __attribute__((target("sse4.2")))
#define ADD_WORD(crc, word) ((crc) = (uint32_t)__builtin_ia32_crc32di(crc, word))
#define ADD_BYTE(crc, byte) ((crc) = __builtin_ia32_crc32qi(crc, byte))

/*
 * This avoids __builtin_cpu_supports(), whose constructor would run CPUID in every process that
 * loads the library, recorded or not.
 */
static bool has_instruction(void)
{
	static atomic_uint known_features;
	unsigned int features = known_features, eax, ebx, edx;

	if (!features) {
		__cpuid(1, eax, ebx, features, edx);
		known_features = features;
	}
	return features & bit_SSE4_2;
}

#else

#include <sys/auxv.h>

#define WITH_INSTRUCTION
#define ADD_WORD(crc, word) \
	__asm__(".arch_extension crc\ncrc32cx %w0,%w0,%x1" : "+r"(crc) : "r"(word))
#define ADD_BYTE(crc, byte) \
	__asm__(".arch_extension crc\ncrc32cb %w0,%w0,%w1" : "+r"(crc) : "r"(byte))

static bool has_instruction(void)
{
	return getauxval(AT_HWCAP) & HWCAP_CRC32;
}

#endif

WITH_INSTRUCTION static uint32_t crc32c_by_instruction(uint32_t crc, const uint8_t *bytes,
						       size_t size)
{
	uint64_t word;

	crc = ~crc;
	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		ADD_WORD(crc, word);
	}
	for (; size; size--, bytes++)
		ADD_BYTE(crc, *bytes);
	return ~crc;
}

uint32_t crc32c(uint32_t crc, const void *data, size_t size)
{
	return has_instruction() ? crc32c_by_instruction(crc, data, size)
				 : crc32c_portable(crc, data, size);
}
