/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/fortran.h"

#include <stddef.h>

#include "preload/common/base/text.h"

__attribute__((used)) THREAD_LOCAL struct handed_site mpi_handed_site;
static atomic_bool hands_on_sites;

_Static_assert(offsetof(struct hook, callee) == 0 && offsetof(struct hook, function) == 40,
	       "hand_on_site knows the layout");

/* It jumps, so a binding's arguments stay as they are, the hidden lengths of its strings too. */
#ifdef __x86_64__
#define HAND_ON_SITE                                              \
	LANDING_PAD "movq %xmm0, %r10\n"                          \
		    "movq mpi_handed_site@gottpoff(%rip), %r11\n" \
		    "movq (%rsp), %xmm0\n"                        \
		    "movq %xmm0, %fs:(%r11)\n"                    \
		    "movd 40(%r10), %xmm0\n"                      \
		    "movq %xmm0, %fs:8(%r11)\n"                   \
		    "jmp *(%r10)\n"
#else
#define HAND_ON_SITE                                     \
	"hint 34\n"                                      \
	"fmov x16, d0\n"                                 \
	"mrs x17, tpidr_el0\n"                           \
	"adrp x9, :gottprel:mpi_handed_site\n"           \
	"ldr x9, [x9, :gottprel_lo12:mpi_handed_site]\n" \
	"add x17, x17, x9\n"                             \
	"ldr w9, [x16, 40]\n"                            \
	"stp x30, x9, [x17]\n"                           \
	"ldr x16, [x16]\n"                               \
	"br x16\n"
#endif

/* clang-format off */
__asm__(".pushsection .text\n"
	".balign 16\n"
	".globl hand_on_site\n"
	".hidden hand_on_site\n"
	".type hand_on_site, %function\n"
	"hand_on_site: .cfi_startproc\n"
	HAND_ON_SITE
	".cfi_endproc\n"
	".size hand_on_site, . - hand_on_site\n"
	".popsection");
/* clang-format on */

__attribute__((visibility("hidden"))) void hand_on_site(void);

/* As today's compilers name "mpi_send" of mpif.h and the mpi module, and of mpi_f08. */
static void hook_binding(struct library *library, enum mpi_call_id id, const char *ending)
{
	char name[sizeof(mpi_calls->profiling_name) + sizeof("_f08ts_")];

	text_format(name, sizeof(name), "%s%s", mpi_name(mpi_calls[id].profiling_name), ending);
	for (char *letter = name; *letter; letter++)
		if (*letter >= 'A' && *letter <= 'Z')
			*letter += 'a' - 'A';
	hook_definitions(library, name, HANDED_FUNCTION(id), hands_on_sites ? hand_on_site : NULL);
}

/* A serial stub has no profiling names. If a binding cannot be hooked, it stays its calls' site. */
void fortran_hook_bindings(const struct image *image)
{
	bool has_old = dynamic_defines(&image->dynamic, "pmpi_comm_rank_");
	bool has_f08 = dynamic_defines(&image->dynamic, "mpi_comm_rank_f08_");
	struct library *library =
		(has_old || has_f08) && !image_is_program(image) ? library_for(image) : NULL;

	for (int id = 0; library && id < CALL_COUNT; id++) {
		if (mpi_calls[id].flags & CALL_LARGE)
			continue;
		if (has_old)
			hook_binding(library, id, "_");
		if (has_f08) {
			hook_binding(library, id, "_f08_");
			hook_binding(library, id, "_f08ts_");
		}
	}
}

void fortran_hand_on_sites(void)
{
	hands_on_sites = true;
	hooks_route_functions(HANDED_FUNCTION(0), HANDED_FUNCTION(CALL_COUNT), hand_on_site);
}
