/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/util/failure.h"

#include <stdarg.h>

#include "preload/common/base/text.h"

int failure_set(struct failure *failure, int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(failure->text, sizeof(failure->text), format, arguments);
	va_end(arguments);
	text_make_printable(failure->text);
	return error;
}
