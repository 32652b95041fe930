/* SPDX-License-Identifier: BSD-3-Clause */
/* Habits that translated code could get in the way of. Each goes on for long enough to meet bursts.
 */
#include <asm/prctl.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <fenv.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <stdexcept>

#include "tests/programs/habit.h"

#define NOINLINE __attribute__((noinline))

/* Counts the rounds in which a check fails, over some CPU time. */
template <typename Check> static int failures_of(Check check, double seconds = 0.2)
{
	double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	int failures = 0;

	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
		failures += !check();
	printf("%d failures\n", failures);
	return failures != 0;
}

static NOINLINE double spin(int rounds)
{
	volatile double sum = 0;

	for (int i = 0; i < rounds; i++)
		sum = sum + 0.5;
	return sum;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags = 0)
{
	struct sigaction action = {};

	action.sa_sigaction = handler;
	action.sa_flags = SA_SIGINFO | flags;
	sigaction(number, &action, nullptr);
}

static greg_t *registers_of(void *context)
{
	return static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
}

static std::atomic<int> destructed;

struct guard {
	~guard()
	{
		destructed++;
	}
};

static NOINLINE void throw_from(int depth)
{
	guard guard;

	if (depth == 0)
		throw std::runtime_error("deep");
	throw_from(depth - 1);
}

static int throws(char **)
{
	return failures_of([] {
		destructed = 0;
		try {
			throw_from(9);
		} catch (const std::runtime_error &) {
			return destructed == 10;
		}
		return false;
	});
}

static int walks_its_stack(char **)
{
	static void *first[16];
	static int depth;

	return failures_of([] {
		void *frames[16];
		int count = backtrace(frames, 16);

		if (!depth)
			memcpy(first, frames, sizeof(void *) * (depth = count));
		return count == depth &&
		       memcmp(first + 1, frames + 1, sizeof(void *) * (count - 1)) == 0;
	});
}

static int switches_contexts(char **)
{
	static ucontext_t outer, inner;
	static char stack[1 << 16];
	static long turns;

	getcontext(&inner);
	inner.uc_stack = { stack, 0, sizeof(stack) };
	makecontext(
		&inner,
		[] {
			for (;; turns++)
				swapcontext(&inner, &outer);
		},
		0);
	swapcontext(&outer, &inner);
	return failures_of([] {
		long before = turns;

		swapcontext(&outer, &inner);
		return turns == before + 1;
	});
}

/* The handler sees the very instruction and the registers, changes them, and skips the instruction.
 */
static int mends_faults(char **)
{
	auto mend = [](int number, siginfo_t *info, void *context) {
		greg_t *registers = registers_of(context);
		bool is_there = registers[REG_RIP] == registers[REG_RCX] &&
				(number == SIGSEGV || info->si_addr == (void *)registers[REG_RIP]);

		registers[REG_R11] += is_there;
		registers[REG_RIP] = registers[REG_RDX];
	};

	for (int number : { SIGSEGV, SIGFPE, SIGILL })
		handle(number, mend);
	return failures_of([] {
		long mended;

#define FAULT(code) "lea 1f(%%rip), %%rcx; lea 2f(%%rip), %%rdx; 1: " code "; 2:"
		__asm__ volatile("mov $40, %%r11; xor %%eax, %%eax;" FAULT("addsd (%%rax), %%xmm0")
					 FAULT("call *(%%rax)") FAULT("div %%eax")
						 FAULT(".byte 0x0f, 0x04") "mov %%r11, %0"
				 : "=r"(mended)
				 :
				 : "rax", "rcx", "rdx", "r11", "xmm0", "cc");
		return mended == 44;
	});
}

/* Every signal is on another stack, and must have come in code that the loader knows. */
static int jumps_out_of_handlers(char **)
{
	static sigjmp_buf place;
	static char stack[1 << 16];
	static volatile bool is_known, is_armed;
	stack_t alternate = { stack, 0, sizeof(stack) };
	struct itimerval often = { { 0, 300 }, { 0, 300 } };

	sigaltstack(&alternate, nullptr);
	handle(
		SIGALRM,
		[](int, siginfo_t *, void *context) {
			Dl_info info;

			if (!is_armed)
				return;
			is_armed = false;
			is_known = dladdr((void *)registers_of(context)[REG_RIP], &info);
			siglongjmp(place, 1);
		},
		SA_ONSTACK | SA_RESTART);
	setitimer(ITIMER_REAL, &often, nullptr);
	return failures_of([] {
		if (!sigsetjmp(place, 1))
			for (is_armed = true;;)
				spin(1000);
		return is_known;
	});
}

static int handles_every_signal(char **)
{
	static std::atomic<int> caught;
	void (*count)(int) = [](int) { caught++; };

	for (int number = 1; number < NSIG; number++)
		signal(number, count);
	return failures_of([count] {
		struct sigaction old = {};

		caught = 0;
		spin(10000);
		raise(SIGRTMAX);
		sigaction(SIGPROF, nullptr, &old);
		return caught == 1 && old.sa_handler == count &&
		       signal(SIGUSR1, SIG_IGN) == count && signal(SIGUSR1, count) == SIG_IGN;
	});
}

static int waits_for_every_signal(char **)
{
	static sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, nullptr);
	return failures_of([] {
		struct timespec none = {};

		spin(10000);
		return sigtimedwait(&all, nullptr, &none) < 0 && errno == EAGAIN;
	});
}

static int sleeps_briefly(char **)
{
	return failures_of([] {
		struct timespec moment = { 0, 20000 };

		spin(50000);
		return nanosleep(&moment, nullptr) == 0 && ppoll(nullptr, 0, &moment, nullptr) == 0;
	});
}

/* glibc sends the signal that our timers use to every thread, for each such call. */
static int sets_its_user(char **)
{
	pthread_t thread;

	pthread_create(
		&thread, nullptr,
		[](void *) -> void * {
			for (;; usleep(100))
				spin(10000);
		},
		nullptr);
	return failures_of([] { return spin(100000) > 0 && setuid(getuid()) == 0; });
}

static void *spin_briefly(void *)
{
	spin(1000);
	return nullptr;
}

/* The sampler looks at all threads whenever one begins, and so meets others that are starting. */
static int starts_threads(char **)
{
	int failures = 0;

	for (int round = 0; round < 20; round++) {
		pthread_t threads[16];

		for (pthread_t &thread : threads)
			failures += pthread_create(&thread, nullptr, spin_briefly, nullptr) != 0;
		for (pthread_t thread : threads)
			pthread_join(thread, nullptr);
	}
	printf("%d failures\n", failures);
	return failures != 0;
}

static int cancels_threads(char **)
{
	static std::atomic<bool> is_ready;

	return failures_of(
		[] {
			pthread_t thread;

			destructed = is_ready = false;
			pthread_create(
				&thread, nullptr,
				[](void *) -> void * {
					guard guard;

					work_for(0.006);
					for (is_ready = true;;)
						pause();
				},
				nullptr);
			work_for(0.006);
			while (!is_ready)
				usleep(100);
			usleep(500);
			return pthread_cancel(thread) == 0 && pthread_join(thread, nullptr) == 0 &&
			       destructed == 1;
		},
		0.1);
}

static int forks_beside_a_thread(char **)
{
	pthread_t thread;

	pthread_create(
		&thread, nullptr,
		[](void *) -> void * {
			for (;; usleep(200))
				dlclose(dlopen("./first.so", RTLD_NOW));
		},
		nullptr);
	return failures_of(
		[] {
			int status = 0;
			pid_t child = spin(1000000) > 0 ? fork() : -1;

			if (child == 0)
				_exit((int)spin(14));
			return waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7;
		},
		0.1);
}

static bool answers(int (*function)(), int expected)
{
	bool is_right = true;

	for (int i = 0; i < 20000; i++)
		is_right &= function() == expected;
	return is_right;
}

/* The two libraries differ in one constant, and get the same address in turn. */
static int reloads_libraries(char **)
{
	return failures_of([] {
		static int turn;
		void *library = dlopen(++turn % 2 ? "./first.so" : "./second.so", RTLD_NOW);
		bool is_right = answers((int (*)())dlsym(library, "answer"), turn % 2 ? 1 : 2);

		return dlclose(library) == 0 && is_right;
	});
}

static void write_answer(void *code, int value)
{
	unsigned char bytes[] = { 0xb8, 0, 0, 0, 0, 0xc3 }; /* mov $value, %eax; ret */

	memcpy(bytes + 1, &value, sizeof(value));
	memcpy(code, bytes, sizeof(bytes));
}

static int generates_code(char **)
{
	void *code = mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return failures_of([code] {
		static int turn;

		write_answer(code, ++turn);
		return answers((int (*)())code, turn);
	});
}

extern "C" int patched();
__asm__(".text; .balign 4096; patched: .fill 4096, 1, 0xc3");

/* As MPI libraries patch munmap(). */
static int patches_itself(char **)
{
	return failures_of([] {
		static int turn;

		mprotect((void *)patched, 4096, PROT_READ | PROT_WRITE);
		write_answer((void *)patched, ++turn);
		mprotect((void *)patched, 4096, PROT_READ | PROT_EXEC);
		return answers(patched, turn) && patched() == turn;
	});
}

static int uses_gs(char **)
{
	static long own[64] = { 42 };

	work_for(0.05);
	syscall(SYS_arch_prctl, ARCH_SET_GS, own);
	return failures_of([] {
		long value;

		__asm__ volatile("mov %%gs:0, %0" : "=r"(value));
		return spin(10000) > 0 && value == 42 && own[18] == 0;
	});
}

static int rounds_upward(char **)
{
	fesetround(FE_UPWARD);
	return failures_of([] {
		volatile double one = 1, tiny = 0x1p-60;
		volatile long double long_one = 1;

		feclearexcept(FE_ALL_EXCEPT);
		return spin(1000) == 500 && !fetestexcept(FE_ALL_EXCEPT) && one + tiny > 1 &&
		       long_one + tiny - 1 == tiny;
	});
}

int main(int argc, char **argv)
{
	static const struct habit habits[] = {
		{ "throws", throws },
		{ "walks-its-stack", walks_its_stack },
		{ "switches-contexts", switches_contexts },
		{ "mends-faults", mends_faults },
		{ "jumps-out-of-handlers", jumps_out_of_handlers },
		{ "handles-every-signal", handles_every_signal },
		{ "waits-for-every-signal", waits_for_every_signal },
		{ "sleeps-briefly", sleeps_briefly },
		{ "sets-its-user", sets_its_user },
		{ "starts-threads", starts_threads },
		{ "cancels-threads", cancels_threads },
		{ "forks-beside-a-thread", forks_beside_a_thread },
		{ "reloads-libraries", reloads_libraries },
		{ "generates-code", generates_code },
		{ "patches-itself", patches_itself },
		{ "uses-gs", uses_gs },
		{ "rounds-upward", rounds_upward },
	};

	return run_habit(habits, sizeof(habits) / sizeof(habits[0]), argv);
}
