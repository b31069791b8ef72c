/*
 * bin/tarry. It needs only libc, so that measuring starts quickly and builds anywhere. Every
 * verb that is not in front/ is handed to the analysis program.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/installation.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "cli/verb_list.h"

static void print_help(FILE *stream)
{
	fputs("Usage: tarry VERB [OPTION]... [ARGUMENT]...\n\n"
	      "Tells why a parallel program is slow: where time goes, who waits for whom, and "
	      "why.\n\n"
	      "Verbs:\n",
	      stream);
	for (size_t i = 0; i < COUNT_OF(verb_list); i++)
		fprintf(stream, "  %-11s%s\n", verb_list[i].name, verb_list[i].summary);
	fputs("\nExample:\n  mpirun -n 4 tarry run ./app\n  tarry report\n\n"
	      "'tarry VERB --help' describes a verb, and 'tarry --version' prints the version.\n",
	      stream);
}

static struct error *unknown_verb(const char *word)
{
	const char *names[COUNT_OF(verb_list)];

	if (*word == '-')
		return error_new("unknown option '%s' (see 'tarry --help')", word);
	if (strchr(word, '/'))
		return error_new("unknown verb '%s'; to measure a program: tarry run %s", word,
				 word);
	for (size_t i = 0; i < COUNT_OF(verb_list); i++)
		names[i] = verb_list[i].name;
	return error_unknown("verb", word, &(name_list){ names, COUNT_OF(names) }, true);
}

static int dispatch(int argc, char **argv)
{
	const struct listed_verb *listed = verb_find(argv[1]);

	if (!listed)
		return error_report(unknown_verb(argv[1]), EXIT_BAD_USAGE);
	if (listed->verb)
		return verb_main(listed->verb, argc - 1, argv + 1);

	scoped(free_pointer) char *analysis = installation_path(INSTALLED_ANALYSIS);
	if (access(analysis, F_OK)) {
		say("this tarry was built to measure only; use '%s' from a full build", argv[1]);
		return EXIT_BAD_INPUT;
	}
	execv(analysis, argv);
	return error_report(error_errno("cannot run %s", analysis), EXIT_BAD_INPUT);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return EXIT_BAD_USAGE;
	}
	if (strcmp(argv[1], "--version") == 0) {
		puts("tarry " TARRY_VERSION);
		return 0;
	}
	if (strcmp(argv[1], "help") == 0 && argc > 2)
		return dispatch(3, (char *[]){ argv[0], argv[2], "--help", NULL });
	if (strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 ||
	    strcmp(argv[1], "-h") == 0) {
		print_help(stdout);
		return 0;
	}
	return dispatch(argc, argv);
}
