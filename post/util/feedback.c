/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/util/feedback.h"

#include <stdarg.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/macro.h"
#include "preload/common/base/text.h"
#include "preload/common/support/units.h"

int failure_set(struct failure *failure, int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(failure->text, sizeof(failure->text), format, arguments);
	va_end(arguments);
	text_make_printable(failure->text);
	return error;
}

#define FIRST_AFTER_NS (500 * NS_PER_MS)
#define THEN_EVERY_NS (100 * NS_PER_MS)
#define LINE_WIDTH 48

void progress_begin(struct progress *progress, bool wanted)
{
	progress->wanted = wanted && progress->total && isatty(STDERR_FILENO);
	progress->next_ns = clock_now() + FIRST_AFTER_NS;
}

void progress_add(struct progress *progress, uint64_t bytes)
{
	uint64_t done = atomic_fetch_add(&progress->done, bytes) + bytes;
	uint64_t due = progress->next_ns, now = clock_now();

	if (!progress->wanted || now < due ||
	    !atomic_compare_exchange_strong(&progress->next_ns, &due, now + THEN_EVERY_NS))
		return;
	progress->shown = true;
	fprintf(stderr, "\rdramtally: merging %s of dumps: %3.0f%%",
		quantity((double)progress->total, UNIT_BYTES).text,
		100.0 * (double)done / (double)progress->total);
}

void progress_end(struct progress *progress)
{
	if (progress->shown)
		fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
}
