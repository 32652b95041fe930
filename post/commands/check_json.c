/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/check_print.h"
#include "post/model/metric.h"
#include "post/output/json.h"
#include "post/output/phrases.h"
#include "preload/common/support/alloc.h"

static json_t *json_of_optional(const char *text)
{
	return json_of_text(text_or_missing(text));
}

static json_t *json_of_code(const struct checkup *checkup, uint64_t code)
{
	return json_string(FORMAT(checkup->arena, "0x%jx", (uintmax_t)code));
}

static void add_metric(json_t *metrics, enum metric metric, const struct figure *figure,
		       const struct plan_capability *capability)
{
	json_t *object = json_of_figure(figure);

	json_object_set_new(object, "value", json_null());
	json_object_set_new(object, "evidence", json_of_optional(capability->evidence));
	json_object_set_new(object, "needs_administrator",
			    json_boolean(capability->needs_administrator));
	json_object_set_new(metrics, metric_table[metric].name, object);
}

static bool threads_count_writes(const struct plan *plan)
{
	FOR_EACH(event, plan->thread_events, plan->thread_event_count)
		if (event->role == ROLE_WRITE_BYTES)
			return true;
	return false;
}

static void add_direction(json_t *metrics, const struct checkup *checkup, enum metric metric)
{
	struct figure figure = checkup_figure(checkup, SUBJECT_BYTES);

	if (checkup_sockets_count(checkup, ROLE_BYTES))
		figure = figure_missing("no_event",
					"This processor does not tell reads from writes.",
					"A simulated run does: `dramtally simulate ./app`");
	else if (metric == METRIC_DRAM_WRITE_BYTES && !threads_count_writes(&checkup->plan) &&
		 !checkup_sockets_count(checkup, ROLE_WRITE_BYTES))
		figure = figure_missing(figure.reason, figure.cause, figure.fix);
	add_metric(metrics, metric, &figure, &checkup->plan.capabilities[SUBJECT_BYTES]);
}

static void add_intensity(json_t *metrics, const struct checkup *checkup)
{
	struct figure flops = checkup_figure(checkup, SUBJECT_FLOPS);
	struct figure bytes = checkup_figure(checkup, SUBJECT_BYTES), ratio;

	flops.value = bytes.value = 1;
	ratio = figure_ratio(&flops, &bytes);
	add_metric(metrics, METRIC_ARITHMETIC_INTENSITY, &ratio,
		   &checkup->plan.capabilities[ratio.cause == flops.cause ? SUBJECT_FLOPS
									  : SUBJECT_BYTES]);
}

static json_t *json_of_metrics(const struct checkup *checkup)
{
	static const struct {
		enum metric metric;
		enum subject subject;
	} direct[] = {
		{ METRIC_DRAM_BYTES, SUBJECT_BYTES },
		{ METRIC_DRAM_BYTES_PER_SECOND, SUBJECT_BYTES },
		{ METRIC_FLOPS, SUBJECT_FLOPS },
		{ METRIC_FLOPS_PER_SECOND, SUBJECT_FLOPS },
		{ METRIC_CYCLES, SUBJECT_CYCLES },
		{ METRIC_INSTRUCTIONS, SUBJECT_CYCLES },
		{ METRIC_INSTRUCTIONS_PER_CYCLE, SUBJECT_CYCLES },
		{ METRIC_ENERGY_JOULES, SUBJECT_ENERGY },
	};
	static const enum metric timed[] = { METRIC_CPU_SECONDS, METRIC_LOAD_BALANCE,
					     METRIC_COMMUNICATION_EFFICIENCY,
					     METRIC_PARALLEL_EFFICIENCY };
	const struct figure clocks = figure_measured(0, "clocks");
	const struct figure hbm = checkup_figure_of(&checkup->plan.hbm_capability, 1);
	json_t *metrics = json_object();

	FOR_EACH(row, direct, ARRAY_SIZE(direct)) {
		struct figure figure = checkup_figure(checkup, row->subject);

		add_metric(metrics, row->metric, &figure,
			   &checkup->plan.capabilities[row->subject]);
	}
	add_direction(metrics, checkup, METRIC_DRAM_READ_BYTES);
	add_direction(metrics, checkup, METRIC_DRAM_WRITE_BYTES);
	if (figure_known(&hbm))
		add_metric(metrics, METRIC_HBM_BYTES, &hbm, &checkup->plan.hbm_capability);
	add_intensity(metrics, checkup);
	FOR_EACH(metric, timed, ARRAY_SIZE(timed))
		add_metric(metrics, *metric, &clocks, &(struct plan_capability){ .evidence = "" });
	return metrics;
}

static json_t *json_of_event(const struct checkup *checkup, const struct plan_event *event)
{
	return json_pack("{s:o, s:s, s:o, s:I, s:o, s:o}", "name", json_of_text(event->name),
			 "role", role_name(event->role), "weight", json_of_number(event->weight),
			 "type", (json_int_t)event->type, "config",
			 json_of_code(checkup, event->config), "config1",
			 json_of_code(checkup, event->config1));
}

static json_t *json_of_thread_events(const struct checkup *checkup)
{
	const struct plan *plan = &checkup->plan;
	json_t *list = json_array();

	FOR_EACH(event, plan->thread_events, plan->thread_event_count) {
		json_t *object = json_of_event(checkup, event);

		json_object_set_new(object, "group", json_integer(event->group));
		json_object_set_new(object, "set", json_integer(plan->groups[event->group].set));
		json_object_set_new(object, "duty",
				    json_string(duty_name(plan->groups[event->group].duty)));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *json_of_socket_events(const struct checkup *checkup)
{
	json_t *list = json_array();

	FOR_EACH(domain, checkup->plan.domains, checkup->plan.domain_count)
		FOR_EACH(event, domain->events, domain->event_count) {
			json_t *object = json_of_event(checkup, event);

			json_object_set_new(object, "socket", json_integer(domain->socket));
			json_object_set_new(object, "cpu", json_integer(domain->cpu));
			json_object_set_new(object, "channel", json_of_text(event->channel));
			json_object_set_new(
				object, "memory",
				json_string(event->memory == MEMORY_HBM ? "hbm" : "ddr"));
			json_array_append_new(list, object);
		}
	return list;
}

void checkup_print_json(FILE *out, const struct checkup *checkup, bool on_one_line)
{
	const struct plan *plan = &checkup->plan;
	json_t *sockets = json_array(), *warnings = json_array(), *all = json_object();

	FOR_EACH(socket, plan->sockets, plan->socket_count)
		json_array_append_new(sockets,
				      json_pack("{s:I, s:s, s:I, s:I}", "socket",
						(json_int_t)socket->id, "cpus", socket->cpus,
						"cores", (json_int_t)socket->cores, "cache_bytes",
						(json_int_t)socket->cache_bytes * socket->caches));
	FOR_EACH(note, plan->notes, plan->note_count)
		json_array_append_new(warnings, json_pack("{s:s, s:s}", "code", note->code,
							  "message", note->message));
	json_object_set_new(all, "schema", json_integer(1));
	json_object_set_new(all, "host", json_of_text(checkup->host));
	json_object_set_new(all, "processor", json_of_text(plan->processor));
	json_object_set_new(all, "table_entry", json_of_optional(plan->table_entry));
	json_object_set_new(all, "table_file", json_of_optional(plan->table_file));
	json_object_set_new(all, "kernel", json_of_text(plan->kernel));
	json_object_set_new(all, "metrics", json_of_metrics(checkup));
	json_object_set_new(all, "warnings", warnings);
	json_object_set_new(all, "sockets", sockets);
	json_object_set_new(all, "thread_events", json_of_thread_events(checkup));
	json_object_set_new(all, "socket_events", json_of_socket_events(checkup));
	if (!on_one_line) {
		json_print(out, all);
		return;
	}
	json_dumpf(all, out, JSON_COMPACT | JSON_ENSURE_ASCII);
	fputc('\n', out);
	json_decref(all);
}
