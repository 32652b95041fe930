/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/check_site.h"

#include <sys/utsname.h>

#include "post/commands/acct.h"
#include "post/output/json.h"
#include "preload/common/support/message.h"

#define NAME_COLUMN 9
#define TEXT_COLUMN 23

static const char *const result_names[] = { "ok", "warning", "fault" };

static void fill_item(struct row *row, const void *data)
{
	const struct site_item *item = data;

	row_text(row, "name", NULL, item->name);
	row_text(row, "result", NULL, result_names[item->result]);
	row_text(row, "text", NULL, item->text);
}

static void print_json(const struct site_check *check, const char *host)
{
	struct json_stream stream = { stdout };

	json_stream_value(&stream, "schema", json_integer(1));
	json_stream_value(&stream, "host", json_of_text(host));
	json_stream_value(&stream, "user", json_of_text(check->user));
	json_stream_table(&stream, "checks",
			  &TABLE_OF(check->items, check->count, fill_item, NULL));
	json_stream_end(&stream);
}

static void print_text(const struct site_check *check, const char *host)
{
	static const enum style styles[] = { STYLE_GOOD, STYLE_WARNING, STYLE_BAD };
	struct terminal terminal = terminal_open(stdout);

	terminal_wrap(&terminal, STYLE_BOLD, 0, "The site's set-up, as a job of %s meets it on %s",
		      check->user, host);
	terminal_end_line(&terminal);
	FOR_EACH(item, check->items, check->count) {
		terminal_print(&terminal, styles[item->result], "%s", result_names[item->result]);
		terminal_move_to(&terminal, NAME_COLUMN);
		terminal_print(&terminal, STYLE_PLAIN, "%s", item->name);
		terminal_move_to(&terminal, TEXT_COLUMN);
		terminal_wrap(&terminal, STYLE_PLAIN, TEXT_COLUMN, "%s", item->text);
	}
}

int check_site(const char *user, bool as_json, struct arena *arena)
{
	struct site_check check = { arena };
	struct utsname system;

	if (site_check_begin(&check, user))
		return EXIT_USAGE;
	site_check_file(&check);
	site_check_job(&check, site_check_spool(&check));
	acct_check_ledger(&check);
	site_check_slurm(&check);
	uname(&system);
	(as_json ? print_json : print_text)(&check, system.nodename);
	FOR_EACH(item, check.items, check.count)
		if (item->result == CHECK_FAULT)
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
