#include "cli/verb.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "base/text_list.h"

/* getopt_long returns this plus the row's index for a long option. */
enum {
	FIRST_LONG_OPTION = 256,
	HELP_COLUMN = 24
};

static const struct option_row help_row = { "help", 'h', NULL, "print this help" };

const struct option_row *verb_option(const struct verb *verb, size_t index)
{
	return index < verb->option_count ? &verb->options[index] : &help_row;
}

static void print_option(const struct option_row *row)
{
	int width = row->letter ? printf("  -%c, ", row->letter) : printf("      ");

	width += printf("--%s %s", row->name, row->argument ? row->argument : "");
	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", row->help);
}

static void print_help(const struct verb *verb)
{
	printf("Usage: tarry %s [OPTION]... %s\n\n%s\n\nOptions:\n", verb->name, verb->operands,
	       verb->description);
	for (size_t i = 0; i <= verb->option_count; i++)
		if (verb_option(verb, i)->help)
			print_option(verb_option(verb, i));
	if (verb->print_list) {
		printf("\n%s:\n", verb->list_title);
		verb->print_list(stdout);
	}
	puts("\nExamples:");
	for (const char *line = verb->examples; *line;) {
		int length = strcspn(line, "\n");
		printf("  %.*s\n", length, line);
		line += length + !!line[length];
	}
}

void print_meanings(FILE *stream, const char *(*name)(size_t), const char *(*meaning)(size_t))
{
	for (size_t i = 0; name(i); i++)
		fprintf(stream, "  %-13s  %s\n", name(i), meaning(i));
}

static void describe_for_getopt(const struct verb *verb, struct option *names, char *letters)
{
	letters = stpcpy(letters, verb->operands_end_options ? "+:" : ":");
	for (size_t i = 0; i <= verb->option_count; i++) {
		const struct option_row *row = verb_option(verb, i);
		names[i] =
			(struct option){ row->name, !!row->argument, NULL, FIRST_LONG_OPTION + i };
		if (row->letter)
			letters += sprintf(letters, "%c%s", row->letter, row->argument ? ":" : "");
	}
}

static size_t index_of(const struct verb *verb, int code)
{
	size_t index = 0;

	if (code >= FIRST_LONG_OPTION)
		return code - FIRST_LONG_OPTION;
	while (index < verb->option_count && verb->options[index].letter != code)
		index++;
	return index;
}

static struct error *unknown_option(const struct verb *verb, const char *word)
{
	scoped(text_list_release) text_list names = { 0 };
	scoped(free_pointer) char *name = text_format("%.*s", (int)strcspn(word, "="), word);

	for (size_t i = 0; i <= verb->option_count; i++)
		if (verb_option(verb, i)->help)
			vector_push(&names, text_format("--%s", verb_option(verb, i)->name));
	return error_unknown("option", name,
			     &(name_list){ (const char **)names.items, names.count }, false);
}

static struct error *misuse(const struct verb *verb, int code, const char *word)
{
	if (code == ':')
		return error_new("option %s needs a value", word);
	if (optopt >= FIRST_LONG_OPTION)
		return error_new("option --%s takes no value",
				 verb_option(verb, index_of(verb, optopt))->name);
	return optopt ? error_new("unknown option '-%c'", optopt) : unknown_option(verb, word);
}

/* getopt would take these, and a script that used one would break when an option is added. */
static bool is_abbreviated(const char *word, const struct option_row *row)
{
	return strcspn(word, "=") < strlen("--") + strlen(row->name);
}

int verb_fail(const struct verb *verb, struct error *err, int status)
{
	return (verb->report_error ? verb->report_error : error_report)(err, status);
}

int verb_reject(const struct verb *verb, struct error *err)
{
	struct error *full =
		error_new("%s (see 'tarry %s --help')", error_message(err), verb->name);

	error_free(err);
	return verb_fail(verb, full, verb->bad_usage_status);
}

static int parse_and_execute(const struct verb *verb, int argc, char **argv)
{
	scoped(free_pointer) struct option *names = allocate(verb->option_count + 2, sizeof *names);
	scoped(free_pointer) char *letters = allocate(verb->option_count + 3, 2);

	describe_for_getopt(verb, names, letters);
	for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
		if (code == '?' || code == ':')
			return verb_reject(verb, misuse(verb, code, argv[optind - 1]));
		size_t index = index_of(verb, code);
		const char *word = argv[optind - (optarg == argv[optind - 1] ? 2 : 1)];
		if (code >= FIRST_LONG_OPTION && is_abbreviated(word, verb_option(verb, index)))
			return verb_reject(verb, unknown_option(verb, word));
		if (index == verb->option_count) {
			print_help(verb);
			return 0;
		}
		struct error *err = optarg && !*optarg ? misuse(verb, ':', word)
						       : verb->set_option(index, optarg);
		if (err)
			return verb_reject(verb, err);
	}
	return verb->execute(argc - optind, argv + optind);
}

int verb_main(const struct verb *verb, int argc, char **argv)
{
	int status = parse_and_execute(verb, argc, argv);

	if (!status && (fflush(stdout) || ferror(stdout)))
		return verb_fail(verb, error_errno("cannot write the output"), EXIT_BAD_INPUT);
	return status;
}

struct error *option_choice(const struct option_row *row, const char *argument, size_t *index)
{
	scoped(free_pointer) char *what = text_format("--%s", row->name);

	return find_name(what, argument, row->choice, index);
}

struct error *option_integer(const char *name, const char *argument, long least, long most,
			     long *value)
{
	char *end;

	errno = 0;
	*value = strtol(argument, &end, 10);
	if (errno || end == argument || *end || *value < least || *value > most)
		return error_new("--%s takes a whole number from %ld to %ld, not '%s'", name, least,
				 most, argument);
	return NULL;
}

struct error *option_seconds(const char *name, const char *argument, uint64_t *ns)
{
	const double least = 0.1, most = 1e8;
	char *end;
	double seconds = strtod(argument, &end);

	if (*end || !(seconds >= least && seconds <= most))
		return error_new("--%s needs a number of seconds from %g up, not '%s'", name, least,
				 argument);
	*ns = (uint64_t)(seconds * NS_PER_SECOND);
	return NULL;
}
