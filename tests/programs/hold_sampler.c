/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * hold_sampler COMMAND...: stops the library's sampler thread in the command, as a crowded CPU
 * might, from when the command has used 0.1 s of CPU time until it has used 1.05 s, or has stood
 * still for a second.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/pause.h"

static long cpu_ms(pid_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
		exit(1);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void await_cpu_ms(pid_t pid, long ms)
{
	long used = 0, still_ms = 0;

	while (used < ms && still_ms < 1000) {
		long before = used;

		pause_ms(5);
		used = cpu_ms(pid);
		still_ms = used == before ? still_ms + 5 : 0;
	}
}

static pid_t find_sampler(pid_t pid)
{
	char text[128];
	FILE *found;

	snprintf(text, sizeof(text), "grep -slx dramtally /proc/%d/task/*/comm | cut -d/ -f5", pid);
	found = popen(text, "r");
	if (!found || !fgets(text, sizeof(text), found))
		exit(1);
	pclose(found);
	return atoi(text);
}

int main(int argc, char **argv)
{
	pid_t child = fork(), sampler;
	int status;

	if (child == 0)
		return execvp(argv[1], argv + 1);
	await_cpu_ms(child, 100);
	sampler = find_sampler(child);
	if (ptrace(PTRACE_SEIZE, sampler, 0, 0) != 0 ||
	    ptrace(PTRACE_INTERRUPT, sampler, 0, 0) != 0)
		return 77;
	waitpid(sampler, &status, __WALL);
	await_cpu_ms(child, 1050);
	ptrace(PTRACE_DETACH, sampler, 0, 0);
	return waitpid(child, &status, 0) != child || status != 0;
}
