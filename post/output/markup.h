/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>

#include "preload/common/base/macro.h"

/*
 * fprintf() for HTML and SVG. The format is markup, and each %s is escaped, so that a name can only
 * ever be text. It knows %s, %d, %zu, %% and the conversions of a double.
 */
void markup(FILE *out, const char *format, ...) PRINTF_LIKE(2);

/* A sentence, whose quoted commands are set as code, between two pieces of markup. */
void markup_prose(FILE *out, const char *before, const char *text, const char *after);

/* Everything up to the start of a page's body: one file, which asks the network for nothing. */
void page_begin(FILE *out, const char *title);
void page_end(FILE *out);
