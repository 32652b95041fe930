/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/accounting/explanation.h"

#include "post/ledger/waste.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

/* Advice is given only for waste beyond this share of what the job held. */
#define WORTH_A_WORD 0.25
/* A time limit is too long if less than this share of it is used. Advice leaves this much room. */
#define LITTLE_OF_THE_LIMIT 0.25
#define TIME_HEADROOM 1.5
#define SHORTEST_LIMIT_MINUTES 10
#define LABEL_COLUMN 2
#define VALUE_COLUMN 13

struct explanation {
	struct terminal *terminal;
	const struct settings *settings;
	struct job_row job;
	double widest_ranks; /* of its steps; NAN if it left no dumps */
	size_t advice_count;
	struct arena arena;
};

static bool ended_as(const struct explanation *text, const char *state)
{
	return text_equal(text->job.granted.slurm_state ?: "", state);
}

static void print_fact(struct explanation *text, const char *label, const char *value)
{
	terminal_move_to(text->terminal, LABEL_COLUMN);
	terminal_print(text->terminal, STYLE_FAINT, "%s", label);
	terminal_move_to(text->terminal, VALUE_COLUMN);
	terminal_wrap(text->terminal, STYLE_PLAIN, VALUE_COLUMN, "%s", value);
}

/* The options are for #SBATCH lines, and end with NULL. An empty one is left out. */
static void advise(struct explanation *text, const char *sentence, const char *const *options)
{
	text->advice_count++;
	terminal_end_line(text->terminal);
	terminal_print(text->terminal, STYLE_ACCENT, "* ");
	terminal_wrap(text->terminal, STYLE_PLAIN, LABEL_COLUMN, "%s", sentence);
	for (; *options; options++) {
		if (!**options)
			continue;
		terminal_print(text->terminal, STYLE_BOLD, "      #SBATCH %s", *options);
		terminal_end_line(text->terminal);
	}
}

#define ADVISE(text, sentence, ...) advise(text, sentence, (const char *[]){ __VA_ARGS__, NULL })

/* In the units of Slurm, which are powers of 1024, and rounded up. */
static const char *slurm_size(struct explanation *text, double bytes)
{
	double mebibytes = fmax(ceil(bytes / 0x1p20), 1);

	if (mebibytes >= 4096 || fmod(mebibytes, 1024) == 0)
		return FORMAT(&text->arena, "%.0fG", ceil(mebibytes / 1024));
	return FORMAT(&text->arena, "%.0fM", mebibytes);
}

static const char *time_option(struct explanation *text, double seconds)
{
	double minutes = fmax(ceil(seconds / 60), SHORTEST_LIMIT_MINUTES);

	return FORMAT(&text->arena, "--time=%02.0f:%02.0f:00", floor(minutes / 60),
		      fmod(minutes, 60));
}

static void print_heading(struct explanation *text)
{
	const struct job_row *job = &text->job;
	const struct granted *granted = &job->granted;
	const char *exit = "";

	if (granted->exit_signal > 0)
		exit = FORMAT(&text->arena, ", by signal %.0f", granted->exit_signal);
	else if (granted->exit_code > 0)
		exit = FORMAT(&text->arena, ", with exit code %.0f", granted->exit_code);
	terminal_wrap(text->terminal, STYLE_BOLD, LABEL_COLUMN, "Job %s of %s%s%s: %s%s",
		      job_row_display_id(job, &text->arena) ?: "?", job->user ?: "?",
		      job->program ? ", " : "", job->program ?: "",
		      granted->slurm_state ?: job->state ?: "?", exit);
}

static void print_allocation(struct explanation *text)
{
	const struct granted *granted = &text->job.granted;
	struct arena *arena = &text->arena;
	const char *held = FORMAT(arena, "%s", quantity_of(granted->allocated_cpus, "CPU").text);
	const char *time =
		FORMAT(arena, "%s", quantity(granted->allocated_seconds, UNIT_SECONDS).text);
	double used = waste_used_memory_bytes(&text->job);

	if (granted->allocated_gpus > 0)
		held = FORMAT(arena, "%s and %s", held,
			      quantity_of(granted->allocated_gpus, "GPU").text);
	if (granted->allocated_nodes > 0)
		held = FORMAT(arena, "%s on %s", held,
			      quantity_of(granted->allocated_nodes, "node").text);
	if (granted->time_limit_seconds > 0)
		time = FORMAT(arena, "%s, of a limit of %s", time,
			      quantity(granted->time_limit_seconds, UNIT_SECONDS).text);
	print_fact(text, "Held", held);
	print_fact(text, "Time", time);
	if (granted->allocated_memory_bytes > 0 && used > 0)
		print_fact(text, "Memory",
			   FORMAT(arena, "%s at most, of %s", slurm_size(text, used),
				  slurm_size(text, granted->allocated_memory_bytes)));
}

/* Of the allocation, or without Slurm's record of the recorded programs' core time. */
static double share_of_job(const struct job_row *job, double core_seconds)
{
	return core_seconds /
	       (job_row_is_joined(job) ? job->granted.allocated_core_seconds : job->core_seconds);
}

static void print_part(struct explanation *text, const char *label, double core_seconds)
{
	double share = share_of_job(&text->job, core_seconds);

	if (isfinite(share))
		print_fact(text, label,
			   FORMAT(&text->arena, "%s of its core time, or %s core hours",
				  quantity(share, UNIT_SHARE).text,
				  quantity(core_seconds / 3600, UNIT_RATIO).text));
}

/* With a little to spare, and for each of so many nodes. */
static const char *memory_option(struct explanation *text, double nodes)
{
	return FORMAT(&text->arena, "--mem=%s",
		      slurm_size(text, MEMORY_HEADROOM * waste_used_memory_bytes(&text->job) /
					       fmax(nodes, 1)));
}

/* Memory may come with the CPUs, and then fewer of them must not leave the job too little. */
static const char *memory_to_keep(struct explanation *text, double cpus, double nodes)
{
	const struct granted *granted = &text->job.granted;
	double left = granted->allocated_memory_bytes * cpus / granted->allocated_cpus;

	return MEMORY_HEADROOM * waste_used_memory_bytes(&text->job) > left
		       ? memory_option(text, nodes)
		       : "";
}

/* One launch, whose ranks and threads are known. */
static void advise_on_launch(struct explanation *text, double cores, double threads_per_core)
{
	const struct job_row *job = &text->job;
	double each = ceil(cores / job->ranks);
	struct arena *arena = &text->arena;

	/* Threads need all the CPUs of their cores, and Slurm gives a lone one its whole core. */
	ADVISE(text,
	       FORMAT(arena, "It kept %s busy, and held %s. Ask for what it uses:",
		      quantity_of(cores, "core").text,
		      quantity_of(job->granted.allocated_cpus, "CPU").text),
	       FORMAT(arena, "--ntasks=%.0f", job->ranks),
	       FORMAT(arena, "--cpus-per-task=%.0f", each > 1 ? each * threads_per_core : 1),
	       memory_to_keep(text, cores, job->nodes),
	       job->nodes < job->granted.allocated_nodes ? FORMAT(arena, "--nodes=%.0f", job->nodes)
							 : NULL);
}

static void advise_on_idle_cores(struct explanation *text)
{
	const struct job_row *job = &text->job;
	double cpus = job->granted.allocated_cpus,
	       idle = share_of_job(job, job->waste.idle_core_seconds);
	double threads_per_core = waste_threads_per_core(job, text->settings);
	double cores = fmax(round(job->core_seconds / job->elapsed_seconds), text->widest_ranks);
	double needed = fmax(fmax(ceil(waste_held_core_seconds(job) * threads_per_core /
					       job->granted.allocated_seconds -
				       1e-6),
				  cores),
			     1);
	bool is_one_launch =
		job->steps == 1 && job->ranks > 0 && needed <= cores * threads_per_core + 1;

	if (!(idle > WORTH_A_WORD))
		return;
	if (cores * threads_per_core > (1 - WORTH_A_WORD) * cpus)
		ADVISE(text,
		       "Its cores stood idle while no parallel program ran. Give serial work, such as copying or plotting, a job of its own:",
		       "--ntasks=1");
	else if (is_one_launch && !(job->granted.components > 1))
		advise_on_launch(text, cores, threads_per_core);
	else
		ADVISE(text,
		       FORMAT(&text->arena,
			      "On average it had work for at most %.0f of its %s. Ask for fewer, by --cpus-per-task if it has threads, or else:",
			      needed, quantity_of(cpus, "CPU").text),
		       FORMAT(&text->arena, "--ntasks=%.0f", needed),
		       memory_to_keep(text, needed, fmin(needed, job->granted.allocated_nodes)));
}

static void advise_on_waiting(struct explanation *text)
{
	const struct job_row *job = &text->job;
	double cores = round(job->core_seconds / job->elapsed_seconds);

	if (!(share_of_job(job, job->waste.waiting_core_seconds) > WORTH_A_WORD))
		return;
	ADVISE(text,
	       "Its ranks or threads waited for each other, which Slurm counts as use. Try whether half as many are nearly as fast:",
	       text->widest_ranks > 1
		       ? FORMAT(&text->arena, "--ntasks=%.0f", ceil(text->widest_ranks / 2))
		       : FORMAT(&text->arena, "--cpus-per-task=%.0f", ceil(cores / 2)));
}

static void advise_on_memory(struct explanation *text)
{
	const struct granted *granted = &text->job.granted;
	double unused = text->job.waste.unused_memory_byte_seconds / granted->allocated_seconds;
	double nodes = fmax(granted->allocated_nodes, 1);

	if (ended_as(text, "OUT_OF_MEMORY") && granted->allocated_memory_bytes > 0)
		ADVISE(text, "It ran out of memory. Ask for more on each node, such as:",
		       FORMAT(&text->arena, "--mem=%s",
			      slurm_size(text, 2 * granted->allocated_memory_bytes / nodes)));
	else if (unused > WORTH_A_WORD * granted->allocated_memory_bytes)
		ADVISE(text,
		       FORMAT(&text->arena,
			      "It held memory that it did not use, and that others could not have. This has a quarter to spare%s:",
			      nodes > 1 ? ", if all nodes need the same" : ""),
		       memory_option(text, nodes));
}

static void advise_on_time(struct explanation *text)
{
	const struct granted *granted = &text->job.granted;
	double limit = granted->time_limit_seconds;

	if (ended_as(text, "TIMEOUT") && limit > 0)
		ADVISE(text, "It ran into its time limit. Ask for longer, such as:",
		       time_option(text, TIME_HEADROOM * limit));
	else if (ended_as(text, "COMPLETED") && !text->job.waste.spared &&
		 fmax(granted->allocated_seconds, 60 * SHORTEST_LIMIT_MINUTES) <
			 LITTLE_OF_THE_LIMIT * limit)
		ADVISE(text, "With a shorter time limit it would start sooner:",
		       time_option(text, TIME_HEADROOM * granted->allocated_seconds));
}

static void tell_of_finding(struct explanation *text)
{
	const struct job_row *job = &text->job;

	if (!job->finding)
		return;
	ADVISE(text,
	       FORMAT(&text->arena,
		      "Its leading finding is %s%s%s%s. %s See 'dramtally report --job %s'.",
		      job->finding, job->finding_place ? " in " : "", job->finding_place ?: "",
		      job->finding_gain > 0
			      ? FORMAT(&text->arena,
				       ", and mending it could save %.0f%% of the time",
				       100 * job->finding_gain)
			      : "",
		      job->finding_advice ?: "", job->id),
	       NULL);
}

/* Why there is no advice, or less than there could be. NULL if nothing is to be said. */
static const char *closing_words(const struct explanation *text)
{
	const struct job_row *job = &text->job;
	const char *spared = job->waste.spared ?: "";

	if (text_equal(spared, "running"))
		return "It has not ended, so its use of cores and memory is not judged yet.";
	if (text_equal(spared, "gpu"))
		return "It had GPUs, so its use of cores and memory is not judged.";
	if (text_equal(spared, "short"))
		return "It was too short for its use of cores and memory to be judged.";
	if (!job_row_is_joined(job))
		return "Slurm's record of it is missing, so what it asked for is not known.";
	if (isnan(job->waste.idle_core_seconds))
		return "It left no dumps, and Slurm lacks its CPU time, so its use of cores is not known.";
	if (!job_row_is_seen(job))
		return "It left no dumps, so any time that it spent waiting counts as use.";
	return text->advice_count ? NULL : "It used what it asked for.";
}

static void read_job(struct explanation *text, struct ledger *ledger, int64_t key)
{
	AUTO_STATEMENT sqlite3_stmt *job =
		ledger_prepare(ledger, "SELECT * FROM jobs WHERE key = ?");
	AUTO_STATEMENT sqlite3_stmt *widest = ledger_prepare(
		ledger, "SELECT max(ranks) FROM steps WHERE job = %lld", (long long)key);

	text->job = job_row_fetch(ledger, job, key, COLUMNS_OF_JOBS, &text->arena);
	text->job.waste = waste_of(&text->job, text->settings);
	text->widest_ranks = ledger_step(ledger, widest) ? ledger_column_number(widest, 0) : NAN;
}

void explanation_print(struct terminal *terminal, struct ledger *ledger, int64_t key,
		       const struct settings *settings)
{
	struct explanation text = { terminal, settings };
	const char *closing;

	read_job(&text, ledger, key);
	print_heading(&text);
	if (job_row_is_joined(&text.job))
		print_allocation(&text);
	print_part(&text, "Idle", text.job.waste.idle_core_seconds);
	print_part(&text, "Waiting", text.job.waste.waiting_core_seconds);
	print_part(&text, "Mem-bound", text.job.waste.memory_bound_core_seconds ?: NAN);
	advise_on_idle_cores(&text);
	advise_on_waiting(&text);
	advise_on_memory(&text);
	advise_on_time(&text);
	tell_of_finding(&text);
	closing = closing_words(&text);
	if (closing) {
		terminal_end_line(terminal);
		terminal_wrap(terminal, STYLE_PLAIN, 0, "%s", closing);
	}
	arena_free(&text.arena);
}
