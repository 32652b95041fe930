/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "preload/libexec/simulator/ir.h"

/* Says so when the program does what Valgrind does not do as the processor and the kernel would. */

/* Adds what is needed to notice a change of the floating-point modes, or x87 arithmetic. */
void limits_watch_statement(IRSB *out, const IRStmt *statement);

void limits_before_syscall(ThreadId thread, UInt number, UWord *arguments, UInt count);
void limits_after_syscall(ThreadId thread, UInt number, UWord *arguments, UInt count,
			  SysRes result);
