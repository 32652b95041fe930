/* SPDX-License-Identifier: BSD-3-Clause */
/* The candidates are real processes, with real sockets and a fake source that only takes notes. */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "preload/common/base/text.h"
#include "preload/lib/node/election.h"
#include "preload/lib/node/parcel.h"
#include "tests/lib/unit.h"

#define CANDIDATES 3
#define PATIENCE_NS (60 * NS_PER_SECOND)

enum order {
	ORDER_NONE,
	ORDER_LEAD,
	ORDER_AHEAD,
	ORDER_OPEN,
	ORDER_CLOSE,
	ORDER_RESIGN,
	ORDER_USE_UP_DESCRIPTORS,
};

/* In memory that the processes share. */
static struct candidate {
	pid_t pid;
	_Atomic(enum order) order;
	atomic_bool has_counters;
	atomic_bool is_reading;
	atomic_int periods;
	atomic_int predecessor;
	atomic_int descriptors_received;
} * candidates, *self;

static char job[32];

/* A candidate serves its sockets itself, and so needs no thread to watch them. */
int own_thread_start(struct own_thread *thread, const char *name, void (*main)(void *),
		     void *argument)
{
	thread->started = true;
	return 0;
}

bool own_thread_join(struct own_thread *thread, uint64_t deadline)
{
	return true;
}

void own_thread_follow_credentials(struct own_thread *thread)
{
}

static void *fake_create(const struct domain_context *context)
{
	return self;
}

static void fake_open(void *state)
{
	self->has_counters = true;
}

static void fake_begin(void *state)
{
	self->periods++;
	self->is_reading = true;
}

static void fake_end(void *state)
{
	self->is_reading = false;
}

static void fake_close(void *state)
{
	self->has_counters = false;
}

static void fake_forget(void *state)
{
	self->periods = 0;
}

/* More descriptors than go in one message, of which every third has failed to open. */
static void fake_hand_over(void *state, struct parcel *parcel)
{
	pid_t sender = getpid();
	int fds[300];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = parcel->is_received ? -1 : i % 3 ? STDERR_FILENO : -EACCES;
	PARCEL_CARRY(parcel, sender);
	parcel_carry_descriptors(parcel, fds, ARRAY_SIZE(fds));
	if (!parcel->is_received || parcel->has_failed)
		return;
	self->predecessor = sender;
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		self->descriptors_received +=
			i % 3 ? fcntl(fds[i], F_GETFD) == FD_CLOEXEC : fds[i] == -EACCES;
}

static void obey(struct election *election, enum order order)
{
	if (order == ORDER_LEAD)
		election_lead_socket(election, 0);
	else if (order == ORDER_RESIGN)
		election_resign(election);
	else if (order == ORDER_USE_UP_DESCRIPTORS)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 });
	else
		election_set_window(election, WINDOW_AHEAD + (order - ORDER_AHEAD));
}

static void stand(void)
{
	static const struct domain_source fake = {
		fake_create,
		fake_open,
		fake_begin,
		.end = fake_end,
		.close = fake_close,
		.forget = fake_forget,
		.hand_over = fake_hand_over,
	};
	struct origin origin = { .process = { .host = "node", .job.id = job } };
	struct plan plan = { .domains = &(struct plan_domain){ 0 }, .domain_count = 1 };
	struct election election;
	struct watch watch = { 0 };
	struct arena arena = { 0 };

	watch_start(&watch, NULL);
	election_init(&election, &origin, &watch,
		      (struct domain_sources){ (const struct domain_source *[]){ &fake }, 1 },
		      &(struct domain_context){ &plan, .arena = &arena });
	for (pid_t parent = getppid(); getppid() == parent;) {
		enum order order = self->order;

		while (watch_dispatch(&watch, 1))
			continue;
		if (order != ORDER_NONE) {
			obey(&election, order);
			self->order = ORDER_NONE;
		}
	}
	_exit(0);
}

#define AWAIT(condition)                                                               \
	for (uint64_t deadline = clock_now() + PATIENCE_NS; !(condition); usleep(200)) \
	assert_true(clock_now() < deadline)

static void tell(struct candidate *candidate, enum order order)
{
	candidate->order = order;
	AWAIT(candidate->order == ORDER_NONE);
}

/* Opens the window, and returns once the leader has heard of it, however slow that one is. */
static void follow(struct candidate *follower, struct candidate *leader)
{
	tell(follower, ORDER_OPEN);
	tell(leader, ORDER_LEAD);
}

static void end(struct candidate *candidate)
{
	kill(candidate->pid, SIGKILL);
	waitpid(candidate->pid, NULL, 0);
	*candidate = (struct candidate){ 0 };
}

static int start_candidates(void **state)
{
	static int round;

	text_format(job, sizeof(job), "%d-%d", getpid(), round++);
	candidates = mmap(NULL, CANDIDATES * sizeof(*candidates), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (self = candidates; self < candidates + CANDIDATES; self++) {
		pid_t pid = fork();

		if (pid == 0)
			stand();
		self->pid = pid;
	}
	return 0;
}

static int end_candidates(void **state)
{
	FOR_EACH(candidate, candidates, CANDIDATES)
		if (candidate->pid > 0)
			end(candidate);
	return munmap(candidates, CANDIDATES * sizeof(*candidates));
}

#define A (&candidates[0])
#define B (&candidates[1])
#define C (&candidates[2])

static void the_first_reads_until_the_last_window_closes(void **state)
{
	tell(A, ORDER_OPEN);
	assert_true(A->is_reading);
	follow(B, A);
	follow(C, A);
	tell(A, ORDER_CLOSE);
	tell(B, ORDER_CLOSE);
	tell(A, ORDER_LEAD);
	assert_true(A->is_reading);
	tell(C, ORDER_CLOSE);
	AWAIT(!A->is_reading && !A->has_counters);
	assert_int_equal(A->periods, 1);
	assert_int_equal(B->periods + C->periods, 0);
}

static void a_local_process_leads_before_its_window_and_reads_only_for_others(void **state)
{
	tell(A, ORDER_LEAD);
	assert_true(A->has_counters && !A->is_reading);
	follow(B, A);
	assert_true(A->is_reading && !B->is_reading);
	tell(B, ORDER_CLOSE);
	AWAIT(!A->is_reading);
	assert_true(A->has_counters);
}

static void one_follower_takes_over_from_a_dead_leader(void **state)
{
	struct candidate *leader, *follower;

	tell(A, ORDER_OPEN);
	follow(B, A);
	follow(C, A);
	end(A);
	AWAIT(B->is_reading || C->is_reading);
	leader = B->is_reading ? B : C;
	follower = leader == B ? C : B;
	follow(follower, leader);
	assert_false(follower->is_reading);
	end(leader);
	AWAIT(follower->is_reading);
}

static void a_leader_that_resigns_hands_over_to_one_follower(void **state)
{
	struct candidate *successor;

	tell(A, ORDER_OPEN);
	follow(B, A);
	follow(C, A);
	tell(A, ORDER_RESIGN);
	AWAIT(B->is_reading || C->is_reading);
	successor = B->is_reading ? B : C;
	assert_false(A->is_reading || A->has_counters);
	assert_int_equal(successor->predecessor, A->pid);
	assert_int_equal(B->descriptors_received + C->descriptors_received, 300);
}

static void a_stopped_follower_takes_over_when_it_continues(void **state)
{
	tell(A, ORDER_OPEN);
	follow(B, A);
	kill(B->pid, SIGSTOP);
	waitpid(B->pid, NULL, WUNTRACED);
	tell(A, ORDER_RESIGN);
	kill(B->pid, SIGCONT);
	AWAIT(B->is_reading);
	assert_int_equal(B->predecessor, 0);
}

static void a_dead_follower_has_left(void **state)
{
	tell(A, ORDER_OPEN);
	follow(B, A);
	tell(A, ORDER_CLOSE);
	assert_true(A->is_reading);
	end(B);
	AWAIT(!A->is_reading);
}

static void beside_a_stopped_leader_a_process_reads_alone(void **state)
{
	tell(A, ORDER_OPEN);
	kill(A->pid, SIGSTOP);
	waitpid(A->pid, NULL, WUNTRACED);
	tell(B, ORDER_OPEN);
	assert_true(B->is_reading);
	tell(B, ORDER_CLOSE);
	assert_false(B->is_reading || B->has_counters);
}

static void without_a_socket_a_process_reads_alone(void **state)
{
	tell(A, ORDER_OPEN);
	tell(B, ORDER_USE_UP_DESCRIPTORS);
	tell(B, ORDER_OPEN);
	assert_true(A->is_reading && B->is_reading);
}

static void a_window_that_is_taken_back_counts_only_if_others_followed(void **state)
{
	tell(A, ORDER_OPEN);
	tell(A, ORDER_AHEAD);
	assert_true(!A->is_reading && A->periods == 0);
	tell(A, ORDER_OPEN);
	follow(B, A);
	tell(A, ORDER_AHEAD);
	assert_true(A->is_reading && A->periods == 1);
}

#define WITH_CANDIDATES(test) \
	cmocka_unit_test_setup_teardown(test, start_candidates, end_candidates)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_CANDIDATES(the_first_reads_until_the_last_window_closes),
		WITH_CANDIDATES(a_local_process_leads_before_its_window_and_reads_only_for_others),
		WITH_CANDIDATES(one_follower_takes_over_from_a_dead_leader),
		WITH_CANDIDATES(a_leader_that_resigns_hands_over_to_one_follower),
		WITH_CANDIDATES(a_stopped_follower_takes_over_when_it_continues),
		WITH_CANDIDATES(a_dead_follower_has_left),
		WITH_CANDIDATES(beside_a_stopped_leader_a_process_reads_alone),
		WITH_CANDIDATES(without_a_socket_a_process_reads_alone),
		WITH_CANDIDATES(a_window_that_is_taken_back_counts_only_if_others_followed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
