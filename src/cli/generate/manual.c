/* Manual pages, in roff. */
#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "cli/generate/generate.h"
#include "cli/verb_list.h"

/* Writes text so that roff prints it as it is, and what is copied from the page still runs. */
static void put_span(const char *text, size_t length)
{
	static const char *const escapes[UINT8_MAX + 1] = {
		['\\'] = "\\e",	 ['-'] = "\\-",	  ['\''] = "\\(aq",
		['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",
	};

	for (size_t i = 0; i < length; i++) {
		const char *escape = escapes[(unsigned char)text[i]];
		if (text[i] == '.' && (i == 0 || text[i - 1] == '\n'))
			fputs("\\&", stdout);
		if (escape)
			fputs(escape, stdout);
		else
			putchar(text[i]);
	}
}

static void put_line(const char *text)
{
	put_span(text, strlen(text));
	putchar('\n');
}

static void put_paragraphs(const char *text)
{
	for (const char *gap; (gap = strstr(text, "\n\n")); text = gap + 2) {
		put_span(text, gap - text);
		puts("\n.PP");
	}
	put_line(text);
}

static void put_examples(const char *examples)
{
	puts(".SH EXAMPLES\n.EX");
	put_line(examples);
	puts(".EE");
}

static void put_title(const char *name, const char *summary)
{
	printf(".TH %s 1 \"\" \"tarry " TARRY_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", name,
	       name);
	put_line(summary);
}

static void put_option(const struct option_row *row)
{
	puts(".TP");
	if (row->letter)
		printf("\\fB\\-%c\\fR, ", row->letter);
	fputs("\\fB\\-\\-", stdout);
	put_span(row->name, strlen(row->name));
	printf("\\fR \\fI%s\\fR\n", row->argument ? row->argument : "");
	put_line(row->help);
}

static void put_list(const struct verb *verb)
{
	scoped(free_pointer) char *text = NULL;
	size_t size;
	FILE *list = memory_stream(&text, &size);

	verb->print_list(list);
	fclose(list);
	fputs(".SH ", stdout);
	for (const char *letter = verb->list_title; *letter; letter++)
		putchar(toupper(*letter));
	putchar('\n');
	for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
		line += strspn(line, " ");
		size_t length = strstr(line, "  ") - line;
		fputs(".TP\n\\fB", stdout);
		put_span(line, length);
		puts("\\fR");
		put_line(line + length + strspn(line + length, " "));
	}
}

void put_manual_page(const struct verb *verb, const char *summary)
{
	scoped(free_pointer) char *name = text_format("tarry-%s", verb->name);

	put_title(name, summary);
	printf(".SH SYNOPSIS\n.B tarry %s\n[OPTION]... ", verb->name);
	put_line(verb->operands);
	puts(".SH DESCRIPTION");
	put_paragraphs(verb->description);
	puts(".SH OPTIONS");
	for (size_t i = 0; i <= verb->option_count; i++)
		if (verb_option(verb, i)->help)
			put_option(verb_option(verb, i));
	if (verb->print_list)
		put_list(verb);
	put_examples(verb->examples);
	puts(".SH SEE ALSO\n.BR tarry (1)");
}

void put_manual_overview(void)
{
	put_title("tarry", "tell why a parallel program is slow");
	puts(".SH SYNOPSIS\n.B tarry\nVERB [OPTION]... [ARGUMENT]...\n.SH DESCRIPTION");
	put_line("tarry measures an unmodified, optimised program in one run. It tells which "
		 "loop is slow, who waits for whom, which code causes that, and what a fix would "
		 "gain.");
	puts(".SH VERBS");
	for (size_t i = 0; i < COUNT_OF(verb_list); i++)
		if (verb_list[i].verb) {
			printf(".TP\n.BR tarry\\-%s (1)\n", verb_list[i].verb->name);
			put_line(verb_list[i].summary);
		}
	put_examples("mpirun -n 4 tarry run ./app\ntarry report");
}
