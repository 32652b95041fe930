/* SPDX-License-Identifier: BSD-3-Clause */
/* The findings, the flame graph, and the hot lines in their source. */
#include <fcntl.h>
#include <sys/stat.h>

#include "post/output/flames.h"
#include "post/output/markup.h"
#include "post/output/page/sections.h"
#include "post/output/phrases.h"
#include "preload/common/base/text.h"

/* A narrower box could not be pointed at. */
#define FLAME_SHARE_MIN 0.004
#define FLAME_DEPTH_MAX 40
#define EXCERPTS_MAX 4
#define EXCERPT_SHARE_MIN 0.03
#define LINES_AROUND 5
#define SOURCE_BYTES_MAX (16 << 20)

void page_findings(const struct page *page)
{
	const struct findings *findings = &page->report->findings;

	if (!findings->count)
		return;
	markup(page->out,
	       "<section id=\"findings\">\n<h2>What to fix</h2>\n<ol class=\"fixes\">\n");
	FOR_EACH(finding, findings->items, findings->count) {
		markup(page->out, "<li><strong>%s</strong>", phrase_finding(finding, page->arena));
		markup_prose(page->out, "<p>", finding->evidence, " ");
		markup_prose(page->out, "", finding->advice, "</p></li>\n");
	}
	markup(page->out, "</ol>\n</section>\n");
}

static const char *colour_of(enum activity_kind activity)
{
	if (activity == ACTIVITY_OWN_CODE)
		return "blue";
	return activity == ACTIVITY_MPI	       ? "orange"
	       : activity_is_waiting(activity) ? "grey"
					       : "green";
}

static void draw_callees(const struct page *page, const struct flame *caller, double whole,
			 int depth)
{
	if (!caller->callees.count || depth == FLAME_DEPTH_MAX)
		return;
	markup(page->out, "<div class=\"callees\">");
	MAP_FOR_EACH(const struct flame, flame, &caller->callees) {
		if (flame->seconds < FLAME_SHARE_MIN * whole)
			continue;
		markup(page->out,
		       "<div style=\"width:%.2f%%\"><b class=\"%s\" title=\"%s: %s, %s\"><span>%s</span></b>",
		       100 * flame->seconds / caller->seconds, colour_of(flame->activity),
		       flame->name, quantity(flame->seconds, UNIT_SECONDS).text,
		       quantity(flame->seconds / whole, UNIT_SHARE).text, flame->name);
		draw_callees(page, flame, whole, depth + 1);
		markup(page->out, "</div>");
	}
	markup(page->out, "</div>\n");
}

void page_flame_graph(const struct page *page)
{
	const struct flame *root =
		page->model->profile ? flames_of(page->model->profile, page->arena) : NULL;

	if (!root)
		return;
	markup(page->out, "<section id=\"flames\">\n<h2>Flame graph</h2>\n<div class=\"flames\">");
	draw_callees(page, root, root->seconds, 0);
	markup(page->out,
	       "</div>\n<p class=\"note\">Each function lies below its caller, as wide as its time in all threads. Blue is your code, green a library, orange MPI, and grey other waiting.</p>\n</section>\n");
}

/*
 * The path comes from the job's own files, and an administrator may be making the page for its
 * owner: then only that owner's files are read. One that has changed since would mislead.
 */
static FILE *open_source(const struct page *page, const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	uid_t owner = page->model->job.owner;
	struct stat file;

	if (fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
	    file.st_size <= SOURCE_BYTES_MAX && (file.st_uid == owner || geteuid() == owner) &&
	    file.st_mtime <= (time_t)page->model->job.begin_time + 1)
		return fdopen(fd, "r");
	cleanup_close(&fd);
	return NULL;
}

static double share_of_line(const struct model_profile *profile, const char *path,
			    unsigned int line)
{
	double share = 0;

	FOR_EACH(site, profile->lines.items, profile->lines.count)
		if (site->place.line == line && text_equal(site->place.path, path))
			share += profile_share(profile, &site->spent);
	return share;
}

static void print_source_line(const struct page *page, const char *path, unsigned int number,
			      char *text)
{
	double share = share_of_line(page->model->profile, path, number);
	size_t indent = 0;

	for (; *text == ' ' || *text == '\t'; text++)
		indent += *text == '\t' ? 4 : 1;
	text[strcspn(text, "\r\n")] = '\0';
	text_make_printable(text);
	markup(page->out,
	       "<tr class=\"%s\"><td class=\"n\">%s</td><td class=\"n\">%zu</td><td><code style=\"margin-left:%zuch\">%s</code></td></tr>\n",
	       share >= EXCERPT_SHARE_MIN ? "hot" : "",
	       share > 0 ? quantity(share, UNIT_SHARE).text : "", (size_t)number, indent, text);
}

static void print_excerpt(const struct page *page, const struct place *place, FILE *source)
{
	AUTO_FREE char *text = NULL;
	size_t room = 0;

	markup(page->out, "<h3>%s</h3>\n<div class=\"scroll\"><table class=\"source\">\n",
	       place_label(place, page->arena));
	for (unsigned int number = 1;
	     number <= place->line + LINES_AROUND && getline(&text, &room, source) > 0; number++)
		if (number + LINES_AROUND >= place->line)
			print_source_line(page, place->path, number, text);
	markup(page->out, "</table></div>\n");
}

static bool is_near_any(const struct place *place, const struct place *const *shown, size_t count)
{
	FOR_EACH(other, shown, count)
		if (text_equal((*other)->path, place->path) &&
		    (*other)->line <= place->line + LINES_AROUND &&
		    place->line <= (*other)->line + LINES_AROUND)
			return true;
	return false;
}

void page_hot_lines(const struct page *page)
{
	const struct model_profile *profile = page->model->profile;
	const struct place *shown[EXCERPTS_MAX];
	size_t count = 0;

	if (!profile)
		return;
	FOR_EACH(site, profile->lines.items, profile->lines.count) {
		FILE *source;

		if (count == EXCERPTS_MAX ||
		    profile_share(profile, &site->spent) < EXCERPT_SHARE_MIN)
			break;
		if (!site->place.line || is_near_any(&site->place, shown, count) ||
		    !(source = open_source(page, site->place.path)))
			continue;
		if (count == 0)
			markup(page->out, "<section id=\"source\">\n<h2>Hot lines</h2>\n");
		print_excerpt(page, &site->place, source);
		fclose(source);
		shown[count++] = &site->place;
	}
	if (count > 0)
		markup(page->out, "</section>\n");
}
