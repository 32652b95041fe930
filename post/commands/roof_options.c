/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/roof_options.h"

#include <string.h>

#include "post/calibrate/store.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

int roof_options_check(const struct roof_request *request)
{
	AUTO_ARENA struct arena arena = {};
	struct store store = {};
	int err = request->path ? store_load(&store, request->path, &arena) : 0;

	if (!request->path || store.count)
		return 0;
	return message_failure(
		"%s; give --roofs a file that 'dramtally calibrate' wrote, or a directory of them",
		store.warning_count ? store.warnings[0]
				    : FORMAT(&arena, "%s: %s", request->path,
					     err ? strerror(-err) : "no calibration is there"));
}
