/* The table in rules.def. */
#pragma once

#include "base/macros.h"

struct translation;

enum operands {
	OPERANDS_FILES,		 /* they may stand between the flags */
	OPERANDS_FILES_OR_INPUT, /* without any, standard input */
	OPERANDS_COMMAND,	 /* the first ends the flags */
	OPERANDS_LAUNCH,	 /* a command that may start with a launcher */
};

enum value_form {
	TAKES_NONE, /* a variable counts if it says yes */
	TAKES_VALUE,
	TAKES_LIST,   /* the words are repeated for each item */
	TAKES_TREE,   /* a directory, which may end in + or * for all below it */
	TAKES_JOINED, /* perhaps one after = */
	TAKES_PAIRS,  /* the next word if it has an =; without one, only the first word is used */
};

enum action {
	ACTION_END, /* of the table */
	ACTION_TOOL,
	ACTION_BECOMES,
	ACTION_STANDS_ALONE, /* becomes `words`, and the operands no longer count */
	ACTION_SAME_AS,	     /* the flag in `words` */
	ACTION_NEEDLESS,     /* tarry does that anyway, or has no need to */
	ACTION_REFUSED,	     /* `words` say what to do instead */
	ACTION_ONLY_SHOWS,
	ACTION_NAMES_OUTPUT,
	ACTION_REDIRECTS,
	ACTION_ADDS_OPERAND,
};

struct rule {
	const char *spellings; /* of a tool, its name */
	const char *words;     /* of a tool, the verb */
	enum action action;
	enum value_form form;
	enum operands operands;
	void (*name_output)(struct translation *translation); /* one of names.h, or NULL */
};

/* The tool's row, which its rules follow; NULL if there is no such tool. */
const struct rule *tool_find(const char *name);

#define rules_each(rule, tool) \
	for (const struct rule *(rule) = (tool) + 1; (rule)->action > ACTION_TOOL; (rule)++)

/* The first rule for that spelling, and for that value unless it is NULL; else NULL. */
const struct rule *rule_find(const struct rule *tool, const char *spelling, const char *value);

void tool_print_help(const struct rule *tool);
