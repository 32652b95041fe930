/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/code/call_sites.h"

#include "post/analysis/code/addresses.h"
#include "preload/common/base/text.h"

/* A library that calls MPI itself, such as ScaLAPACK, is named by its function. */
static struct place place_of(struct address_book *book, struct dump_code_address code)
{
	const struct known_address *known = address_look_up(book, code);
	char *name;

	if (!known)
		return (struct place){ NULL, "", "" };
	if (known->place_count)
		return known->places[known->place_count - 1];
	name = FORMAT(book->arena, "%s", known->symbol ?: known->object);
	text_make_printable(name);
	return (struct place){ name, "", "" };
}

static uint64_t key_of(const struct place *place, const char *call)
{
	uint64_t key = hash_text(HASH_START + place->line, place->file);

	return hash_text(hash_text(key, place->function ?: ""), call);
}

static int by_falling_time(const void *left, const void *right)
{
	const struct model_call_site *a = left, *b = right;

	return ORDER(b->call.seconds, a->call.seconds)
		       ?: ORDER(key_of(&a->place, a->call.name), key_of(&b->place, b->call.name));
}

void call_sites_finish(struct model *model, struct symbols *symbols)
{
	AUTO_ARENA struct arena scratch = {};
	struct address_book book = { &model->state->entries, symbols, &model->arena, &scratch };
	struct map lines = {};

	MAP_FOR_EACH(const struct dump_call_site, site, &book.sums->call_sites) {
		const struct model_call *whole = model_call_named(model, site->call.name);
		struct place place = place_of(&book, site->code);
		struct model_call_site *sum;

		if (!whole)
			continue;
		sum = MAP_GET(&lines, key_of(&place, whole->name), struct model_call_site,
			      &scratch);
		if (!sum->call.name)
			*sum = (struct model_call_site){ place,
							 { whole->name, whole->collective,
							   .bytes_known = whole->bytes_known } };
		sum->call.count += site->call.count;
		sum->call.bytes += site->call.bytes;
		sum->call.seconds += (double)site->call.time_ns / 1e9;
		if (whole->seconds > 0)
			sum->call.share = whole->share * MIN(sum->call.seconds / whole->seconds, 1);
	}
	MAP_FOR_EACH(const struct model_call_site, sum, &lines)
		*APPEND(&model->arena, model->call_sites, model->call_site_count) = *sum;
	SORT(model->call_sites, model->call_site_count, by_falling_time);
}
