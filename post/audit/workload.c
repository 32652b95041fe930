/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * known-work SET stream|peak INDEX CPULIST BYTES MILLISECONDS
 *
 * Runs one kernel on these CPUs, and prints the bytes or FLOPs that it has done. "dramtally
 * calibrate" profiles it as any job is profiled. The library passes over programs whose names begin
 * with "dramtally".
 */
#include <stdio.h>

#include "post/calibrate/team.h"
#include "preload/common/base/cpulist.h"
#include "preload/common/base/text.h"
#include "preload/common/support/message.h"
#include "preload/lib/regions/dramtally.h"

struct order {
	struct task task;
	unsigned int cpus[CPULIST_MAX];
	size_t cpu_count;
	uint64_t memory_bytes;
};

static bool take_order(struct order *order, char **words)
{
	const struct kernel_set *const *set = kernel_sets;
	uint64_t index, milliseconds;
	struct cpulist cpus;

	while (*set && !text_equal((*set)->name, words[0]))
		set++;
	if (!*set || !(*set)->runs_here() || text_to_u64(words[2], &index) < 0 ||
	    cpulist_parse(&cpus, words[3]) < 0 || text_to_u64(words[4], &order->memory_bytes) < 0 ||
	    text_to_u64(words[5], &milliseconds) < 0)
		return false;
	if (text_equal(words[1], "stream") && index < STREAM_COUNT)
		order->task.stream = (*set)->streams[index];
	else if (text_equal(words[1], "peak") && index < PEAK_COUNT)
		order->task.peak = (*set)->peaks[index];
	else
		return false;
	order->task.seconds = (double)milliseconds / 1e3;
	for (int cpu = -1; (cpu = cpulist_next(&cpus, cpu)) >= 0;)
		order->cpus[order->cpu_count++] = (unsigned int)cpu;
	return order->cpu_count > 0;
}

int main(int argc, char **argv)
{
	static struct order order;
	struct outcome outcome = {};
	struct team team;
	int err;

	if (argc != 7 || !take_order(&order, argv + 1))
		return message_usage("the workload is not run by hand: try 'dramtally calibrate'");
	err = team_form(&team, order.cpus, order.cpu_count, order.memory_bytes);
	if (err < 0)
		return EXIT_FAILURE;
	/* The first mark begins the recording, so the memory's first touch is left out. */
	dramtally_begin("known work");
	err = team_run(&team, &order.task, &outcome);
	dramtally_end("known work");
	printf("%ju", (uintmax_t)outcome.work);
	return message_close_stdout(err < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}
