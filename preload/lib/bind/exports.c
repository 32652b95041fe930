/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/bind/exports.h"

#include "preload/common/base/macro.h"
#include "preload/lib/bind/loader.h"

#ifdef __x86_64__
#define JUMP_THROUGH(route) LANDING_PAD "jmp *" route "(%rip)\n"
#else
#define JUMP_THROUGH(route) \
	"hint 34\nadrp x16, " route "\nldr x16, [x16, :lo12:" route "]\nbr x16\n"
#endif

/* clang-format off */
#define DEFINE_EXPORT(name) \
	__attribute__((used)) USED_AT_STARTUP void *_Atomic route_of_##name = (void *)wrapped_##name; \
	__asm__(".pushsection .text\n" \
		".balign 8\n" \
		".globl " #name "\n" \
		".type " #name ", %function\n" \
		#name ": .cfi_startproc\n" \
		JUMP_THROUGH("route_of_" #name) \
		".cfi_endproc\n" \
		".size " #name ", . - " #name "\n" \
		".popsection");
/* clang-format on */
EXPORTS(DEFINE_EXPORT)

USED_AT_STARTUP static void *_Atomic next[EXPORT_COUNT];

static void find_next(void)
{
#define NAME(name) #name,
	static const char *const names[] = { EXPORTS(NAME) };
	void *found[EXPORT_COUNT];

	loader_find_next(names, found, EXPORT_COUNT);
	for (int id = 0; id < EXPORT_COUNT; id++)
		atomic_store_explicit(&next[id], found[id], memory_order_relaxed);
}

void *export_next(enum export_id id)
{
	if (UNLIKELY(!next[id]))
		find_next();
	return next[id];
}

void exports_stand_by(void)
{
	find_next();
#define STAND_BY(name) route_of_##name = next[EXPORT_##name];
	EXPORTS(STAND_BY)
}

#define WRAP(name) route_of_##name = wrapped_##name;

void exports_wrap_for_recording(void)
{
	EXPORTS_FOR_RECORDING(WRAP)
}

void exports_wrap_for_hooks(void)
{
	EXPORTS_FOR_HOOKS(WRAP)
}

/* Asked about a function's address, dladdr() must name the function and its library, not us. */

int wrapped_dladdr(const void *address, Dl_info *info)
{
	int found = NEXT(dladdr)(address = hook_see_through(address), info);

	if (found)
		hook_name_address(address, info);
	return found;
}

int wrapped_dladdr1(const void *address, Dl_info *info, void **extra, int flags)
{
	int found = NEXT(dladdr1)(address = hook_see_through(address), info, extra, flags);

	if (found)
		hook_name_address(address, info);
	return found;
}
