/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>

/*
 * Whether the process at the other end of this connection could open the memory controllers' events
 * itself, as we have. Sharing their counts must show nobody what the site keeps from them.
 */
bool peer_is_entitled(int fd, bool through_broker);
