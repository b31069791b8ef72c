/* lib/tarry/tarry-analysis: the verbs that need libraries. bin/tarry starts it. */
#include "cli/verb_list.h"

int main(int argc, char **argv)
{
	const struct listed_verb *listed = argc > 1 ? verb_find(argv[1]) : NULL;

	if (listed && listed->verb)
		return verb_main(listed->verb, argc - 1, argv + 1);
	say("this program is part of tarry (see 'tarry --help')");
	return EXIT_BAD_USAGE;
}
