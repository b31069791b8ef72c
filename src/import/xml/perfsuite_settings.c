/* Event lists and metric definitions. */
#include <ctype.h>
#include <string.h>

#include "base/printable.h"
#include "base/text.h"
#include "import/text_file.h"
#include "import/xml/perfsuite.h"
#include "import/xml/xml.h"

enum {
	NESTING_LIMIT = 64
};

struct settings {
	text_buffer lines; /* printed only if the whole file is sound */
	const char *modifiers;
	char *name, *meaning;
	text_buffer formula;
	size_t depth;
	struct application {
		const char *operation;
		size_t start, operands;
	} open[NESTING_LIMIT + 1];
};

static void settings_release(struct settings *settings)
{
	vector_release(&settings->lines);
	vector_release(&settings->formula);
	free(settings->name);
	free(settings->meaning);
}

static struct error *convert(const char *path, FILE *stream, const struct xml_handler *handler)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	scoped(settings_release) struct settings settings = { .modifiers = "" };

	TRY(text_file_open(&file, path));
	TRY(xml_parse(file.bytes, file.size, handler, &settings));
	if (!settings.lines.count)
		return error_new("it defines nothing");
	fputs(buffer_text(&settings.lines), stream);
	return NULL;
}

static struct error *take_domain(struct settings *settings, const struct xml_element *root)
{
	scoped(free_pointer) char *domain = xml_attribute(root, "domain");

	if (!xml_is(root, "ps_hwpc_eventlist") && !xml_is(root, "ps_hwpc_profile"))
		return error_new("<%s> starts no event list of PerfSuite's", root->name);
	if (*domain && strcasecmp(domain, "user") != 0 && strcasecmp(domain, "kernel") != 0 &&
	    strcasecmp(domain, "all") != 0)
		return error_new("the domain is user, kernel or all, not '%s'", domain);
	settings->modifiers = tolower(*domain) == 'k' ? ":k" : tolower(*domain) == 'a' ? ":uk" : "";
	return NULL;
}

static struct error *open_event(void *context, const struct xml_element *element)
{
	struct settings *settings = context;
	scoped(free_pointer) char *name = xml_attribute(element, "name");
	scoped(free_pointer) char *threshold = xml_attribute(element, "threshold");
	scoped(free_pointer) char *class = xml_attribute(element, "class");

	if (!*element->parent && strcmp(class, "itimer") == 0)
		settings->name = text_copy("CPUTIME");
	if (!*element->parent)
		return take_domain(settings, element);
	if (!xml_is(element, "ps_hwpc_event"))
		return NULL;
	if (!settings->name && !*trim_spaces(name))
		return error_new("an event has no name");

	scoped(free_pointer) char *word =
		text_format("%s%s%s%s", settings->name ? settings->name : trim_spaces(name),
			    settings->modifiers, *threshold ? "@" : "", trim_spaces(threshold));
	buffer_add_printable(&settings->lines, word);
	buffer_add_text(&settings->lines, "\n");
	return NULL;
}

static struct error *ignore(void *context UNUSED, const struct xml_element *element UNUSED)
{
	return NULL;
}

struct error *perfsuite_print_events(const char *path, FILE *stream)
{
	return convert(path, stream, &(struct xml_handler){ open_event, ignore });
}

/* Puts the open operation's mark before each operand but the first. */
static struct error *begin_operand(struct settings *settings)
{
	struct application *parent = &settings->open[settings->depth];

	if (parent->operands++ && (!parent->operation || *parent->operation == 'a'))
		return error_new("an operand is left over in a formula");
	if (parent->operands > 1)
		buffer_add_text(&settings->formula, parent->operation);
	return NULL;
}

static struct error *open_in_formula(struct settings *settings, const struct xml_element *element)
{
	static const char *const operations[][2] = { { "plus", " + " },
						     { "minus", " - " },
						     { "times", " * " },
						     { "divide", " / " },
						     { "abs", "abs" } };

	for (size_t i = 0; i < COUNT_OF(operations); i++)
		if (xml_is(element, operations[i][0])) {
			settings->open[settings->depth].operation = operations[i][1];
			return NULL;
		}
	if (!xml_is(element, "ci") && !xml_is(element, "cn") && !xml_is(element, "apply"))
		return strcmp(element->parent, "apply") == 0
			       ? error_new("a formula cannot have <%s>", element->name)
			       : NULL;
	TRY(begin_operand(settings));
	if (!xml_is(element, "apply"))
		return NULL;
	if (settings->depth == NESTING_LIMIT)
		return error_new("a formula is nested over %d deep", NESTING_LIMIT);
	settings->open[++settings->depth] =
		(struct application){ .start = settings->formula.count };
	return NULL;
}

static struct error *open_metric(void *context, const struct xml_element *element)
{
	struct settings *settings = context;

	if (!*element->parent && !xml_is(element, "psmetrics"))
		return error_new("<%s> starts no metric file of PerfSuite's", element->name);
	if (!xml_is(element, "metric"))
		return open_in_formula(settings, element);
	free(take(&settings->name));
	free(take(&settings->meaning));
	settings->formula.count = settings->depth = 0;
	settings->open[0] = (struct application){ 0 };
	return NULL;
}

static struct error *close_application(struct settings *settings)
{
	struct application done = settings->open[settings->depth];

	if (!settings->depth || !done.operation || !done.operands)
		return error_new("an <apply> lacks its operation or operands");
	bool negates = done.operands == 1 && done.operation[1] == '-';
	scoped(free_pointer) char *inside = text_copy(buffer_text(&settings->formula) + done.start);
	settings->formula.count = done.start;
	settings->depth--;
	buffer_add_format(&settings->formula, "%s(%s)",
			  negates		   ? "-"
			  : *done.operation == 'a' ? "abs"
						   : "",
			  inside);
	return NULL;
}

static struct error *close_metric(struct settings *settings)
{
	if (!settings->name || !*settings->name || !settings->formula.count)
		return error_new("a metric lacks its name or formula");
	for (char *letter = settings->name; *letter; letter++)
		*letter = isalnum((unsigned char)*letter) ? *letter : '_';
	buffer_add_format(&settings->lines,
			  "%s%s = ", isdigit((unsigned char)*settings->name) ? "_" : "",
			  settings->name);
	buffer_add_printable(&settings->lines, buffer_text(&settings->formula));
	buffer_add_text(&settings->lines, settings->meaning ? "  # " : "");
	buffer_add_printable(&settings->lines, settings->meaning ? settings->meaning : "");
	buffer_add_text(&settings->lines, "\n");
	return NULL;
}

/* On one line. */
static char *plain_text(const char *text)
{
	text_buffer plain = { 0 };

	for (text += strspn(text, " \t\r\n"); *text;) {
		size_t word = strcspn(text, " \t\r\n");
		buffer_add_format(&plain, "%s%.*s", plain.count ? " " : "", (int)word, text);
		text += word + strspn(text + word, " \t\r\n");
	}
	return buffer_text(&plain);
}

static struct error *close_in_metric(void *context, const struct xml_element *element)
{
	struct settings *settings = context;
	scoped(free_pointer) char *text = plain_text(element->text);

	if (xml_is(element, "ci") || xml_is(element, "cn"))
		buffer_add_format(&settings->formula, xml_is(element, "ci") ? "{%s}" : "%s", text);
	else if (xml_is(element, "name") && !settings->name)
		settings->name = take(&text);
	else if (xml_is(element, "description") && !settings->meaning)
		settings->meaning = take(&text);
	else if (xml_is(element, "apply"))
		return close_application(settings);
	else if (xml_is(element, "metric"))
		return close_metric(settings);
	return NULL;
}

struct error *perfsuite_print_metrics(const char *path, FILE *stream)
{
	return convert(path, stream, &(struct xml_handler){ open_metric, close_in_metric });
}
