/* SPDX-License-Identifier: BSD-3-Clause */
#include <asm/unistd.h>
#include <cet.h>

#include "preload/translator/code/context.h"

#define SIG_SETMASK 2
#define XSAVE_AVX 4

.macro	label name
	.globl	\name
	.hidden	\name
\name:
.endm

/* From here on, this is how to find the program's state: see struct mark. */
.macro	mark state, pc=0
.Lmark\@:
	.pushsection .data.rel.ro
	.quad	.Lmark\@, \pc, \state
	.popsection
.endm

.macro	for_each_register instruction
	.set	slot, CONTEXT_REGISTERS
	.irp	reg, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	\instruction %\reg
	.set	slot, slot + 8
	.endr
.endm

.macro	save reg
	mov	\reg, %gs:slot
.endm

.macro	restore reg
	mov	%gs:slot, \reg
.endm

/* To the set at rsi. It leaves the flags alone. */
.macro	set_signal_mask
	mov	$__NR_rt_sigprocmask, %eax
	mov	$SIG_SETMASK, %edi
	mov	$8, %r10d
	syscall
.endm

	.section .rodata
	.balign	8
all_signals:
	.quad	-1
usual_mxcsr:
	.long	0x1f80

	.section .data.rel.ro, "aw"
	.balign	8
label	routine_marks

	.text
just_return:
	ret

/* Nothing from here to routines_end is ever translated. */
label	routines_start

label	translation_leave
	xor	%eax, %eax
	ret

label	translation_left
	mov	$1, %eax
	ret

/*
 * The gate is the one way from translated code into C. It is entered with its origin in r11: the
 * address at which to go on, whose mark describes the program's state all the while. So a signal
 * that comes before they are blocked, or after, is treated as if it had come at the origin.
 */
label	gate
	mov	%r11, %gs:CONTEXT_ORIGIN
label	gate_saving
	for_each_register save
label	gate_saved
	lea	all_signals(%rip), %rsi
	mov	%gs:CONTEXT_SELF, %rbp
	lea	CONTEXT_SIGNAL_MASK(%rbp), %rdx
	set_signal_mask
	mov	%gs:CONTEXT_STACK, %rsp
	pushfq
	push	%rbp
	cld
	mov	%gs:CONTEXT_XSAVE_AREA, %rbx
	mov	%gs:CONTEXT_XSAVE_MASK, %eax
	xor	%edx, %edx
	xsave64	(%rbx)
	ldmxcsr	usual_mxcsr(%rip)
	test	$XSAVE_AVX, %al
	jz	1f
	vzeroupper
1:	mov	%rbp, %rdi
	call	dispatch
	mov	%gs:CONTEXT_XSAVE_MASK, %eax
	xor	%edx, %edx
	xrstor64 (%rbx)
	pop	%rbp
	popfq
	mov	%gs:CONTEXT_REGISTERS + 4 * 8, %rsp
	lea	CONTEXT_SIGNAL_MASK(%rbp), %rsi
	mov	$0, %edx
	set_signal_mask
	for_each_register restore
	jmp	*%gs:CONTEXT_ORIGIN
label	gate_end

/*
 * Adds a record to the ring, of the address and the mask that a probe has left in the context.
 * It has its origin in r11, as the gate does, and may change the flags.
 */
	.balign	16
label	record_access
	mov	%rcx, %gs:CONTEXT_RECORD_RCX
label	record_access_borrowing
	mov	%rax, %gs:CONTEXT_RECORD_RAX
label	record_access_borrowing_both
	movzbl	%gs:CONTEXT_HEAD, %ecx
	lea	(%rcx, %rcx, 2), %ecx
	mov	%gs:CONTEXT_ADDRESS, %rax
	mov	%rax, %gs:CONTEXT_RECORDS(, %rcx, 8)
	mov	%gs:CONTEXT_MASK, %rax
	mov	%rax, %gs:CONTEXT_RECORDS + 8(, %rcx, 8)
	mov	%r11, %gs:CONTEXT_RECORDS + 16(, %rcx, 8)
	mov	%gs:CONTEXT_HEAD, %rax
	inc	%rax
	mov	%rax, %gs:CONTEXT_HEAD
	sub	%gs:CONTEXT_TAIL, %rax
	cmp	$RECORDS_TO_DRAIN, %rax
	mov	%gs:CONTEXT_RECORD_RAX, %rax
	mov	%gs:CONTEXT_RECORD_RCX, %rcx
	jae	gate
	jmp	*%r11
label	record_access_end

/*
 * Finds the landing for the address in r11, when the thread's own guess was wrong. The shared table
 * has pairs of a negated address and a landing, with linear probing. No flag may change, so
 * comparisons are made with lea and jrcxz.
 */
.macro	look_up name, mode
	.balign	16
	mark	STATE_PC_IN_R11 | STATE_RCX_SPILLED
label	\name
	mov	%rax, %gs:CONTEXT_RAX
	mark	STATE_PC_IN_R11 | STATE_RCX_SPILLED | STATE_RAX_SPILLED
	mov	$0, %eax
	crc32q	%r11, %rax
1:	movzwl	%ax, %eax
	mov	%gs:CONTEXT_LANDINGS + 8 * \mode, %rcx
	lea	(%rcx, %rax, 8), %rcx
	mov	(%rcx, %rax, 8), %rcx
	jrcxz	3f
	lea	(%rcx, %r11), %rcx
	jrcxz	2f
	lea	1(%rax), %eax
	jmp	1b
2:	mov	%gs:CONTEXT_LANDINGS + 8 * \mode, %rcx
	lea	(%rcx, %rax, 8), %rcx
	mov	8(%rcx, %rax, 8), %rcx
	jrcxz	3f
	movzwl	%r11w, %eax
	mov	%rcx, %gs:CONTEXT_PREDICTED + 8 * PREDICTED_COUNT * \mode(, %rax, 8)
	mov	%gs:CONTEXT_RAX, %rax
	jmp	*%rcx
3:	mov	%r11, %gs:CONTEXT_TARGET
	mark	STATE_PC_IN_TARGET | STATE_RCX_SPILLED | STATE_RAX_SPILLED
	lea	4f(%rip), %r11
	jmp	gate
	.byte	REASON_LANDING
4:	ud2
.endm

	look_up	look_up_counting, 0
	look_up	look_up_tracing, 1

	mark	STATE_R11_IS_LIVE, just_return
label	translation_enter
	lea	1f(%rip), %r11
	jmp	gate
	.byte	REASON_ENTER
1:	ud2

	mark	STATE_PC_IN_TARGET
label	enter_at_target
	lea	1f(%rip), %r11
	jmp	gate
	.byte	REASON_ENTER
1:	ud2

label	leave_for_target
	mov	%gs:CONTEXT_R11, %r11
	movb	$0, %gs:CONTEXT_IS_INSIDE
	jmp	*%gs:CONTEXT_TARGET

	mark	0
label	routines_end

	.section .data.rel.ro
label	routine_marks_end

	.section .note.GNU-stack, "", @progbits
