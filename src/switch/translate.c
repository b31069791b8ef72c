#include "switch/translate.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "format/experiment.h"

void translation_release(struct translation *translation)
{
	text_list_release(&translation->options);
	text_list_release(&translation->operands);
	free(translation->verb);
	free(translation->output_prefix);
	free(translation->standard_output);
}

static void replace(char **text, const char *by)
{
	free(*text);
	*text = text_copy(by);
}

static void add_words(struct translation *translation, const struct rule *rule, const char *value)
{
	scoped(free_pointer) char *words = text_copy(rule->words);

	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		if (word == words && (*word != '-' || rule->action == ACTION_STANDS_ALONE))
			replace(&translation->verb, word);
		else
			vector_push(&translation->options, text_copy(*word == '%' ? value : word));
		if (rule->form == TAKES_PAIRS && !*value)
			break;
	}
}

static struct error *apply(struct translation *translation, const char *spelling, const char *value)
{
	const struct rule *rule = rule_find(translation->tool, spelling, value);

	if (rule && rule->action == ACTION_SAME_AS)
		rule = rule_find(translation->tool, rule->words, value);
	if (!rule || rule->action == ACTION_REFUSED)
		return error_new("%s%s%s is not supported: %s", spelling + (*spelling == '$'),
				 *value && rule ? " " : "", rule ? value : "",
				 rule ? rule->words : "leave it out");
	if (rule->action == ACTION_BECOMES || rule->action == ACTION_STANDS_ALONE)
		add_words(translation, rule, value);
	else if (rule->action == ACTION_NAMES_OUTPUT)
		replace(&translation->output_prefix, value);
	else if (rule->action == ACTION_REDIRECTS)
		replace(&translation->standard_output, value);
	else if (rule->action == ACTION_ADDS_OPERAND)
		vector_push(&translation->operands, text_copy(value));
	translation->only_shows |= rule->action == ACTION_ONLY_SHOWS;
	translation->drops_operands |= rule->action == ACTION_STANDS_ALONE;
	return NULL;
}

static struct error *apply_in_form(struct translation *translation, const char *spelling,
				   enum value_form form, const char *value)
{
	scoped(free_pointer) char *copy = text_copy(value);
	char *name = basename(copy);

	if (form == TAKES_TREE && (strcmp(name, "+") == 0 || strcmp(name, "*") == 0))
		*name = '.';
	if (form != TAKES_LIST)
		return apply(translation, spelling, copy);
	for (char *rest = copy, *item; (item = strsep(&rest, " ;"));)
		if (*item)
			TRY(apply(translation, spelling, item));
	return NULL;
}

static bool says_yes(const char *value)
{
	return !strcasecmp(value, "true") || !strcasecmp(value, "yes") ||
	       !strcasecmp(value, "on") || strtol(value, NULL, 10) > 0;
}

static struct error *read_variable(struct translation *translation, const char *setting)
{
	int length = strcspn(setting, "=");
	const char *value = setting + length + !!setting[length];
	scoped(free_pointer) char *spelling = text_format("$%.*s", length, setting);
	const struct rule *rule = rule_find(translation->tool, spelling, value);

	if (!rule || !*value)
		return NULL;
	if (rule->form == TAKES_NONE)
		return says_yes(value) ? apply(translation, spelling, "") : NULL;
	return apply_in_form(translation, spelling, rule->form, value);
}

/* `joined` is what follows the flag in its own word, or NULL. It may take the next word too. */
static struct error *read_flag(struct translation *translation, const char *spelling,
			       const char *joined, char ***next)
{
	const struct rule *rule = rule_find(translation->tool, spelling, NULL);

	if (!rule)
		return error_new("%s is unknown here; --help lists what is known, and 'tarry %s "
				 "--help' what tarry has",
				 spelling, translation->tool->words);
	bool needs_value =
		rule->form == TAKES_VALUE || rule->form == TAKES_LIST || rule->form == TAKES_TREE;
	if (!joined && **next &&
	    (needs_value || (rule->form == TAKES_PAIRS && strchr(**next, '='))))
		joined = *(*next)++;
	if (!joined && needs_value)
		return error_new("%s needs a value", spelling);
	return apply_in_form(translation, spelling, rule->form, joined ?: "");
}

static struct error *read_word(struct translation *translation, const char *word, char ***next)
{
	const char *equals = strchr(word, '=');
	scoped(free_pointer) char *name = text_format("%.*s", (int)strcspn(word, "="), word);

	if (word[1] == '-' || rule_find(translation->tool, name, NULL))
		return read_flag(translation, name, equals ? equals + 1 : NULL, next);
	/* Letters may share a word, as getopt has it. */
	for (const char *letter = word + 1; *letter; letter++) {
		char spelling[] = { '-', *letter, '\0' };
		const struct rule *rule = rule_find(translation->tool, spelling, NULL);
		if (!rule || rule->form != TAKES_NONE)
			return read_flag(translation, rule ? spelling : word,
					 letter[1] ? letter + 1 : NULL, next);
		TRY(apply(translation, spelling, ""));
	}
	return NULL;
}

/* Scripts name files in Score-P's experiment directory. Of tarry's, they mean the whole. */
static char *input_for(const char *path)
{
	const char *name = basename(path);

	if (access(path, F_OK) == 0 || fnmatch("*.cubex", name, 0) != 0)
		return text_copy(path);

	scoped(free_pointer) char *manifest =
		text_format("%.*s" EXPERIMENT_MANIFEST, (int)(name - path), path);
	return access(manifest, F_OK) == 0 ? text_format("%.*s.", (int)(name - path), path)
					   : text_copy(path);
}

struct error *translate(struct translation *translation, char **arguments)
{
	enum operands operands = translation->tool->operands;
	bool flags_have_ended = false;

	translation->verb = text_copy(translation->tool->words);
	/* Variables first, since the later of two options counts. */
	for (char **setting = environ; *setting; setting++)
		TRY(read_variable(translation, *setting));
	while (*arguments) {
		const char *word = *arguments++;
		if (flags_have_ended || *word != '-' || !word[1]) {
			vector_push(&translation->operands,
				    operands == OPERANDS_FILES ? input_for(word) : text_copy(word));
			flags_have_ended |=
				operands == OPERANDS_COMMAND || operands == OPERANDS_LAUNCH;
		} else if (strcmp(word, "--") == 0) {
			flags_have_ended = true;
		} else if (strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0) {
			translation->wants_help = true;
		} else if (strcmp(word, "--version") == 0) {
			replace(&translation->verb, word);
		} else {
			TRY(read_word(translation, word, &arguments));
		}
	}
	if (operands == OPERANDS_FILES_OR_INPUT && !translation->operands.count)
		vector_push(&translation->operands, text_copy("-"));
	if (translation->drops_operands)
		text_list_release(&translation->operands);
	vector_push(&translation->operands, NULL);
	if (translation->operands.items[0] && translation->tool->name_output)
		translation->tool->name_output(translation);
	return NULL;
}
