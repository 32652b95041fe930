/* SPDX-License-Identifier: BSD-3-Clause */
/* libpfm4's names, which are PAPI's native ones, and perf's generic ones such as "cache-misses". */
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>

#include "preload/common/base/text.h"
#include "preload/libexec/probe/events/from_libpfm.h"
#include "preload/libexec/probe/events/resolver.h"

/*
 * Returns a PFM_ERR_* code on failure. libpfm4 is slow to start, so it is started only here, and a
 * usual plan never needs it.
 */
static int encode(const char *name, struct plan_event *event)
{
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof(argument) };
	int err =
		pfm_initialize()
			?: pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &argument);

	if (err != PFM_SUCCESS)
		return err;
	event->type = attr.type;
	event->config = attr.config;
	event->config1 = attr.config1;
	event->config2 = attr.config2;
	return attr.exclude_user ? PFM_ERR_ATTR_SET : PFM_SUCCESS;
}

int libpfm_encode(const char *name, struct plan_event *event)
{
	return encode(name, event) == PFM_SUCCESS ? 0 : -ENOENT;
}

/* Steps through the PMUs that libpfm4 finds here. Start with a zeroed struct. */
static bool next_pmu(pfm_pmu_info_t *info)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return false;
	for (pfm_pmu_t pmu = info->pmu + 1; pmu < PFM_PMU_MAX; pmu++) {
		*info = (pfm_pmu_info_t){ .size = sizeof(*info) };
		if (pfm_get_pmu_info(pmu, info) == PFM_SUCCESS && info->is_present)
			return true;
	}
	return false;
}

/* libpfm4 makes a PMU of each channel, and would take a bare name for the first of them alone. */
static void resolve_on_each_unit(struct probe *probe, struct event_request *request)
{
	for (pfm_pmu_info_t pmu = { 0 }; next_pmu(&pmu);) {
		struct plan_event event = { 0 };

		if (pmu.type == PFM_PMU_TYPE_UNCORE &&
		    encode(FORMAT(probe->arena, "%s::%s", pmu.name, request->name), &event) == 0)
			request_add(probe, request, event);
	}
}

static void resolve(struct probe *probe, struct event_request *request)
{
	struct plan_event event = { 0 };
	int err;

	if (name_without_pmu(request->name) == request->name)
		resolve_on_each_unit(probe, request);
	if (request_is_answered(request))
		return;
	err = encode(request->name, &event);
	if (err == PFM_SUCCESS)
		request_add(probe, request, event);
	else if (err == PFM_ERR_ATTR_SET)
		request->problem = "Leave out its modifiers: threads are counted in user mode.";
	else if (err == PFM_ERR_FEATCOMB || err == PFM_ERR_ATTR_VAL)
		request->problem = FORMAT(probe->arena, "libpfm4 says: %s.", pfm_strerror(err));
}

static void add_info(struct probe *probe, struct event_list *event_list, const char *name,
		     const char *description, bool per_socket)
{
	char *line = FORMAT(probe->arena, "%s", description ?: "");

	for (char *gap = line; (gap = strpbrk(gap, "\t\n"));)
		*gap = ' ';
	event_list_add(probe, event_list, (struct event_info){ name, line, per_socket });
}

static void list_event(struct probe *probe, struct event_list *event_list, int index,
		       bool per_socket)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	size_t before = event_list->count;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			add_info(probe, event_list,
				 FORMAT(probe->arena, "%s:%s", event.name, mask.name), mask.desc,
				 per_socket);
	}
	if (event_list->count == before)
		add_info(probe, event_list, event.name, event.desc, per_socket);
}

/* libpfm4 goes by the processor's model, and so knows events of PMUs that the kernel lacks. */
static bool kernel_has(struct probe *probe, const pfm_pmu_info_t *pmu, int index)
{
	struct event_list names = { 0 };
	struct plan_event event;

	list_event(probe, &names, index, false);
	if (names.count == 0 ||
	    encode(FORMAT(probe->arena, "%s::%s", pmu->name, names.items[0].name), &event) != 0)
		return false;
	return event.type == PERF_TYPE_SOFTWARE ||
	       (event.type != PERF_TYPE_TRACEPOINT && probe->kind_count > 0);
}

/*
 * Tests the first few events to see whether the kernel has the PMU. The generic PMU mixes hardware
 * and software events, so each of its events is tested.
 */
static void list_pmu(struct probe *probe, struct event_list *event_list, const pfm_pmu_info_t *pmu)
{
	bool is_mixed = pmu->type == PFM_PMU_TYPE_OS_GENERIC, present = false;

	for (int i = pmu->first_event, tries = 0; i >= 0 && !present && tries < 4; tries++) {
		present = kernel_has(probe, pmu, i);
		i = pfm_get_event_next(i);
	}
	for (int i = pmu->first_event; i >= 0; i = pfm_get_event_next(i))
		if (is_mixed ? kernel_has(probe, pmu, i) : present)
			list_event(probe, event_list, i, pmu->type == PFM_PMU_TYPE_UNCORE);
}

static void list(struct probe *probe, struct event_list *event_list)
{
	for (pfm_pmu_info_t pmu = { 0 }; next_pmu(&pmu);)
		list_pmu(probe, event_list, &pmu);
}

const struct event_resolver libpfm_resolver = { resolve, list };
