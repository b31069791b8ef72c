#include "switch/launch_line.h"

#include <string.h>

#include "format/launchers.h"
#include "launch/launcher_line.h"
#include "switch/aliases.h"

static bool is_launcher(const char *word)
{
	const char *named = getenv("SCAN_MPI_LAUNCHER");

	return launcher_is_program(basename(word)) ||
	       (named && strcmp(basename(named), basename(word)) == 0);
}

/* Scalasca has its users quote a launcher's option together with its values: "-x NAME". */
static void add_launcher_word(text_list *line, const char *word)
{
	if (*word == '-' && word[strcspn(word, " =")] == ' ')
		add_each_word(line, word);
	else
		vector_push(line, text_copy(word));
}

struct error *launch_line(text_list *line, const struct translation *translation,
			  const text_list *tarry)
{
	scoped(vector_release) word_list words = { 0 };
	word_list agent = { (const char **)tarry->items, tarry->count };
	char *const *operands = translation->operands.items;
	bool is_launchers = true;

	if (translation->tool->operands == OPERANDS_LAUNCH && *operands && is_launcher(*operands)) {
		TRY(insert_after_launcher(&words, operands, &agent, getenv("SCAN_TARGET")));
	} else {
		words_append(&words, agent.items, agent.count);
		words_append(&words, (const char *const *)operands,
			     translation->operands.count - 1);
	}
	vector_each(word, &words) {
		is_launchers = (is_launchers && *word != agent.items[0]) || strcmp(*word, ":") == 0;
		if (is_launchers)
			add_launcher_word(line, *word);
		else
			vector_push(line, text_copy(*word));
	}
	vector_push(line, NULL);
	return NULL;
}
