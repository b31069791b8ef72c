#include "debug/gdb/command_line.h"

#include "format/launchers.h"

static bool is_mark(char *const *words)
{
	return words[0] && words[1] && strcmp(basename(words[0]), "tarry") == 0 &&
	       strcmp(words[1], "debug") == 0;
}

static bool replace_marks(word_list *words, char *const *command, const word_list *agent)
{
	bool has_mark = false;

	for (; *command; command++) {
		if (!is_mark(command)) {
			vector_push(words, *command);
			continue;
		}
		words_append(words, agent->items, agent->count);
		has_mark = true;
		command++;
	}
	return has_mark;
}

struct error *command_line_insert(word_list *words, char *const *command, const word_list *agent,
				  bool *has_launcher)
{
	const char *program = basename(*command);

	*has_launcher = replace_marks(words, command, agent);
	if (!*has_launcher) {
		words->count = 0;
		*has_launcher = launcher_is_program(program);
		if (*has_launcher) {
			TRY(insert_after_launcher(words, command, agent, NULL));
		} else {
			words_append(words, agent->items, agent->count);
			replace_marks(words, command, agent);
		}
	}
	vector_push(words, NULL);
	return NULL;
}
