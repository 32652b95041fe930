/* SPDX-License-Identifier: BSD-3-Clause */
/* Small OpenMP programs, one for each first argument. Each region is alone in its function. */
#include <omp.h>
#include <stdio.h>

#include "tests/programs/scene.h"
#include "tests/programs/timers.h"

#define REGION __attribute__((noinline)) static

static int total;

static void add(int amount)
{
	__atomic_add_fetch(&total, amount, __ATOMIC_RELAXED);
}

REGION void plain(void)
{
#pragma omp parallel num_threads(3)
	add(omp_get_thread_num());
	add(0);
}

REGION void dynamic_loop(void)
{
#pragma omp parallel for schedule(dynamic) num_threads(3)
	for (int i = 0; i < 100; i++)
		add(i);
	add(0);
}

REGION void guided_loop(void)
{
#pragma omp parallel for schedule(guided) num_threads(3)
	for (int i = 0; i < 100; i++)
		add(i);
	add(0);
}

REGION void runtime_loop(void)
{
#pragma omp parallel for schedule(runtime) num_threads(2)
	for (int i = 0; i < 100; i++)
		add(i);
	add(0);
}

REGION void sections(void)
{
#pragma omp parallel sections num_threads(2)
	{
#pragma omp section
		add(1);
#pragma omp section
		add(2);
	}
	add(0);
}

REGION void copy_and_barriers(void)
{
#pragma omp parallel num_threads(2)
	{
		int value;

#pragma omp single copyprivate(value)
		value = 5;
#pragma omp for schedule(dynamic)
		for (int i = 0; i < 10; i++)
			add(value);
#pragma omp barrier
	}
	add(0);
}

REGION void serialised(void)
{
#pragma omp parallel if (total < 0)
	add(1);
	add(0);
}

/* The first is called once, the second twice, and so on. Teams never grow, as libgomp ends the
 * threads that it does not need. */
#ifdef WHILE_LOADING
__attribute__((constructor))
#endif
static void
constructs(void)
{
	void (*const regions[])(void) = { plain,    dynamic_loop,      guided_loop, runtime_loop,
					  sections, copy_and_barriers, serialised };

	for (int i = 0; i < 7; i++)
		for (int call = 0; call <= i; call++)
			regions[i]();
}

REGION void task_reduction(void)
{
	int sum = 0;

#pragma omp parallel reduction(task, + : sum) num_threads(2)
	{
#pragma omp task in_reduction(+ : sum)
		sum += 21;
	}
	add(sum);
}

REGION void league(void)
{
#pragma omp teams num_teams(2)
#pragma omp parallel num_threads(1)
	add(1);
}

/* In one region, two threads work for 100 and 300 ms between barriers, four times. */
REGION void imbalance(void)
{
#pragma omp parallel num_threads(2)
	for (int step = 0; step < 4; step++) {
		work_ms(1, omp_get_thread_num() == 0 ? 100 : 300);
		if (step < 3) {
#pragma omp barrier
		}
	}
	add(0);
}

/* Two threads work for 600 ms, and then one for as long. */
REGION void serial_tail(void)
{
#pragma omp parallel num_threads(2)
	work_ms(1, 600);
	work_ms(NO_TEAM, 600);
}

/* All the work, 1,200 ms for each thread, is done by threads that are in a barrier. */
REGION void tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
	for (int i = 0; i < 16; i++) {
#pragma omp task
		work_ms(1, 150);
	}
	add(0);
}

/* With no device these are tasks too. */
REGION void target_tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
	for (int i = 0; i < 16; i++) {
		void (*work)(int, long) = work_ms;

#pragma omp target nowait firstprivate(work)
		work(1, 100);
	}
	add(0);
}

/* One thread runs a task of 1,200 ms. The other works for 300, and then waits for that task. */
REGION void wait_for_dependence(void)
{
	int has_begun = 0;

#pragma omp parallel num_threads(2)
#pragma omp single
	{
#pragma omp task depend(out : total)
		{
			__atomic_store_n(&has_begun, 1, __ATOMIC_RELAXED);
			work_ms(1, 1200);
		}
		do
			work_ms(1, 300);
		while (!__atomic_load_n(&has_begun, __ATOMIC_RELAXED));
#pragma omp taskwait depend(in : total)
	}
	add(0);
}

/* Each of the league's teams has two threads, which work for 200 and 600 ms. */
REGION void unequal_teams(void)
{
#pragma omp teams num_teams(2) thread_limit(2)
#pragma omp parallel num_threads(2)
	work_ms(1 + omp_get_team_num(), omp_get_thread_num() == 0 ? 200 : 600);
}

REGION void inner(int team)
{
#pragma omp parallel num_threads(2)
	work_ms(team, omp_get_thread_num() == 0 ? 400 : 1200);
	add(1);
}

REGION void nested(void)
{
	omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
	inner(1 + omp_get_thread_num());
	add(0);
}

REGION void hang(void)
{
#pragma omp parallel num_threads(2)
	if (omp_get_thread_num() == 0)
		pause_ms(60000);
	add(0);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "constructs", constructs },
		{ "task-reduction", task_reduction },
		{ "league", league },
		{ "imbalance", imbalance },
		{ "serial-tail", serial_tail },
		{ "tasks", tasks },
		{ "nested", nested },
		{ "hang", hang },
		{ "target-tasks", target_tasks },
		{ "dependence", wait_for_dependence },
		{ "teams", unequal_teams },
	};

	play_scene(scenes, sizeof(scenes) / sizeof(*scenes), argc > 1 ? argv[1] : "constructs");
	print_spans();
	printf("%d\n", total);
	return 0;
}
