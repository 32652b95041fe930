/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/calibrate_print.h"

#include "post/output/json.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

/* A roof is unsteady if a rate falls below this share of the best. */
#define STEADY_SHARE 0.8
#define UNSTEADY_ADVICE \
	"Something unseen, such as another virtual machine, may share the memory. Calibrate again at a quieter time, or give 'report --roof-bandwidth' a figure that you trust."

static void fill_point(struct row *row, const void *item)
{
	static const char *const headings[PEAK_COUNT] = {
		[PEAK_DOUBLE_VECTOR] = "Double vector",
		[PEAK_DOUBLE_SCALAR] = "Double scalar",
		[PEAK_SINGLE_VECTOR] = "Single vector",
		[PEAK_SINGLE_SCALAR] = "Single scalar",
	};
	const struct calibration_point *point = item;

	row_number(row, NULL, "Cores", UNIT_COUNT, point->cores);
	row_number(row, NULL, "Memory", UNIT_RATIO, calibration_bandwidth(point) / 1e9);
	row_number(row, NULL, "Reads", UNIT_RATIO, point->streams[STREAM_LOAD] / 1e9);
	for (int i = 0; i < PEAK_COUNT; i++)
		row_number(row, NULL, headings[i], UNIT_RATIO, point->peaks[i] / 1e9);
}

static void fill_check(struct row *row, const void *item)
{
	const struct audit_row *check = item;
	enum unit unit = check->subject == AUDIT_FLOPS ? UNIT_FLOPS : UNIT_BYTES;

	row_text(row, "name", NULL, check->name);
	row_text(row, NULL, "Known work", check->label);
	row_number(row, "counted", "Counted", unit, check->counted);
	row_number(row, "expected", "Expected", unit, check->expected);
	row_number(row, "ratio", "Counted / expected", UNIT_RATIO,
		   check->counted / check->expected);
	row_text(row, "result", "Result", audit_result_name(check->result));
	row_number(row, "socket", NULL, UNIT_COUNT,
		   check->socket < 0 ? NAN : (double)check->socket);
	row_text(row, "channel", NULL, check->channel);
	row_text(row, "events", NULL, check->events);
}

static struct table table_of_checks(const struct audit *audit)
{
	return TABLE_OF(audit->rows, audit->row_count, fill_check, NULL);
}

/* A node has dozens of channels, so people see only those that did not pass. */
static struct audit without_good_channels(const struct audit *all, struct arena *arena)
{
	struct audit audit = {};

	FOR_EACH(row, all->rows, all->row_count)
		if (!row->channel || row->result != AUDIT_PASSED)
			*APPEND(arena, audit.rows, audit.row_count) = *row;
	return audit;
}

static void print_roofs(struct terminal *terminal, const struct calibration *calibration)
{
	terminal_wrap(terminal, STYLE_BOLD, 0, "Roofs of %s: %s, %s of %s", calibration->host,
		      calibration->kind.processor,
		      quantity_of(calibration->kind.sockets, "socket").text,
		      quantity_of(calibration->kind.cores, "core").text);
	terminal_wrap(terminal, STYLE_FAINT, 0,
		      "In GB/s (write-allocate included) and GFLOP/s; %s kernels on %s",
		      calibration->kernels,
		      quantity((double)calibration->memory_bytes, UNIT_BYTES).text);
	terminal_end_line(terminal);
	table_print_text(terminal, &TABLE_OF(calibration->points, calibration->point_count,
					     fill_point, NULL));
	terminal_end_line(terminal);
}

static void print_cache_roofs(struct terminal *terminal, const struct calibration *calibration)
{
	const struct calibration_point *all = &calibration->points[calibration->point_count - 1];

	if (all->caches[CACHE_L1] <= 0)
		return;
	terminal_wrap(terminal, STYLE_PLAIN, 0, "Caches of %s: L1 %s, L2 %s, L3 %s.",
		      quantity_of(all->cores, "core").text,
		      quantity(all->caches[CACHE_L1], UNIT_BYTES_PER_SECOND).text,
		      quantity(all->caches[CACHE_L2], UNIT_BYTES_PER_SECOND).text,
		      quantity(all->caches[CACHE_L3], UNIT_BYTES_PER_SECOND).text);
	terminal_end_line(terminal);
}

static void print_cache(struct terminal *terminal, const struct measured_cache *cache)
{
	if (cache->measured_bytes >= cache->reported_bytes)
		return;
	terminal_wrap(
		terminal, STYLE_PLAIN, 0,
		"A core gets %s of the %s of last-level cache that the node reports. 'simulate' and 'run --estimate' will model that much.",
		quantity((double)cache->measured_bytes, UNIT_BYTES).text,
		quantity((double)cache->reported_bytes, UNIT_BYTES).text);
	terminal_end_line(terminal);
}

static double top_bandwidth(const struct calibration *calibration)
{
	return calibration_bandwidth(&calibration->points[calibration->point_count - 1]);
}

static bool measure_the_same(const struct calibration *a, const struct calibration *b)
{
	return node_kind_equal(&a->kind, &b->kind) && a->busy == b->busy &&
	       calibration_cores(a) == calibration_cores(b) && text_equal(a->kernels, b->kernels);
}

const char *calibration_doubt(const struct calibration_run *run, struct arena *arena)
{
	const struct calibration *now = &run->calibration, *before = run->replaced;

	/* A busy node gets a warning of its own, which explains any variation. */
	if (now->busy)
		return NULL;
	if (before && measure_the_same(now, before) &&
	    MIN(top_bandwidth(now), top_bandwidth(before)) <
		    STEADY_SHARE * MAX(top_bandwidth(now), top_bandwidth(before)))
		return FORMAT(
			arena,
			"The memory roof is unsteady: it is %s now, and was %s on %s on %.10s. " UNSTEADY_ADVICE,
			quantity(top_bandwidth(now), UNIT_BYTES_PER_SECOND).text,
			quantity(top_bandwidth(before), UNIT_BYTES_PER_SECOND).text, before->host,
			before->date);
	if (run->conditions.steadiness < STEADY_SHARE)
		return FORMAT(
			arena,
			"The memory roof is unsteady: half of the time, the bandwidth was at most %.0f%% of its best. " UNSTEADY_ADVICE,
			100 * run->conditions.steadiness);
	return NULL;
}

static void print_conditions(struct terminal *terminal, const struct calibration_run *run)
{
	const struct calibration *calibration = &run->calibration;
	uint32_t cores = calibration_cores(calibration);
	AUTO_ARENA struct arena arena = {};
	const char *doubt = calibration_doubt(run, &arena);

	if (doubt)
		terminal_wrap(terminal, STYLE_WARNING, 0, "%s", doubt);
	if (calibration->busy)
		terminal_wrap(
			terminal, STYLE_WARNING, 0,
			"The node was busy: others kept %.1f of the socket's CPUs at work, or interrupted ours. These rates are estimates and not the socket's roof, and reports will say so. Calibrate again when it is idle.",
			run->conditions.others_cpus);
	if (cores < calibration->kind.cores)
		terminal_wrap(
			terminal, STYLE_WARNING, 0,
			"This run was confined to %u of the socket's %u cores, so it gives roofs only for jobs with no more on a socket. For the whole socket's, try 'srun -N1 --exclusive --cpu-bind=none dramtally calibrate'.",
			cores, calibration->kind.cores);
	if (doubt || !calibration_is_whole(calibration))
		terminal_end_line(terminal);
}

static void print_events(FILE *out, const struct plan_event *events, size_t count)
{
	FOR_EACH(event, events, count)
		if (event->role == ROLE_FLOPS || event->role == ROLE_FLOP_PART ||
		    event_counts_bytes(event))
			fprintf(out, "  %s%s%s type=%u config=%#llx config1=%#llx weight=%g\n",
				event->channel, event->channel[0] ? " " : "", event->name,
				event->type, (unsigned long long)event->config,
				(unsigned long long)event->config1, event->weight);
}

/* The lines are not wrapped, since the user is to paste them. */
static void print_bug_report(FILE *out, const struct calibration_run *run,
			     const struct audit *audit)
{
	const struct plan *plan = run->plan;

	fprintf(out, "\n----- dramtally calibrate: counts differ from known work -----\n");
	fprintf(out, "release: %s\nprocessor: %s\ntable entry: %s\nkernel: %s\n",
		run->calibration.release, plan->processor,
		plan->table_entry[0] ? plan->table_entry : "none", plan->kernel);
	fprintf(out, "sockets: %u of %u cores\nkernels: %s\nothers' CPUs: %.2f\n",
		run->calibration.kind.sockets, run->calibration.kind.cores,
		run->calibration.kernels, run->conditions.others_cpus);
	FOR_EACH(row, audit->rows, audit->row_count) {
		fprintf(out, "%s: counted %.0f, expected %.0f, %s (", row->name, row->counted,
			row->expected, audit_result_name(row->result));
		if (row->socket >= 0)
			fprintf(out, "socket %d%s%s: ", row->socket, row->channel ? ", " : "",
				row->channel ?: "");
		fprintf(out, "%s)\n", row->events);
	}
	fprintf(out, "events of a thread:\n");
	print_events(out, plan->thread_events, plan->thread_event_count);
	fprintf(out, "events of the first of %zu memory domains:\n", plan->domain_count);
	if (plan->domain_count)
		print_events(out, plan->domains[0].events, plan->domains[0].event_count);
	fprintf(out, "-----\n\n");
}

static void print_caveats(struct terminal *terminal, const struct calibration_run *run)
{
	static const char *const subjects[] = {
		[SUBJECT_BYTES] = "Bytes", [SUBJECT_FLOPS] = "FLOPs"
	};
	bool unclear = false;

	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++) {
		const struct plan_capability *capability = &run->plan->capabilities[i];

		if (capability->quality == QUALITY_UNAVAILABLE && run->audit.row_count)
			terminal_wrap(terminal, STYLE_PLAIN, 0, "%s were not tested: %s",
				      subjects[i], capability->cause);
		else if (capability->quality == QUALITY_ESTIMATED)
			terminal_wrap(terminal, STYLE_PLAIN, 0, "%s are estimated here: %s",
				      subjects[i], capability->cause);
	}
	FOR_EACH(sentence, run->audit.untested, run->audit.untested_count)
		terminal_wrap(terminal, STYLE_PLAIN, 0, "%s", *sentence);
	FOR_EACH(row, run->audit.rows, run->audit.row_count)
		unclear |= row->result == AUDIT_UNCLEAR;
	if (unclear)
		terminal_wrap(
			terminal, STYLE_WARNING, 0,
			"Unclear: others were using the memory or the counters. Try again on an idle node.");
}

static void print_audit(struct terminal *terminal, const struct calibration_run *run)
{
	AUTO_ARENA struct arena arena = {};
	struct audit shown = without_good_channels(&run->audit, &arena);
	struct table checks = table_of_checks(&shown);

	if (!checks.count && run->audit_fault)
		return;
	if (!checks.count) {
		terminal_wrap(terminal, STYLE_PLAIN, 0,
			      "There are no counters to test here; 'dramtally check' says why.");
		return;
	}
	table_print_text(terminal, &checks);
	terminal_end_line(terminal);
	if (shown.row_count < run->audit.row_count)
		terminal_wrap(terminal, STYLE_PLAIN, 0, "%zu counts of single channels passed too.",
			      run->audit.row_count - shown.row_count);
	print_caveats(terminal, run);
	if (!run->audit.failed)
		return;
	terminal_wrap(
		terminal, STYLE_BAD, 0,
		"The counters FAILED the test, so do not trust those counts on this kind of node. The roofs do not depend on them. Please paste this into a bug report, and attach what 'dramtally check --bundle' writes:");
	print_bug_report(terminal->file, run, &shown);
}

void calibration_print_text(FILE *out, const struct calibration_run *run)
{
	struct terminal terminal = terminal_open(out);

	print_roofs(&terminal, &run->calibration);
	print_cache_roofs(&terminal, &run->calibration);
	print_cache(&terminal, &run->calibration.cache);
	print_conditions(&terminal, run);
	print_audit(&terminal, run);
	if (run->path) {
		terminal_print(&terminal, STYLE_PLAIN, "Stored in %s", run->path);
		terminal_end_line(&terminal);
	}
}

void calibration_print_json(FILE *out, const struct calibration_run *run)
{
	json_t *json = calibration_to_json(&run->calibration), *list = json_array();
	struct table checks = table_of_checks(&run->audit);

	for (size_t i = 0; i < checks.count; i++)
		json_array_append_new(list, json_of_row(&checks, i));
	json_object_set_new(json, "path", json_of_text(run->path));
	json_object_set_new(json, "checks", list);
	json_print(out, json);
}
