/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/code/context.h"

/* The assembly that all translated code shares. routines.S describes each part. */

#pragma GCC visibility push(hidden)

extern const uint8_t routines_start[], routines_end[];
extern const uint8_t gate[], gate_saving[], gate_saved[], gate_end[];
extern const uint8_t record_access[], record_access_borrowing[], record_access_borrowing_both[];
extern const uint8_t record_access_end[];
extern const uint8_t look_up_counting[], look_up_tracing[];
extern const uint8_t enter_at_target[], leave_for_target[];

/* As struct mark, for the routines. The last one only ends the one before. */
struct routine_mark {
	const uint8_t *code;
	uint64_t pc;
	uint64_t state;
};

extern const struct routine_mark routine_marks[], routine_marks_end[];

/* Returns into translated code. The thread's gs must be set, and its is_inside. */
void translation_enter(void);

/* Returns into native code, and says whether it was called from translated code. */
bool translation_leave(void);
/* What a translated call of that runs instead. */
bool translation_left(void);

/* The gate calls this, with all signals blocked. It may change the registers and the origin. */
void dispatch(struct context *context);

#pragma GCC visibility pop
