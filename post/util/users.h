/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

/* The user's name, or else the number. Each is looked up once, as that may go over the network. */
const char *user_name(uid_t uid);
