/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/translation/protocol.h"

#ifndef HAVE_ZYDIS

const char *translation_obstacle(void)
{
#ifdef __x86_64__
	return "this dramtally was built without Zydis";
#else
	return "only x86-64 code can be translated";
#endif
}

const char *estimate_obstacle(void)
{
	return translation_obstacle();
}

#else

#include <cpuid.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The translator reserves some 400 MB, and up to 16 MB for each thread. */
#define ADDRESS_SPACE_MIN (UINT64_C(8) << 30)

static bool has_needed_instructions(void)
{
	const unsigned int needed = bit_SSE4_2 | bit_POPCNT | bit_OSXSAVE;
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & needed) == needed;
}

/* rdssp does nothing where there is no shadow stack, on old processors too. */
static bool has_shadow_stack(void)
{
	uint64_t pointer = 0;

	__asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer));
	return pointer != 0;
}

static bool may_write_code(void)
{
	long page = syscall(SYS_mmap, NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return page != -1 && syscall(SYS_munmap, page, 1) == 0;
}

static bool may_read_own_memory(void)
{
	char from = 0, to;

	return process_vm_readv(getpid(), &(struct iovec){ &to, 1 }, 1, &(struct iovec){ &from, 1 },
				1, 0) == 1;
}

const char *translation_obstacle(void)
{
	if (!has_needed_instructions())
		return "the processor lacks SSE4.2 or XSAVE";
	if (has_shadow_stack())
		return "the process has a shadow stack, which would refuse translated returns";
	if (!may_write_code())
		return "the process may not have memory that is both writable and executable";
	if (!may_read_own_memory())
		return "process_vm_readv() is refused, and the translator reads the loader's tables with it";
	return NULL;
}

/* Before, a timer on CPU time could expire inside a system call, and make that fail with EINTR. */
bool timers_spare_system_calls(void)
{
	struct utsname system;
	char *rest;
	long major;

	if (uname(&system) < 0)
		return false;
	major = strtol(system.release, &rest, 10);
	return major > 5 || (major == 5 && strtol(rest + 1, NULL, 10) >= 10);
}

const char *estimate_obstacle(void)
{
	struct rlimit limit = { RLIM_INFINITY };

	getrlimit(RLIMIT_AS, &limit);
	if (limit.rlim_cur < ADDRESS_SPACE_MIN)
		return "'ulimit -v' is below 8 GiB, and the translator might take address space that the program needs";
	if (!timers_spare_system_calls())
		return "before Linux 5.10, the timer that starts a burst could interrupt the program's system calls";
	return translation_obstacle();
}

#endif
