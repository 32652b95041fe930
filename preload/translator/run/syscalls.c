/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/run/syscalls.h"

#include <asm/prctl.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "preload/common/base/macro.h"
#include "preload/translator/run/objects.h"
#include "preload/translator/run/signals.h"
#include "preload/translator/run/translator.h"

/* Older headers lack these. */
#define SYSCALL_CLONE3 435
#define ARCH_ENABLE_SHADOW_STACK 0x5001

#define SYSCALL_BYTES 2
#define PAGE_BYTES 4096

bool read_memory(void *buffer, uintptr_t address, size_t size)
{
	struct iovec local = { buffer, size }, remote = { (void *)address, size };

	/* By the thread's own id, since the process's has no memory once the main thread has ended.
	 */
	return KERNEL_CALL(SYS_process_vm_readv, KERNEL_CALL(SYS_gettid), &local, 1, &remote, 1,
			   0) == (long)size;
}

uint64_t kernel_clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	KERNEL_CALL(SYS_clock_gettime, clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void syscalls_watch(struct context *context)
{
	static const uint16_t watched[] = {
		SYS_arch_prctl, SYS_clone,  SYSCALL_CLONE3,    SYS_fork,	 SYS_vfork,
		SYS_mprotect,	SYS_munmap, SYS_pkey_mprotect, SYS_rt_sigaction, SYS_rt_sigreturn,
	};

	FOR_EACH(number, watched, ARRAY_SIZE(watched))
		context->watched_syscalls[*number & 0xff] = true;
}

struct code_range pages_of(uintptr_t start, size_t size)
{
	return (struct code_range){ start, start + roundup(size, PAGE_BYTES) };
}

static enum syscall_verdict finish(struct machine *machine, long result)
{
	machine->gprs[GPR_RAX] = result;
	machine->gprs[GPR_RCX] = machine->pc += SYSCALL_BYTES;
	return SYSCALL_DONE;
}

/* We make the call ourselves, since the code that comes after it may have to be forgotten too. */
static enum syscall_verdict protect(struct machine *machine)
{
	const uint64_t *gprs = machine->gprs;
	HOLD(code_lock);

	objects_protect(pages_of(gprs[GPR_RDI], gprs[GPR_RSI]), (int)gprs[GPR_RDX]);
	return finish(machine, KERNEL_CALL((int)gprs[GPR_RAX], gprs[GPR_RDI], gprs[GPR_RSI],
					   gprs[GPR_RDX], gprs[GPR_R10]));
}

static enum syscall_verdict unmap(struct machine *machine)
{
	const uint64_t *gprs = machine->gprs;
	HOLD(code_lock);

	objects_unmap(pages_of(gprs[GPR_RDI], gprs[GPR_RSI]));
	return finish(machine, KERNEL_CALL(SYS_munmap, gprs[GPR_RDI], gprs[GPR_RSI]));
}

static enum syscall_verdict change_action(struct machine *machine)
{
	const uint64_t *gprs = machine->gprs;
	HOLD(counts_lock);

	return finish(machine, signals_change_action((int)gprs[GPR_RDI], gprs[GPR_RSI],
						     gprs[GPR_RDX], gprs[GPR_R10]));
}

enum syscall_verdict syscall_examine(struct machine *machine)
{
	int option = (int)machine->gprs[GPR_RDI];

	switch ((int)machine->gprs[GPR_RAX]) {
	case SYS_clone:
	case SYSCALL_CLONE3:
	case SYS_fork:
	case SYS_vfork:
		return SYSCALL_CLONE;
	case SYS_mprotect:
	case SYS_pkey_mprotect:
		return protect(machine);
	case SYS_munmap:
		return unmap(machine);
	case SYS_rt_sigaction:
		return change_action(machine);
	case SYS_arch_prctl:
		return option == ARCH_SET_GS || option == ARCH_ENABLE_SHADOW_STACK ? SYSCALL_NATIVE
										   : SYSCALL_PLAIN;
	case SYS_rt_sigreturn:
		return SYSCALL_NATIVE;
	default:
		return SYSCALL_PLAIN;
	}
}
