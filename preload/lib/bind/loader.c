/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/bind/loader.h"

#include "preload/common/base/text.h"
#include "preload/lib/bind/objects.h"

DECLARE_SECTION(const struct loader_client, dramtally_loader_clients);

#define FOR_EACH_CLIENT(client)                                   \
	FOR_EACH(client, SECTION_ITEMS(dramtally_loader_clients), \
		 SECTION_COUNT(dramtally_loader_clients))

/* The loader's running counts of loads and unloads, and how many objects there are. */
struct census {
	unsigned long long adds;
	unsigned long long subs;
	size_t count;
};

USED_AT_STARTUP static struct census seen;
USED_AT_STARTUP static size_t program_object_count;

/* Stops at the first object if nothing has changed. */
static int take_census(struct dl_phdr_info *info, size_t size, void *argument)
{
	struct census *census = argument;

	*census = (struct census){ info->dlpi_adds, info->dlpi_subs, census->count + 1 };
	return census->adds == seen.adds && census->subs == seen.subs;
}

struct walk {
	size_t skipped;
	bool (*visit)(struct image *image, const void *context);
	const void *context;
};

static int step(struct dl_phdr_info *info, size_t size, void *argument)
{
	struct walk *walk = argument;
	struct image image;

	if (walk->skipped > 0) {
		walk->skipped--;
		return 0;
	}
	image_read(&image, info);
	return walk->visit(&image, walk->context);
}

/* Visits all but the first few objects, until that returns true. */
static bool for_each_image(size_t skipped, bool (*visit)(struct image *, const void *),
			   const void *context)
{
	return dl_iterate_phdr(step, &(struct walk){ skipped, visit, context });
}

static bool has_same_layout(struct image *image, const void *context)
{
	const struct image *other = context;

	return image->start == other->start && image->end == other->end &&
	       image->dynamic.symbols == other->dynamic.symbols &&
	       image->dynamic.strings == other->dynamic.strings;
}

static bool is_loaded(const struct image *image)
{
	return for_each_image(0, has_same_layout, image);
}

static bool introduce(struct image *image, const void *came_with_program)
{
	objects_add(image, *(const bool *)came_with_program);
	if (!image_holds(image, (uintptr_t)introduce))
		FOR_EACH_CLIENT(client)
			(*client)->object_loaded(image);
	return false;
}

static bool redirect(struct image *image, const void *unused)
{
	if (!hooks_redirect_slots(image))
		FOR_EACH_CLIENT(client)
			if ((*client)->calls_may_pass)
				(*client)->calls_may_pass();
	return false;
}

/*
 * New objects are at the end of the loader's list. If some of them have gone again, a few old ones
 * are taken for new, which does no harm.
 */
bool loader_catch_up(void)
{
	struct census now = { 0 }, before = seen;
	bool is_first = before.count == 0;
	size_t old;

	if (dl_iterate_phdr(take_census, &now))
		return false;
	seen = now;
	old = is_first ? 0 : now.count - MIN(now.count, now.adds - before.adds);
	if (is_first)
		program_object_count = now.count;
	else if (now.subs != before.subs)
		hooks_forget_unloaded(is_loaded);
	for_each_image(old, introduce, &is_first);
	if (!hooks_commit())
		return false;
	for_each_image(old, redirect, NULL);
	return true;
}

static const struct link_map *our_link_map(void)
{
	const struct link_map *map = _r_debug.r_map;

	while (map && map->l_ld != _DYNAMIC)
		map = map->l_next;
	return map;
}

/*
 * The objects that came with the program are listed in the order of the global scope, and the C
 * library is among them. It is ahead of us only if we were linked or opened, and not preloaded.
 */
void loader_find_next(const char *const *names, void **definitions, size_t count)
{
	const struct link_map *ours = our_link_map(), *map = ours;
	size_t missing = count;

	FOR_EACH(definition, definitions, count)
		*definition = NULL;
	while (map && missing > 0 && (map = map->l_next ?: _r_debug.r_map) != ours) {
		struct dynamic dynamic;

		dynamic_read(&dynamic, map->l_addr, map->l_ld);
		for (size_t i = 0; i < count; i++)
			if (!definitions[i] && (definitions[i] = dynamic_find(&dynamic, names[i])))
				missing--;
	}
}

static void *find_with_program(const char *name, bool (*is_wanted)(const struct link_map *))
{
	const struct link_map *map = _r_debug.r_map;
	void *definition = NULL;

	for (size_t i = 0; map && i < program_object_count && !definition; i++) {
		struct dynamic dynamic;

		dynamic_read(&dynamic, map->l_addr, is_wanted(map) ? map->l_ld : NULL);
		definition = dynamic_find(&dynamic, name);
		map = map->l_next;
	}
	return definition;
}

static bool is_vdso(const struct link_map *map)
{
	return text_starts_with(map->l_name, "linux-vdso");
}

static bool is_anothers(const struct link_map *map)
{
	return map->l_ld != _DYNAMIC;
}

void *loader_find_global(const char *name)
{
	return find_with_program(name, is_anothers);
}

void *loader_find_in_vdso(const char *name)
{
	return find_with_program(name, is_vdso);
}
