/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/markup.h"

#include <stdarg.h>

#include "post/output/assets.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

static void print_escaped(FILE *out, const char *raw)
{
	AUTO_FREE char *text = must_have(strdup(raw));

	text_make_printable(text);
	for (const char *byte = text; *byte; byte++) {
		if (strchr("&<>\"'", *byte))
			fprintf(out, "&#%d;", *byte);
		else
			fputc(*byte, out);
	}
}

static void print_conversion(FILE *out, const char *conversion, va_list *arguments)
{
	switch (conversion[strlen(conversion) - 1]) {
	case '%':
		fputc('%', out);
		break;
	case 's':
		print_escaped(out, va_arg(*arguments, const char *));
		break;
	case 'd': /* NOLINT(bugprone-branch-clone): the types differ */
		fprintf(out, conversion, va_arg(*arguments, int));
		break;
	case 'u':
		fprintf(out, conversion, va_arg(*arguments, size_t));
		break;
	default:
		fprintf(out, conversion, va_arg(*arguments, double));
	}
}

void markup(FILE *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	for (const char *mark; (mark = strchr(format, '%'));) {
		int length = 2 + (int)strcspn(mark + 1, "%sduefg");
		char conversion[16];

		fwrite(format, 1, (size_t)(mark - format), out);
		snprintf(conversion, sizeof(conversion), "%.*s", length, mark);
		print_conversion(out, conversion, &arguments);
		format = mark + length;
	}
	fputs(format, out);
	va_end(arguments);
}

/* The mark that opens the next command, or NULL. An apostrophe alone opens none. */
static char *next_command(char *text)
{
	for (char *mark = text; (mark = strpbrk(mark, "`'\"")); mark++) {
		if ((*mark == '`' || text_starts_with(mark + 1, PACKAGE_NAME " ")) &&
		    strchr(mark + 1, *mark))
			return mark;
	}
	return NULL;
}

void markup_prose(FILE *out, const char *before, const char *text, const char *after)
{
	AUTO_FREE char *copy = must_have(strdup(text));
	char *rest = copy;

	fputs(before, out);
	for (char *opening; (opening = next_command(rest));) {
		char *closing = strchr(opening + 1, *opening);

		*opening = *closing = '\0';
		markup(out, "%s<code>%s</code>", rest, opening + 1);
		rest = closing + 1;
	}
	print_escaped(out, rest);
	fputs(after, out);
}

void page_begin(FILE *out, const char *title)
{
	markup(out, asset_head_html, title);
	fprintf(out, "<style>\n%s%s</style>\n</head>\n<body>\n<main>\n", asset_chart_css,
		asset_page_css);
}

void page_end(FILE *out)
{
	markup(out,
	       "</main>\n<footer>dramtally %s. A GB is 10<sup>9</sup> bytes; a fused multiply-add is 2 FLOPs.</footer>\n</body>\n</html>\n",
	       PACKAGE_VERSION);
}
