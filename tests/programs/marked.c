/* SPDX-License-Identifier: BSD-3-Clause */
/* Marked regions, well and badly used, one scene for each first argument. It is also C++. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "preload/lib/regions/dramtally.h"
#include "tests/programs/pause.h"
#include "tests/programs/scene.h"

/* The same as marked.f90. */
static void nesting(void)
{
	dramtally_begin("outer");
	pause_ms(40);
	for (int i = 0; i < 3; i++) {
		dramtally_begin("inner");
		pause_ms(20);
		dramtally_end("inner");
	}
	dramtally_end("outer");
}

static void *mark_often(void *unused)
{
	for (int i = 0; i < 500; i++) {
		dramtally_begin("shared");
		dramtally_end("shared");
	}
	return unused;
}

static void threads(void)
{
	pthread_t ids[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&ids[i], NULL, mark_often, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(ids[i], NULL);
}

static void recursion_and_overlap(void)
{
	for (int i = 0; i < 100; i++)
		dramtally_begin("recursive");
	dramtally_begin("overlapping");
	pause_ms(100);
	for (int i = 0; i < 100; i++)
		dramtally_end("recursive");
	dramtally_end("overlapping");
}

static void misuse(void)
{
	static char name[100000];

	dramtally_begin(NULL);
	dramtally_end("");
	dramtally_end("never \033[2Jbegun");
	dramtally_begin("never ended");
	memset(name, 'x', sizeof(name) - 1);
	dramtally_begin(name);
	dramtally_end(name);
	for (int i = 0; i < 200; i++) {
		sprintf(name, "level %d", i < 100 ? i : 199 - i);
		(i < 100 ? dramtally_begin : dramtally_end)(name);
	}
	for (int i = 0; i < 100000; i++) {
		sprintf(name, "step %d", i);
		dramtally_begin(name);
		dramtally_end(name);
	}
}

static double a[2][1000];

__attribute__((noinline)) static void add_up(double *values, int times)
{
	for (int time = 0; time < times; time++)
		for (int i = 0; i < 1000; i++)
			((volatile double *)values)[i] += 1.5;
}

/* 1,000 additions for each time that add_up() is given. */
static void flops(void)
{
	add_up(a[0], 1000);
	dramtally_begin("whole");
	add_up(a[0], 3);
	dramtally_begin("part");
	add_up(a[0], 7);
	dramtally_end("part");
#ifdef _OPENMP
#pragma omp parallel for num_threads(2)
#endif
	for (int thread = 0; thread < 2; thread++) {
		dramtally_begin("share");
		add_up(a[thread], 2000);
		dramtally_end("share");
	}
	dramtally_end("whole");
	add_up(a[0], 1000);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "nesting", nesting },
		{ "threads", threads },
		{ "recursion", recursion_and_overlap },
		{ "misuse", misuse },
		{ "flops", flops },
	};

	play_scene(scenes, sizeof(scenes) / sizeof(*scenes), argc > 1 ? argv[1] : "nesting");
	puts("done");
	return 0;
}
