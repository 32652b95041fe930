/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* What keeps the broker from opening counters for the calling process. */
enum broker_obstacle {
	BROKER_UNHINDERED,
	BROKER_MISSING,
	BROKER_NO_CAPABILITY, /* the file lacks cap_perfmon+ep: the site has not set it up */
	BROKER_NOT_IN_GROUP,
	BROKER_USER_NAMESPACE,
	BROKER_NO_NEW_PRIVS,
	BROKER_NOSUID,
	BROKER_BOUNDING_SET,
	BROKER_TRACED,
};

/*
 * The first of these that holds for the broker at this path. It only explains a failure:
 * broker_open_events() decides whether there is one.
 */
enum broker_obstacle broker_find_obstacle(const char *path);
