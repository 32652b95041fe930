/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/cores.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/probe/common/schedule.h"
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/diagnosis/diagnosis.h"
#include "preload/libexec/probe/events/core_sets.h"
#include "preload/libexec/probe/spares.h"
#include "preload/libexec/probe/trial.h"

static bool is_core_pmu(const struct pmu *pmu)
{
	static const char *const patterns[] = { "cpu", "cpu_*", "armv8_*", "armv9_*" };

	FOR_EACH(pattern, patterns, ARRAY_SIZE(patterns))
		if (pmu_matches(pmu, *pattern))
			return true;
	return false;
}

void cores_find_kinds(struct probe *probe)
{
	static const struct pmu unlisted = { "cpu", "/nonexistent" };

	FOR_EACH(pmu, probe->pmus.items, probe->pmus.count) {
		struct core_kind kind = { .pmu = pmu };

		if (!is_core_pmu(pmu) || pmu_read_type(pmu, &kind.type) < 0)
			continue;
		/* A hybrid's efficiency cores may be switched off, and leave their PMU behind. */
		if (pmu_read_cpus(pmu, "cpus", &kind.cpus) == 0 && cpulist_count(&kind.cpus) == 0)
			continue;
		if (probe->kind_count < CORE_KINDS_MAX)
			probe->kinds[probe->kind_count++] = kind;
	}
	/* A container may hide the list of PMUs and still let events be opened. */
	if (probe->pmus.count == 0)
		probe->kinds[probe->kind_count++] = (struct core_kind){ &unlisted, PERF_TYPE_RAW };
}

/*
 * Schedules a set's events on every kind of core, or none of them, since a part would be taken for
 * the whole count. Returns how many there are, or -errno and the event that failed. -EILSEQ means
 * that it cannot be encoded here.
 */
static int schedule_sets(struct probe *probe, enum section_kind wanted,
			 struct encode_failure *culprit)
{
	size_t mark = schedule_mark(probe);
	int err = 0;

	FOR_EACH(kind, probe->kinds, probe->kind_count) {
		const struct section *set = core_set_find(probe, kind, wanted);

		for (struct table_event *entry = set ? set->events : NULL; entry && err == 0;
		     entry = entry->next) {
			struct plan_event event;

			*culprit = (struct encode_failure){ kind->pmu, set, entry };
			err = core_event_encode(kind, entry, &event)
				      ?: schedule_add(probe, kind, &event);
		}
	}
	if (err < 0)
		schedule_undo(probe, mark);
	return err < 0 ? err : (int)(schedule_mark(probe) - mark);
}

static int schedule_generic(struct probe *probe, const char *name, enum event_role role,
			    uint64_t config)
{
	FOR_EACH(kind, probe->kinds, probe->kind_count) {
		struct plan_event event = schedule_generic_event(probe, kind, config);
		int err;

		event.name = name;
		event.role = role;
		event.weight = 1;
		err = schedule_add(probe, kind, &event);
		if (err < 0)
			return err;
	}
	return probe->kind_count ? 0 : -ENOENT;
}

static bool instructions_are_dead(const struct probe *probe)
{
	struct plan_event event =
		schedule_generic_event(probe, probe->kinds, PERF_COUNT_HW_INSTRUCTIONS);

	return trial_finds_dead(&event);
}

void cores_plan_cycles(struct probe *probe)
{
	struct plan_capability *capability = &probe->plan.capabilities[SUBJECT_CYCLES];
	size_t mark = schedule_mark(probe);
	const char *name = "cycles";
	int err = schedule_generic(probe, name, ROLE_CYCLES, PERF_COUNT_HW_CPU_CYCLES);

	if (err == 0) {
		name = "instructions";
		err = schedule_generic(probe, name, ROLE_INSTRUCTIONS, PERF_COUNT_HW_INSTRUCTIONS);
	}
	if (err == 0) {
		*capability =
			(struct plan_capability){ QUALITY_MEASURED, .source = "core counters" };
		probe->counts_nothing = instructions_are_dead(probe);
		if (probe->counts_nothing)
			*capability = diagnose_dead_counters(probe);
		return;
	}
	schedule_undo(probe, mark);
	if (err == -ENOENT && probe->pmus.count == 0)
		probe->kind_count = 0;
	*capability = diagnose_thread_event(probe, name, err);
}

/*
 * Distributions backport what AMD's FLOP event needs: a second counter beside its own. So ask the
 * kernel. Of six counters, it then gives a group no more than three such events.
 */
static bool kernel_pairs_counters(const struct probe *probe, const struct section *set)
{
	struct plan_event event;

	return core_event_encode(probe->kinds, set->events, &event) == 0 &&
	       schedule_count_copies(&event) <= 3;
}

static void add_flop_caveats(struct probe *probe, const struct section *set,
			     struct plan_capability *capability)
{
	if (!set || set->absent) {
		probe_weaken(probe, capability, BOUND_LOWER,
			     probe_join(probe, set ? set->absent : "A kind of core is unknown.",
					"Work done on them is left out."));
		capability->reason = set ? "no_event" : "unknown_processor";
		return;
	}
	if (set->estimate)
		probe_weaken(probe, capability, set->bound, set->estimate);
	if (set->kernel && system_is_older(probe, set->kernel) &&
	    !kernel_pairs_counters(probe, set))
		diagnose_old_kernel(probe, set->kernel, capability);
}

struct trials {
	size_t count;
	size_t dead;
	const char *dead_names;
};

/* A hypervisor can hide single events, so each is tried on work of its own kind. */
static struct trials try_flop_events(struct probe *probe)
{
	struct trials trials = { 0 };

	FOR_EACH(kind, probe->kinds, probe->kind_count) {
		const struct section *set = core_set_find(probe, kind, SECTION_FLOPS);

		if (!set || (probe->kind_count > 1 && !kernel_move_to(&kind->cpus)))
			continue;
		for (struct table_event *entry = set->events; entry; entry = entry->next) {
			struct plan_event event;

			if (entry->per_128_bits || core_event_encode(kind, entry, &event) < 0 ||
			    !trial_has_work_for(&event))
				continue;
			trials.count++;
			if (trial_finds_dead(&event))
				trials.dead_names = trials.dead++
							    ? FORMAT(probe->arena, "%s, %s",
								     trials.dead_names, entry->name)
							    : entry->name;
		}
	}
	return trials;
}

static struct plan_capability schedule_flops(struct probe *probe)
{
	struct plan_capability capability = { QUALITY_MEASURED, .source = "core counters" };
	const struct section *set = core_set_find(probe, probe->kinds, SECTION_FLOPS);
	size_t mark = schedule_mark(probe);
	struct encode_failure culprit = { 0 };
	int count = schedule_sets(probe, SECTION_FLOPS, &culprit);
	struct trials trials;

	if (count < 0 && culprit.entry)
		return count == -EILSEQ ? diagnose_encode_failure(probe, &culprit)
					: diagnose_thread_event(probe, culprit.entry->name, count);
	if (count == 0)
		return set ? diagnose_no_flop_event(probe, set->absent)
			   : diagnose_unknown_processor(probe, "count FLOPs");
	spares_prefer_sums(probe, mark);
	if (probe->counts_nothing)
		return diagnose_dead_counters(probe);
	trials = try_flop_events(probe);
	if (trials.dead && trials.dead == trials.count) {
		schedule_undo(probe, mark);
		probe->counts_sums = false;
		return diagnose_dead_flops(probe, culprit.set->events->name);
	}
	if (trials.dead)
		diagnose_some_dead_flops(probe, trials.dead_names, &capability);
	FOR_EACH(kind, probe->kinds, probe->kind_count)
		add_flop_caveats(probe, core_set_find(probe, kind, SECTION_FLOPS), &capability);
	return capability;
}

void cores_plan_flops(struct probe *probe)
{
	struct plan_capability *capabilities = probe->plan.capabilities;

	capabilities[SUBJECT_FLOPS] =
		probe->kind_count ? schedule_flops(probe) : capabilities[SUBJECT_CYCLES];
	diagnose_offer_simulator(probe, &capabilities[SUBJECT_FLOPS]);
}

static bool fills_are_dead(const struct probe *probe, const struct section *set)
{
	struct plan_event event;

	return probe->kind_count == 1 && !probe->counts_nothing && system_virtual_sign(probe) &&
	       core_event_encode(probe->kinds, set->events, &event) == 0 &&
	       trial_finds_dead(&event);
}

/*
 * Schedules the first set of fill events that really counts. A virtual machine may lack the
 * registers for off-core events.
 */
void cores_plan_fills(struct probe *probe)
{
	size_t mark = schedule_mark(probe), sets = probe->processor->sets[SECTION_FILLS].count;

	for (; probe->fills_given_up < sets; probe->fills_given_up++) {
		struct encode_failure last = { 0 };

		if (schedule_sets(probe, SECTION_FILLS, &last) > 0 && last.set &&
		    !fills_are_dead(probe, last.set))
			break;
		schedule_undo(probe, mark);
	}
	probe->first_fill = mark;
	probe->end_of_fills = schedule_mark(probe);
}

void cores_plan_estimate(struct probe *probe)
{
	struct plan_capability *capability = &probe->plan.capabilities[SUBJECT_BYTES];
	bool has_fills = probe->end_of_fills > probe->first_fill;
	bool has_writes = has_fills && spares_plan_writes(probe);
	const char *omissions =
		has_writes
			? "The estimate counts each thread's reads and the writes that are likely to follow, and leaves out DMA and the kernel's traffic."
			: "The estimate counts each thread's reads, and leaves out writes, DMA and the kernel's traffic.";

	if (has_fills && !probe->counts_nothing) {
		const struct section *set = core_set_find(probe, probe->kinds, SECTION_FILLS);

		probe_weaken(probe, capability, has_writes ? BOUND_NONE : BOUND_LOWER,
			     probe_join(probe, omissions, set ? set->estimate : NULL));
		capability->source = has_writes ? "core counters (reads and writes)"
						: "core counters (reads from DRAM)";
	}
	diagnose_offer_simulator(probe, capability);
}

void cores_plan_spare_fills(struct probe *probe)
{
	size_t groups = schedule_group_count(probe);

	cores_plan_fills(probe);
	if (groups > 1 || schedule_group_count(probe) <= 1)
		return;
	schedule_undo(probe, probe->first_fill);
	probe->end_of_fills = probe->first_fill;
}

void cores_judge_multiplexing(struct probe *probe)
{
	static const enum subject subjects[] = { SUBJECT_FLOPS, SUBJECT_CYCLES };
	size_t groups = schedule_group_count(probe);

	FOR_EACH(subject, subjects, ARRAY_SIZE(subjects)) {
		struct plan_capability *capability = &probe->plan.capabilities[*subject];

		if (groups <= 1 || capability->quality != QUALITY_MEASURED)
			continue;
		if (schedule_is_crowded(probe))
			diagnose_crowding(probe, groups, capability);
		capability->quality = QUALITY_SCALED;
	}
}
