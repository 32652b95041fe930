/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/habit.h"

static volatile sig_atomic_t signals_seen[NSIG], seen_on_other_thread;
static __thread volatile sig_atomic_t is_main_thread;

static void count_signal(int number)
{
	signals_seen[number]++;
	seen_on_other_thread |= !is_main_thread;
}

static int status_of(pid_t child)
{
	int status = -1;

	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	return status;
}

static int plain(char **argv)
{
	work_for(0.02);
	puts("worked");
	return 3;
}

/* Lives until the file "go" appears. */
static int waits(char **argv)
{
	close(creat("waiting", 0644));
	while (access("go", F_OK) != 0)
		usleep(10000);
	return plain(argv);
}

static int forks(char **argv)
{
	for (int i = 0; i < 20; i++) {
		pid_t child = fork();

		if (child == 0)
			exit(i);
		printf("%d\n", WEXITSTATUS(status_of(child)));
		fflush(stdout);
	}
	return 0;
}

static int forks_a_worker(char **argv)
{
	pid_t child = fork();

	if (child == 0) {
		start_team();
		work_for(0.1);
		_exit(4);
	}
	printf("%d\n", WEXITSTATUS(status_of(child)));
	return 0;
}

static int vforks(char **argv)
{
	for (int exists = 0; exists < 2; exists++) {
		const char *path = exists ? "/bin/true" : "/no/such/program";
		pid_t child = vfork();

		if (child == 0) {
			execl(path, "true", (char *)NULL);
			_exit(5);
		}
		printf("%d\n", WEXITSTATUS(status_of(child)));
	}
	work_for(0.1);
	return 0;
}

static int execs(char **argv)
{
	work_for(0.1);
	execlp("no-such-program", "no-such-program", (char *)NULL);
	printf("%s\n", strerror(errno));
	fflush(stdout);
	execle(argv[0], argv[0], "after", "exec", (char *)NULL, environ);
	return 1;
}

static int calls_system(char **argv)
{
	printf("%d\n",
	       WEXITSTATUS(system("ls /proc/self/fd; grep ^SigBlk /proc/self/status; exit 6")));
	return 0;
}

static int waits_for_any_child(char **argv)
{
	usleep(50000);
	printf("%d %d %d\n", wait(NULL), waitpid(-1, NULL, WNOHANG | __WALL),
	       signals_seen[SIGCHLD]);
	return 0;
}

static int reuses_descriptors(char **argv)
{
	struct stat status;
	int wrong = 0;

	for (int fd = 0; fd < 1024; fd++)
		if (fd != STDOUT_FILENO)
			close(fd);
	for (int i = 0; i < 64; i++)
		printf("%d ", open("own-file", O_RDWR | O_CREAT | O_APPEND, 0644));
	work_for(0.05);
	usleep(300000);
	for (int fd = 2; fd <= 64; fd++)
		wrong += fstat(fd, &status) != 0 || status.st_size != 0;
	printf("\n%d\n", wrong);
	return 0;
}

static int lists_own_state(char **argv)
{
	struct sigaction action;
	struct rlimit limit;
	cpu_set_t cpus;
	sigset_t mask;

	for (int fd = 0; fd < 256; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			printf("descriptor %d\n", fd);
	sigprocmask(SIG_SETMASK, NULL, &mask);
	for (int number = 1; number < NSIG; number++)
		if (sigaction(number, NULL, &action) == 0)
			printf("%d%d", action.sa_handler == SIG_DFL, sigismember(&mask, number));
	getrlimit(RLIMIT_NOFILE, &limit);
	sched_getaffinity(0, sizeof(cpus), &cpus);
	printf("\n%llu %d %o\n", (unsigned long long)limit.rlim_cur, CPU_COUNT(&cpus), umask(022));
	return 0;
}

/* While the main thread blocks a signal, no thread of the profiler's may take it. */
static int handles_signals(char **argv)
{
	const struct itimerval often = { { 0, 1000 }, { 0, 1000 } }, never = { { 0, 0 }, { 0, 0 } };
	const int numbers[] = { SIGALRM, SIGPROF, SIGUSR1, SIGTERM, SIGIO, SIGRTMIN };
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
		signal(numbers[i], count_signal);
		kill(getpid(), numbers[i]);
	}
	usleep(50000);
	sigprocmask(SIG_SETMASK, &before, NULL);
	for (int number = 1; number < NSIG; number++)
		printf("%d", signals_seen[number]);

	setitimer(ITIMER_REAL, &often, NULL);
	setitimer(ITIMER_PROF, &often, NULL);
	while (signals_seen[SIGALRM] < 300 || signals_seen[SIGPROF] < 5)
		work_for(0.001);
	setitimer(ITIMER_REAL, &never, NULL);
	printf("\n%d\n", seen_on_other_thread);
	return 0;
}

static void leave_at_once(int number)
{
	_exit(7);
}

static int exits_in_a_handler(char **argv)
{
	signal(SIGTERM, leave_at_once);
	work_for(0.1);
	return raise(SIGTERM);
}

static int exits_quickly(char **argv)
{
	work_for(0.1);
	quick_exit(5);
}

static int crashes(char **argv)
{
	const struct rlimit no_core = { 0, 0 };

	setrlimit(RLIMIT_CORE, &no_core);
	waits(argv);
	return raise(SIGSEGV);
}

static int changes_directory(char **argv)
{
	usleep(300000);
	printf("%.1f\n", 1.5);
	return 0;
}

static int unshares(char **argv)
{
	work_for(0.1);
	printf("%d\n", unshare(CLONE_FILES | CLONE_FS));
	printf("%d\n", unshare(CLONE_VM));
	printf("%d\n", unshare(CLONE_NEWUSER));
	printf("%d\n", unshare(CLONE_NEWNS));
	printf("%d\n", setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS));
	work_for(0.1);
	return 0;
}

static int changes_user(char **argv)
{
	usleep(300000);
	printf("%d\n", setgid(65534) || setuid(65534));
	work_for(0.2);
	fflush(stdout);
	return system("grep -h '^[UG]id' /proc/$PPID/task/*/status | sort -u") != 0;
}

int main(int argc, char **argv)
{
	static const struct habit habits[] = {
		{ "plain", plain },
		{ "waits", waits },
		{ "forks", forks },
		{ "forks-a-worker", forks_a_worker },
		{ "vforks", vforks },
		{ "execs", execs },
		{ "calls-system", calls_system },
		{ "waits-for-any-child", waits_for_any_child },
		{ "reuses-descriptors", reuses_descriptors },
		{ "lists-own-state", lists_own_state },
		{ "handles-signals", handles_signals },
		{ "exits-in-a-handler", exits_in_a_handler },
		{ "exits-quickly", exits_quickly },
		{ "crashes", crashes },
		{ "changes-directory", changes_directory },
		{ "unshares", unshares },
		{ "changes-user", changes_user },
	};

	/* This starts no team, so only the exec before it gets it recorded. */
	if (argc == 3 && strcmp(argv[1], "after") == 0) {
		work_for(0.1);
		printf("%s %d\n", argv[2], getenv("DRAMTALLY_CONTINUE") != NULL);
		return 8;
	}
	is_main_thread = 1;
	signal(SIGCHLD, count_signal);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	setlocale(LC_ALL, "");
	if (argc > 1 && strcmp(argv[1], "changes-directory") == 0 && chdir("/") != 0)
		return 1;
	return run_habit(habits, sizeof(habits) / sizeof(*habits), argv);
}
