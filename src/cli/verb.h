/* A verb is a table of options, some help text and a function. */
#pragma once

#include <stdio.h>

#include "base/error.h"

enum {
	EXIT_BAD_INPUT = 1,
	EXIT_BAD_USAGE = 2
};

enum {
	JOB_LIMIT = 4096
};

struct option_row {
	const char *name;     /* without the dashes */
	char letter;	      /* or 0 */
	const char *argument; /* its placeholder in help, or NULL for a switch */
	const char *help;     /* NULL if only tarry itself gives the option */
	/* The words that the shell offers for the argument; NULL follows the last. May be NULL. */
	const char *(*choice)(size_t index);
};

struct verb {
	const char *name;
	const char *operands; /* as in the usage line */
	const char *description;
	const struct option_row *options;
	size_t option_count;
	const char *examples;	   /* one per line */
	bool operands_end_options; /* the first operand starts another program's command line */
	int bad_usage_status;
	/* Says an error in place of error_report(). May be NULL. */
	int (*report_error)(struct error *err, int status);

	/* Called for each option given, in order, with its index in `options`. No argument is
	 * empty. */
	struct error *(*set_option)(size_t index, const char *argument);
	/* `operands` ends in NULL. Returns the exit status. */
	int (*execute)(int operand_count, char **operands);
	/* A list that help shows after the options, if any. A line has a name, two spaces or more,
	 * and its meaning. */
	const char *list_title;
	void (*print_list)(FILE *stream);
};

#define VERB(name, summary) extern const struct verb name##_verb;
#include "cli/verbs.def"
#undef VERB

/* The verb's options, and --help at index `option_count`. */
const struct option_row *verb_option(const struct verb *verb, size_t index);

/* Parses a command line whose argv[0] is the verb, handles --help, and executes the verb. */
int verb_main(const struct verb *verb, int argc, char **argv);

/* Says what is wrong with the command line and where help is. Frees `err`; returns the status. */
int verb_reject(const struct verb *verb, struct error *err);

/* Says an error as the verb does, frees it and returns `status`. */
int verb_fail(const struct verb *verb, struct error *err, int status);

/* Prints such a list from two functions; `name` gives NULL after the last. */
void print_meanings(FILE *stream, const char *(*name)(size_t), const char *(*meaning)(size_t));

/* Finds the argument among the row's choices; the error lists them. */
struct error *option_choice(const struct option_row *row, const char *argument, size_t *index);

/* Reads a whole number within bounds; the error names the option. */
struct error *option_integer(const char *name, const char *argument, long least, long most,
			     long *value);

/* The same for a time in seconds, which may have a fraction. */
struct error *option_seconds(const char *name, const char *argument, uint64_t *ns);
