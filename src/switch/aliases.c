#include "switch/aliases.h"

#include <string.h>

#include "base/text.h"
#include "switch/rules.h"

void add_each_word(text_list *line, const char *text)
{
	scoped(free_pointer) char *words = text_copy(text);

	for (char *rest = words, *word; (word = strsep(&rest, " \t\n"));)
		if (*word)
			vector_push(line, text_copy(word));
}

static bool wrappers_are_off(void)
{
	const char *value = getenv("SCOREP_WRAPPER") ?: "";

	return !strcasecmp(value, "off") || !strcasecmp(value, "no") ||
	       !strcasecmp(value, "false") || !strcmp(value, "0");
}

static void add_wrapped_compiler(text_list *line, const char *compiler, bool is_off)
{
	if (!is_off) {
		vector_push(line, text_copy("scorep"));
		add_each_word(line, getenv("SCOREP_WRAPPER_INSTRUMENTER_FLAGS") ?: "");
	}
	vector_push(line, text_copy(compiler));
	add_each_word(line, getenv("SCOREP_WRAPPER_COMPILER_FLAGS") ?: "");
}

static const char *scalasca_tool(const char *action)
{
	static const struct {
		const char *action, *tool;
	} actions[] = { { "-instrument", "scorep" },
			{ "-analyze", "scan" },
			{ "-analyse", "scan" },
			{ "-examine", "square" } };

	for (size_t i = 0; action && i < COUNT_OF(actions); i++)
		if (strcmp(action, actions[i].action) == 0)
			return actions[i].tool;
	return NULL;
}

struct error *alias_expand(text_list *line, char **command, bool *is_compiler)
{
	static const char wrapper[] = "scorep-";
	const char *name = *command ? basename(*command++) : "";

	*is_compiler = false;
	if (strcmp(name, "scalasca") == 0) {
		if (!scalasca_tool(*command))
			return error_new(
				"as scalasca: give -instrument, -analyze or -examine first");
		vector_push(line, text_copy(scalasca_tool(*command++)));
	} else if (strcmp(name, "hpcprof-mpi") == 0) {
		vector_push(line, text_copy("hpcprof"));
	} else if (strcmp(name, "skin") == 0) {
		vector_push(line, text_copy("scorep"));
	} else if (!tool_find(name) && starts_with(name, wrapper)) {
		*is_compiler = wrappers_are_off();
		add_wrapped_compiler(line, name + strlen(wrapper), *is_compiler);
	} else {
		vector_push(line, text_copy(name));
	}
	while (*command)
		vector_push(line, text_copy(*command++));
	vector_push(line, NULL);
	return NULL;
}
