/* lib/tarry/tarry-analysis: the verbs that need libraries. bin/tarry starts it. */
#include <string.h>

#include "cli/verb.h"

/* Not linked here: bin/tarry has it. */
extern const struct verb run_verb
	__attribute__((weak)); /* NOLINT(readability-redundant-declaration) */

static const struct verb *const verbs[] = {
#define VERB(name, summary) &name##_verb,
#include "cli/verbs.def"
#undef VERB
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < COUNT_OF(verbs); i++)
		if (verbs[i] && strcmp(argv[1], verbs[i]->name) == 0)
			return verb_main(verbs[i], argc - 1, argv + 1);
	say("this program is part of tarry (see 'tarry --help')");
	return EXIT_BAD_USAGE;
}
