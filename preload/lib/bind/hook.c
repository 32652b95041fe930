/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/bind/hook.h"

#include <stddef.h>

#include "preload/common/base/text.h"

/* An MPI takes about 450, its Fortran bindings up to 300, and an OpenMP runtime 40. */
#define HOOKS_MAX 4096
#define HOOK_BYTES 48
#define STUB_BYTES 24

#define TEXT_(number) #number
#define TEXT(number) TEXT_(number)

_Static_assert(sizeof(struct hook) == HOOK_BYTES && offsetof(struct hook, route) == 8 &&
		       offsetof(struct hook, self) == 16,
	       "the stubs know the layout");

#if !defined(__x86_64__)
#define STUB                                        \
	"hint 34\n" /* BTI's landing pad */         \
	"adrp x16, hooks + hook_offset\n"           \
	"add x16, x16, :lo12:hooks + hook_offset\n" \
	"fmov d0, x16\n"                            \
	"ldr x16, [x16, 8]\n"                       \
	"br x16\n"
#else
#define STUB                                                       \
	LANDING_PAD "movq hooks + hook_offset + 16(%rip), %xmm0\n" \
		    "jmp *hooks + hook_offset + 8(%rip)\n"
#endif

/* The stubs are part of our file, so that no code is made at run time. */
/* clang-format off */
__asm__(".pushsection .text\n"
	".balign 8\n"
	".globl hook_stubs\n"
	".hidden hook_stubs\n"
	".type hook_stubs, %function\n"
	"hook_stubs: .cfi_startproc\n"
	".set hook_offset, 0\n"
	".rept " TEXT(HOOKS_MAX) "\n"
	"1: " STUB
	".skip " TEXT(STUB_BYTES) " - (. - 1b), 0xcc\n"
	".set hook_offset, hook_offset + " TEXT(HOOK_BYTES) "\n"
	".endr\n"
	".cfi_endproc\n"
	".size hook_stubs, . - hook_stubs\n"
	".popsection");
/* clang-format on */

extern __attribute__((visibility("hidden"))) const char hook_stubs[HOOKS_MAX][STUB_BYTES];
__attribute__((used)) struct hook hooks[HOOKS_MAX];

static atomic_uint hooks_ever_used;
static atomic_bool have_stood_down;

USED_AT_STARTUP static unsigned int libraries_ever_used;
static struct library libraries[LIBRARIES_MAX]; /* a free one has the serial 0 */
USED_AT_STARTUP static bool has_new_hooks;

/* NOLINTBEGIN(bugprone-macro-parentheses): "hook" is declared here */
#define FOR_EACH_HOOK(hook)                                                                   \
	for (struct hook *hook = hooks, *end_ = hooks + hooks_ever_used; hook < end_; hook++) \
		if (hook->self)
/* NOLINTEND(bugprone-macro-parentheses) */

static void *stub_of(const struct hook *hook)
{
	return (void *)hook_stubs[hook - hooks];
}

static struct hook *hook_at(uintptr_t address)
{
	uintptr_t offset = address - (uintptr_t)hook_stubs;

	return offset < sizeof(hook_stubs) ? &hooks[offset / STUB_BYTES] : NULL;
}

/* Another thread may be standing down, and has then either seen this route or set the flag. */
static void set_route(struct hook *hook, void *wrapper)
{
	hook->route = wrapper ?: hook->callee;
	if (have_stood_down)
		hook->route = hook->callee;
}

static struct hook *claim_hook(void)
{
	for (unsigned int i = 0; i < HOOKS_MAX; i++) {
		unsigned int used = hooks_ever_used;
		struct hook *none = NULL;

		if (atomic_load_explicit(&hooks[i].self, memory_order_relaxed) ||
		    !atomic_compare_exchange_strong(&hooks[i].self, &none, &hooks[i]))
			continue;
		while (used <= i && !atomic_compare_exchange_weak(&hooks_ever_used, &used, i + 1))
			continue;
		return &hooks[i];
	}
	return NULL;
}

static struct hook *find_or_add(const struct library *library, void *callee, unsigned int function)
{
	struct hook *added;

	FOR_EACH_HOOK(hook)
		if (hook->callee == callee && hook->library == library &&
		    hook->function == function)
			return hook;
	added = claim_hook();
	if (added) {
		added->route = callee;
		added->library = library;
		added->function = function;
		added->callee = callee;
	}
	return added;
}

struct library *library_for(const struct image *image)
{
	static uint64_t serials;
	struct library *free = NULL;

	FOR_EACH(library, libraries, libraries_ever_used) {
		if (library->serial && library->image.start == image->start)
			return library;
		if (!library->serial)
			free = library;
	}
	if (!free && libraries_ever_used < LIBRARIES_MAX)
		free = &libraries[libraries_ever_used++];
	if (free)
		*free = (struct library){ *image, (unsigned int)(free - libraries), ++serials };
	return free;
}

/* MPI_Send and PMPI_Send are mostly one function, and then share a hook. */
static bool hook_definition(struct library *library, ElfW(Sym) * symbol, unsigned int function,
			    void *wrapper)
{
	uintptr_t bias = library->image.dynamic.bias, address = bias + symbol->st_value;
	int type = ELF64_ST_TYPE(symbol->st_info);
	struct hook *hook;

	if (hook_at(address))
		return true;
	if ((type != STT_FUNC && type != STT_NOTYPE) || symbol->st_shndx == SHN_ABS)
		return false;
	hook = find_or_add(library, (void *)address, function);
	if (!hook)
		return false;
	set_route(hook, wrapper);
	if (!image_store(&library->image, &symbol->st_value, (uintptr_t)stub_of(hook) - bias))
		return false;
	/* Of several names for an address, dladdr() gives the first. */
	if (!hook->symbol || symbol < hook->symbol)
		hook->symbol = symbol;
	return has_new_hooks = true;
}

bool hook_definitions(struct library *library, const char *name, unsigned int function,
		      void *wrapper)
{
	bool all = true;

	FOR_EACH_DEFINITION(symbol, &library->image.dynamic, name)
		all &= hook_definition(library, symbol, function, wrapper);
	return all;
}

bool hooks_commit(void)
{
	bool any = has_new_hooks;

	FOR_EACH(library, libraries, libraries_ever_used)
		image_protect(&library->image);
	has_new_hooks = false;
	return any;
}

/* The stub that the loader would now give for a slot that it gave this function; or NULL. */
static void *stub_for_slot(void *function, const struct dynamic *dynamic,
			   const ElfW(Rela) * relocation)
{
	FOR_EACH(library, libraries, libraries_ever_used) {
		const struct dynamic *definer = &library->image.dynamic;

		if (!library->serial || !image_holds(&library->image, (uintptr_t)function))
			continue;
		FOR_EACH_DEFINITION(symbol, definer, dynamic_slot_name(dynamic, relocation)) {
			const struct hook *hook = hook_at(definer->bias + symbol->st_value);

			if (hook && hook->callee == function)
				return stub_of(hook);
		}
	}
	return NULL;
}

bool hooks_redirect_slots(struct image *image)
{
	bool all = true;

	FOR_EACH_RELOCATION(relocation, &image->dynamic) {
		void **slot = dynamic_slot(&image->dynamic, relocation);
		void *stub = slot ? stub_for_slot(*slot, &image->dynamic, relocation) : NULL;

		if (stub)
			all &= image_store(image, slot, (uintptr_t)stub);
	}
	image_protect(image);
	return all;
}

/* The same file may be back at the same address, but then its symbols are as they were on disk. */
static bool still_has_its_hooks(const struct library *library)
{
	FOR_EACH_HOOK(hook)
		if (hook->library == library && hook->symbol)
			return library->image.dynamic.bias + hook->symbol->st_value ==
			       (uintptr_t)stub_of(hook);
	return false;
}

void hooks_forget_unloaded(bool (*is_loaded)(const struct image *image))
{
	FOR_EACH(library, libraries, libraries_ever_used) {
		if (!library->serial ||
		    (is_loaded(&library->image) && still_has_its_hooks(library)))
			continue;
		FOR_EACH_HOOK(hook) {
			if (hook->library != library)
				continue;
			hook->callee = NULL;
			hook->library = NULL;
			hook->symbol = NULL;
			hook->self = NULL;
		}
		library->serial = 0;
	}
}

void hooks_route(const struct library *library, void *(*choose)(unsigned int function))
{
	FOR_EACH_HOOK(hook)
		if (hook->library == library)
			set_route(hook, choose(hook->function));
}

void hooks_route_functions(unsigned int first, unsigned int end, void *wrapper)
{
	FOR_EACH_HOOK(hook)
		if (hook->function >= first && hook->function < end)
			set_route(hook, wrapper);
}

void hooks_stand_down(void)
{
	have_stood_down = true;
	FOR_EACH_HOOK(hook)
		if (hook->callee)
			set_route(hook, NULL);
}

bool hooks_have_stood_down(void)
{
	return have_stood_down;
}

void *hook_callback(void *callback, void *wrapper)
{
	struct hook *hook = callback ? find_or_add(NULL, callback, 0) : NULL;

	if (!hook)
		return callback;
	set_route(hook, wrapper);
	return stub_of(hook);
}

const void *hook_see_through(const void *address)
{
	const struct hook *hook = hook_at((uintptr_t)address);

	return hook && hook->callee && address == stub_of(hook) ? hook->callee : address;
}

void hook_name_address(const void *address, Dl_info *info)
{
	const struct hook *first = NULL;

	FOR_EACH_HOOK(hook) {
		const struct image *image = hook->symbol ? &hook->library->image : NULL;

		if (image && image_holds(image, (uintptr_t)address) && address >= hook->callee &&
		    info->dli_fname == image->info.dlpi_name &&
		    (uintptr_t)address - (uintptr_t)hook->callee < MAX(hook->symbol->st_size, 1) &&
		    (!first || hook->symbol < first->symbol))
			first = hook;
	}
	if (first && !info->dli_sname) {
		info->dli_sname = first->library->image.dynamic.strings + first->symbol->st_name;
		info->dli_saddr = first->callee;
	}
}
