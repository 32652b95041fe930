/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <jansson.h>

#include "post/model/model.h"
#include "post/output/table.h"

/* Our values as Jansson's. Each gives a new reference. */

/* Made printable; NULL is null. */
json_t *json_of_text(const char *text);
/* A whole number is written as one; NAN is null. */
json_t *json_of_number(double value);
/* { "value", "quality", "source", "coverage", "bound", "reason", "cause", "fix" } */
json_t *json_of_figure(const struct figure *figure);
json_t *json_of_row(const struct table *table, size_t index);

/* Prints a whole document, indented, and takes the reference. */
void json_print(FILE *out, json_t *value);

/* An object that is printed a member at a time, so that its tables need not be held. */
struct json_stream {
	FILE *out;
	size_t members;
};

/* Takes the reference. */
void json_stream_value(struct json_stream *stream, const char *key, json_t *value);
void json_stream_table(struct json_stream *stream, const char *key, const struct table *table);
void json_stream_end(struct json_stream *stream);

struct table table_of_warnings(const struct model_warning *warnings, size_t count);
