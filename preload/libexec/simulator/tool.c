/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The simulator as Valgrind sees it: options, events and client requests. */
#include "pub_tool_basics.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_options.h"

#include "preload/libexec/simulator/counts.h"
#include "preload/libexec/simulator/instrument.h"
#include "preload/libexec/simulator/limits.h"

static Long cache_bytes = 8 << 20;
static Bool with_profile;

static Bool take_option(const HChar *arg)
{
	if (VG_BINT_CLO(arg, "--cache", cache_bytes, (Long)SIMULATOR_CACHE_MIN,
			(Long)SIMULATOR_CACHE_MAX))
		return True;
	return VG_BOOL_CLO(arg, "--spots", with_profile);
}

static void print_options(void)
{
	VG_(printf)
	("    --cache=<bytes>   the size of the last-level cache [8388608]\n"
	 "    --spots=no|yes    also count for each place in the code [no]\n");
}

static void print_debug_options(void)
{
}

static Bool answer_request(ThreadId thread, UWord *words, UWord *answer)
{
	*answer = 0;
	switch (words[0]) {
	case REQUEST_CACHE_BYTES:
		*answer = cache_bytes;
		return True;
	case REQUEST_FORGET:
		counts_forget();
		counts_leave_out(thread);
		return True;
	case REQUEST_TAKE_THREAD:
		counts_take_thread(words[1], (uint64_t *)words[2]);
		return True;
	case REQUEST_TAKE_PROFILE:
		if (with_profile)
			*answer = counts_take_profile((struct simulator_profile_entry *)words[1],
						      words[2]);
		return True;
	default:
		return False;
	}
}

static void thread_resumed(ThreadId thread, ULong blocks)
{
	counts_thread_resumed(thread);
}

/* Valgrind stops a thread before each system call, client request and change of thread. */
static void thread_stopped(ThreadId thread, ULong blocks)
{
	counts_thread_stopped(thread);
}

static void start(void)
{
	cache_bytes -= cache_bytes % CACHE_SET_BYTES;
	counts_init(cache_bytes);
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
			const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
			IRType host_word)
{
	return instrument_block(in, closure->readdr, with_profile);
}

static void finish(Int status)
{
}

/*
 * The linker sends Valgrind's reading of each file's debug information here. It can take longer
 * than the simulation, and names are found later anyway.
 */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_fixed, Int fd);
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_fixed, Int fd)
{
	return 0;
}

static void describe_tool(void)
{
	VG_(details_name)(SIMULATOR_TOOL);
	VG_(details_version)(NULL);
	VG_(details_description)("a counter of FLOPs and DRAM traffic");
	VG_(details_copyright_author)("Part of dramtally, under the GNU GPL, version 2 or later.");
	VG_(details_bug_reports_to)("the maintainers of dramtally");
	VG_(details_avg_translation_sizeB)(320);

	VG_(basic_tool_funcs)(start, instrument, finish);
	VG_(needs_command_line_options)(take_option, print_options, print_debug_options);
	VG_(needs_client_requests)(answer_request);
	VG_(needs_syscall_wrapper)(limits_before_syscall, limits_after_syscall);
	VG_(track_start_client_code)(thread_resumed);
	VG_(track_stop_client_code)(thread_stopped);
	VG_(track_pre_thread_ll_exit)(counts_thread_ended);
	VG_(atfork)(NULL, NULL, counts_forked);

	/* To chase jumps would join functions in one block, and add instructions that never run. */
	VG_(clo_vex_control).guest_chase = False;
	/* Nobody looks at the registers between instructions, unless the code is generated. */
	VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;
}

VG_DETERMINE_INTERFACE_VERSION(describe_tool)
