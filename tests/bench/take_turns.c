/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * take_turns COMMAND COMMAND: prints the wall seconds of two shell commands that have the machine
 * in turns, each stopped while the other runs. Whatever slows the machine for longer than a turn
 * slows both alike, which runs that follow one another cannot achieve.
 */
#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/macro.h"

#define TURN_NS (25 * NS_PER_MS)
#define PROCESSES_MAX 256

/* A session, since launchers give each rank a process group of its own. */
struct runner {
	const char *command;
	pid_t leader;
	pid_t members[PROCESSES_MAX];
	size_t member_count;
	uint64_t wall_ns;
	bool is_done;
};

static void start(struct runner *runner)
{
	sigset_t none;

	runner->leader = fork();
	if (runner->leader < 0)
		exit(EXIT_FAILURE);
	if (runner->leader > 0)
		return;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	dup2(STDERR_FILENO, STDOUT_FILENO);
	execl("/bin/sh", "sh", "-c", runner->command, NULL);
	_exit(EXIT_FAILURE);
}

static void signal_members(const struct runner *runner, int signal)
{
	FOR_EACH(member, runner->members, runner->member_count)
		if (getsid(*member) == runner->leader)
			kill(*member, signal);
}

static void find_members(struct runner *runner)
{
	AUTO_CLOSEDIR DIR *processes = opendir("/proc");
	const struct dirent *entry;

	runner->member_count = 0;
	while (processes && (entry = readdir(processes)) && runner->member_count < PROCESSES_MAX) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && getsid(pid) == runner->leader)
			runner->members[runner->member_count++] = pid;
	}
}

/* False if the command failed. */
static bool take_turn(struct runner *runner, const sigset_t *child_ends)
{
	uint64_t began = clock_now();
	int status = 0;

	if (runner->leader)
		signal_members(runner, SIGCONT);
	else
		start(runner);
	sigtimedwait(child_ends, NULL, &(struct timespec){ .tv_nsec = TURN_NS });
	runner->wall_ns += clock_now() - began;
	signal_members(runner, SIGSTOP);
	runner->is_done = waitpid(runner->leader, &status, WNOHANG) == runner->leader;
	find_members(runner);
	signal_members(runner, runner->is_done ? SIGCONT : SIGSTOP);
	return status == 0;
}

int main(int argc, char **argv)
{
	static struct runner runners[2];
	bool succeeded = true;
	sigset_t child_ends;

	if (argc != 3) {
		fputs("usage: take_turns COMMAND COMMAND\n", stderr);
		return EXIT_FAILURE;
	}
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP },
		  NULL);
	sigemptyset(&child_ends);
	sigaddset(&child_ends, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_ends, NULL);
	runners[0].command = argv[1];
	runners[1].command = argv[2];
	while (!runners[0].is_done || !runners[1].is_done)
		FOR_EACH(runner, runners, ARRAY_SIZE(runners))
			if (!runner->is_done)
				succeeded &= take_turn(runner, &child_ends);
	printf("%f %f\n", (double)runners[0].wall_ns / 1e9, (double)runners[1].wall_ns / 1e9);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
