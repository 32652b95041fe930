/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For the calls that end or remake a process. In a child of vfork() they do nothing. */

/* Tells the program that follows an exec to go on with this record: "PID JOB STEP". */
#define VARIABLE_CONTINUE "DRAMTALLY_CONTINUE"

/* Writes the record out. If there is one to continue, fills in the variable and returns true. */
bool lifecycle_before_exec(char *variable, size_t size);
void lifecycle_exec_failed(void);

void lifecycle_exit(void);

/* Around a call that needs the process to have one thread. Resume only if the first says so. */
bool lifecycle_pause(void);
void lifecycle_resume(void);
