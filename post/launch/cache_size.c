/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/launch/cache_size.h"

#include "post/calibrate/store.h"
#include "preload/common/plan/simulator_protocol.h"
#include "preload/common/support/message.h"

int option_parse_cache(const struct command_option *option, const char *text)
{
	const uint64_t *bytes = option->target;
	int status = option_parse_size(option, text);

	if (status == 0 && (*bytes < SIMULATOR_CACHE_MIN || *bytes > SIMULATOR_CACHE_MAX))
		return message_usage("--%s takes a size from 64K to 4G, such as 8M", option->name);
	return status;
}

static struct store load_calibrations(struct arena *arena)
{
	const char *directories[] = { store_user_directory(arena), store_site_directory(arena) };
	struct store store = { 0 };

	FOR_EACH(directory, directories, ARRAY_SIZE(directories))
		if (*directory)
			store_load(&store, *directory, arena);
	return store;
}

bool cache_size_may_be_measured(struct arena *arena)
{
	struct store store = load_calibrations(arena);

	FOR_EACH(stored, store.items, store.count)
		if (stored->calibration.cache.measured_bytes <
		    stored->calibration.cache.reported_bytes)
			return true;
	return false;
}

struct measured_cache cache_size_measured(const struct plan *plan, struct arena *arena)
{
	struct store store = load_calibrations(arena);
	struct node_kind kind = node_kind_of(plan);
	char host[HOST_NAME_MAX + 1] = "";
	const struct stored *stored;

	gethostname(host, sizeof(host) - 1);
	stored = store_pick(&store, &kind, host, 1);
	return stored ? stored->calibration.cache : (struct measured_cache){ 0 };
}
