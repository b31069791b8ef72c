#include "switch/rules.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "switch/names.h"

#define TOOL(name, verb, ...) { name, verb, ACTION_TOOL, TAKES_NONE, __VA_ARGS__ },
#define BECOMES(spellings, form, words) { spellings, words, ACTION_BECOMES, TAKES_##form },
#define STANDS_ALONE(spellings, words) { spellings, words, ACTION_STANDS_ALONE },
#define SAME_AS(spellings, form, flag) { spellings, flag, ACTION_SAME_AS, TAKES_##form },
#define NEEDLESS(spellings, form) { spellings, "not needed", ACTION_NEEDLESS, TAKES_##form },
#define REFUSED(spellings, form, advice) { spellings, advice, ACTION_REFUSED, TAKES_##form },
#define ONLY_SHOWS(spellings) { spellings, "prints the command, and stops", ACTION_ONLY_SHOWS },
#define NAMES_OUTPUT(spellings) \
	{ spellings, "--output %.NUMBER.xml", ACTION_NAMES_OUTPUT, TAKES_VALUE },
#define REDIRECTS(spellings) { spellings, "> %", ACTION_REDIRECTS, TAKES_VALUE },
#define ADDS_OPERAND(spellings) { spellings, "%", ACTION_ADDS_OPERAND, TAKES_VALUE },

static const struct rule rules[] = {
#include "switch/rules.def"
	{ .action = ACTION_END }
};

const struct rule *tool_find(const char *name)
{
	for (const struct rule *rule = rules; rule->action; rule++)
		if (rule->action == ACTION_TOOL && strcmp(rule->spellings, name) == 0)
			return rule;
	return NULL;
}

static bool rule_fits(const struct rule *rule, const char *spelling, const char *value)
{
	size_t wanted = strlen(spelling);

	for (const char *at = rule->spellings; *at; at += strcspn(at, "|"), at += !!*at) {
		if (strcspn(at, " |") != wanted || strncmp(at, spelling, wanted) != 0)
			continue;
		if (!value || at[wanted] != ' ')
			return true;
		const char *start = at + wanted + 1;
		scoped(free_pointer) char *glob =
			text_format("%.*s", (int)strcspn(start, "|"), start);
		if (fnmatch(glob, value, 0) == 0)
			return true;
	}
	return false;
}

const struct rule *rule_find(const struct rule *tool, const char *spelling, const char *value)
{
	rules_each(rule, tool)
		if (rule_fits(rule, spelling, value))
			return rule;
	return NULL;
}

void tool_print_help(const struct rule *tool)
{
	printf("This %s runs 'tarry %s'. Its flags and variables become these; %% is the "
	       "value.\n\n",
	       tool->spellings, tool->words);
	rules_each(rule, tool) {
		for (const char *at = rule->spellings; *at; at++)
			printf(*at == '|' ? ", " : "%c", *at);
		printf("\n    %s%s\n",
		       rule->action == ACTION_REFUSED	? "refused: "
		       : rule->action == ACTION_SAME_AS ? "as "
							: "",
		       rule->words);
	}
}
