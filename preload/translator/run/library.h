/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/run/translator.h"

extern const struct policy always_policy, bursts_policy;

/* Sets the translator up, the first time. False if this process's code is not to be translated. */
bool library_start(void);

/* Under "simulate": returns into translated code, if it can. */
void library_enter_thread(void);

void wrappers_find_next(void);
