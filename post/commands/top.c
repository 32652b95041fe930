/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/acct.h"
#include "post/dumps/spool_search.h"
#include "post/live/running_output.h"
#include "post/output/destination.h"
#include "post/output/json.h"
#include "post/slurm/host_list.h"
#include "post/util/typed_list.h"
#include "preload/common/support/message.h"

enum format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_PROMETHEUS,
};

static const char *const formats[] = { "text", "csv", "json", "prometheus", NULL };
static const char *const endings[] = { ".txt", ".csv", ".json", ".prom" };
static const char *const levels[] = { "socket", "node", "job", NULL };

static struct {
	int format, level;
	const char *output, *users, *nodes;
	uint64_t limit;
} given = { .format = -1 };

static enum format chosen_format(void)
{
	FOR_EACH(ending, endings, given.format < 0 && given.output ? ARRAY_SIZE(endings) : 0)
		if (strcasecmp(strrchr(given.output, '.') ?: "", *ending) == 0)
			return (enum format)(ending - endings);
	return MAX(given.format, FORMAT_TEXT);
}

/* The names in a list of users or of nodes, by their hashes. Returns 0 or EXIT_USAGE. */
static int parse_names(struct map *names, const char *flag, const char *text, struct arena *arena)
{
	struct typed_list list = {};

	if (text)
		typed_list_add(&list, text, " ", arena);
	FOR_EACH(item, list.items, list.count) {
		const char **each;
		size_t count = host_list_expand(*item, &each, arena);

		if (!count)
			return message_usage(
				"%s '%s' is no list of names; write it as in a,b or n[01-16]", flag,
				text);
		FOR_EACH(name, each, count)
			MAP_GET(names,
				hash_text(HASH_START, text == given.nodes
							      ? host_short_name(*name, arena)
							      : *name),
				bool, arena);
	}
	return 0;
}

static bool admits(const struct map *names, const char *name)
{
	return !names->count || map_find(names, hash_text(HASH_START, name));
}

static void narrow(struct running_rows *rows, const struct map *users, const struct map *nodes)
{
	size_t kept = 0;

	FOR_EACH(row, rows->items, rows->count)
		if (admits(users, row->user) && admits(nodes, row->host ?: ""))
			rows->items[kept++] = *row;
	rows->count = given.limit ? MIN(kept, given.limit) : kept;
}

static void print(FILE *out, const struct running *running, struct arena *arena)
{
	const enum running_level level = given.level;
	struct table table = running_table(running, &level);
	struct terminal terminal = terminal_open(out);
	struct json_stream stream = { out };

	if (chosen_format() == FORMAT_PROMETHEUS) {
		running_print_prometheus(out, running, arena);
	} else if (chosen_format() == FORMAT_CSV) {
		table_print_csv(out, &table);
	} else if (chosen_format() == FORMAT_JSON) {
		json_stream_value(&stream, "schema", json_integer(1));
		json_stream_table(&stream, FORMAT(arena, "%ss", levels[level]), &table);
		json_stream_end(&stream);
	} else if (table.count) {
		table_print_text(&terminal, &table);
	} else {
		message_note("no recorded job is running%s",
			     given.users || given.nodes ? " that matches" : "");
	}
}

static int check_options(void)
{
	if (given.nodes && given.level == RUNNING_JOB)
		return message_usage(
			"--nodelist chooses among nodes; use it with --by node or --by socket");
	if (chosen_format() == FORMAT_PROMETHEUS && (given.users || given.nodes || given.limit))
		return message_usage(
			"Prometheus gets all running jobs; choose among them by its labels");
	return given.format < 0
		       ? destination_check_ending(given.output, ".json, .csv, .prom or .txt")
		       : 0;
}

static int run_top(struct arena *arena, size_t count, char **operands)
{
	struct map settled = {}, users = {}, nodes = {};
	struct running_request request = { .settled_shelves = &settled };
	struct replacement destination;
	struct settings settings;
	struct running running;
	int err;

	if (check_options() || parse_names(&users, "--user", given.users, arena) ||
	    parse_names(&nodes, "--nodelist", given.nodes, arena))
		return EXIT_USAGE;
	settings_load(&settings, arena);
	if (settings.warning)
		message_note("%s", settings.warning);
	request.root = count ? operands[0] : settings.dir;
	request.ask_slurm = settings.slurm;
	request.only_own =
		!count && spool_is_in_use(&settings) && !spool_is_open_to_caller(&settings);
	acct_find_settled_shelves(&settled, &settings, arena);
	err = running_find(&running, &request, arena);
	if (err < 0)
		return message_failure(
			"cannot read %s: %s; name the spool, or a directory that 'dramtally run' writes to",
			request.root, strerror(-err));
	narrow(&running.at[given.level], &users, &nodes);
	if (destination_open(&destination, given.output, arena))
		return EXIT_FAILURE;
	print(destination.file, &running, arena);
	if (request.only_own && chosen_format() == FORMAT_TEXT)
		message_note("only root and the spool's group see other users' jobs");
	return destination_close(&destination);
}

static const struct command_option options[] = {
	{ "by", 'b', "LEVEL", "a row for each job on each socket, on each node, or in all",
	  OPTION_CHOICE(&given.level, levels) },
	{ "user", 'u', "LIST", "only these users' jobs", OPTION_TEXT(&given.users) },
	{ "nodelist", 'w', "LIST", "only these nodes, as in n[01-16]", OPTION_TEXT(&given.nodes) },
	{ "limit", 0, "N", "only the first N rows", OPTION_COUNT(&given.limit) },
	{ "format", 'f', "FORMAT", "what to write", OPTION_CHOICE(&given.format, formats) },
	{ "output", 'o', "FILE", "write to FILE, whose extension can stand for --format",
	  OPTION_PATH(&given.output) },
	{},
};

static const struct command_example examples[] = {
	{ "dramtally top --limit 20", "Show the busiest sockets, and who is on them." },
	{ "watch -n 10 dramtally top --by job", "Follow the running jobs." },
	{},
};

DEFINE_COMMAND(top) = {
	.name = "top",
	.summary = "show the running jobs, by node and socket",
	.description =
		"Shows what each running job moves and computes now, from the dumps in the site's spool or in DIR. The sockets that are nearest to their memory roof come first. The rates are those of a job's last whole interval, which grows with its age from a second to about a minute.\n"
		"A job that is killed or suspended goes once it has missed a write, or at once if it ran on this machine or the site's file has 'slurm = yes'. Root and the spool's group see everybody's jobs, and others their own.",
	.examples = examples,
	.options = options,
	.operands = "[DIR]",
	.most_operands = 1,
	.run = run_top,
};
