/* SPDX-License-Identifier: BSD-3-Clause */
/* A site's processor table. */
#include <string.h>

#include "preload/libexec/table/processor_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct cpu_identity cpu = { "GenuineIntel", .numbers = { 6, 0x55 } };
	static struct arena lasting;
	static struct table builtin;
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_FREE char *text = calloc(size + 1, 1);
	const struct section *processor;
	struct table_error error;
	struct table table;

	if (!text || (!builtin.sections && table_load_builtin(&builtin, &lasting) < 0))
		abort();
	table = builtin;
	if (table_parse(&table, memcpy(text, data, size), "site", &arena, &error) < 0 &&
	    (table.sections != builtin.sections || error.line == 0))
		abort();
	processor = table_match(&table, &cpu);
	for (enum section_kind kind = 0; processor && kind < SECTION_PROCESSOR; kind++)
		FOR_EACH(name, processor->sets[kind].items, processor->sets[kind].count)
			if (!table_find(&table, kind, *name))
				abort();
	return 0;
}
