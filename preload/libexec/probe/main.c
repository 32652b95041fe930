/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * dramtally-probe             writes this node's plan to standard output
 * dramtally-probe --thorough  the same, once it has seen whether the sockets' events get to run
 * dramtally-probe --events    lists the events that DRAMTALLY_EVENTS takes here, a line for each
 * dramtally-probe --bundle    describes the node, with the plan that the built-in table gives it
 */
#include <sys/resource.h>

#include "preload/common/base/text.h"
#include "preload/common/counters/resctrl.h"
#include "preload/common/support/message.h"
#include "preload/libexec/probe/bundle.h"
#include "preload/libexec/probe/events/events.h"
#include "preload/libexec/probe/job_group.h"
#include "preload/libexec/probe/probe.h"

static void write_plan(struct probe *probe)
{
	size_t size = wire_encode(&plan_layout, &probe->plan, NULL, 0);
	char *bytes = NEW(probe->arena, char, size);

	wire_encode(&plan_layout, &probe->plan, bytes, size);
	fwrite(bytes, 1, size, stdout);
}

static void write_event_list(struct probe *probe)
{
	struct event_list event_list = events_list(probe);

	FOR_EACH(info, event_list.items, event_list.count)
		printf("%s\t%s\t%s\n", info->name, info->per_socket ? "socket" : "thread",
		       info->description);
}

static void allow_all_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

int main(int argc, char **argv)
{
	bool lists_events = argc == 2 && text_equal(argv[1], "--events");
	bool is_thorough = argc == 2 && text_equal(argv[1], "--thorough");
	bool writes_bundle = argc == 2 && text_equal(argv[1], "--bundle");
	AUTO_ARENA struct arena arena = { 0 };
	struct probe probe;

	if (!lists_events && !is_thorough && !writes_bundle && (argc > 1 || isatty(STDOUT_FILENO)))
		return message_usage("the probe is not run by hand: try 'dramtally check'");
	allow_all_descriptors();
	probe_start(&probe, !writes_bundle, &arena);
	probe.is_thorough = is_thorough || writes_bundle;
	if (lists_events) {
		write_event_list(&probe);
	} else if (writes_bundle) {
		probe_make_plan(&probe, NULL);
		bundle_write(&probe, stdout);
	} else {
		probe_make_plan(&probe, getenv("DRAMTALLY_EVENTS"));
		job_group_plan(&probe, getenv(VARIABLE_PROBE_FOR));
		write_plan(&probe);
	}
	return message_close_stdout(EXIT_SUCCESS);
}
