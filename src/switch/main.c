/* lib/tarry/tarry-switch: runs tarry in the place of the tool that it is called as. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/installation.h"
#include "format/launchers.h"
#include "launch/launcher_line.h"
#include "launch/place.h"
#include "switch/aliases.h"
#include "switch/translate.h"

enum {
	EXIT_REFUSED = 2
};

/* What stands before the operands. */
static text_list tarry_words(const struct translation *translation)
{
	text_list words = { 0 };

	vector_push(&words, installation_path("../../bin/tarry"));
	vector_push(&words, text_copy(translation->verb));
	vector_each(option, &translation->options)
		vector_push(&words, text_copy(*option));
	if (translation->tool->names_its_output && translation->operands.items[0]) {
		const char *prefix =
			translation->output_prefix ?: basename(translation->operands.items[0]);
		vector_push(&words, text_format("--output=%s.%" PRIu32 ".xml", prefix,
						(uint32_t)place_find().launch));
	}
	vector_push(&words, text_copy("--"));
	return words;
}

static bool is_launcher(const char *word)
{
	const char *named = getenv("SCAN_MPI_LAUNCHER");

	return launcher_is_program(basename(word)) ||
	       (named && strcmp(basename(named), basename(word)) == 0);
}

static struct error *run_tarry(const struct translation *translation)
{
	scoped(text_list_release) text_list tarry = tarry_words(translation);
	scoped(vector_release) word_list line = { 0 };
	word_list agent = { (const char **)tarry.items, tarry.count };
	char *const *operands = translation->operands.items;

	if (translation->tool->operands == OPERANDS_LAUNCH && *operands && is_launcher(*operands)) {
		TRY(insert_after_launcher(&line, operands, &agent, getenv("SCAN_TARGET")));
	} else {
		words_append(&line, agent.items, agent.count);
		words_append(&line, (const char *const *)operands, translation->operands.count - 1);
	}
	if (translation->only_shows) {
		vector_each(word, &line)
			printf("%s%c", *word, word + 1 < line.items + line.count ? ' ' : '\n');
		return NULL;
	}
	if (translation->standard_output && !freopen(translation->standard_output, "w", stdout))
		return error_errno("cannot write %s", translation->standard_output);
	vector_push(&line, NULL);
	execvp(line.items[0], (char *const *)line.items);
	return error_errno("cannot run %s", line.items[0]);
}

static int run_tool(char **command)
{
	scoped(translation_release) struct translation translation = { tool_find(command[0]) };

	if (!translation.tool)
		return error_report(
			error_new("this program is run by the names in lib/tarry/switch"),
			EXIT_REFUSED);
	struct error *err = translate(&translation, command + 1);
	if (!err && translation.wants_help)
		tool_print_help(translation.tool);
	else if (!err)
		err = run_tarry(&translation);
	return err ? error_report(error_wrap(err, "as %s", translation.tool->spellings),
				  EXIT_REFUSED)
		   : 0;
}

int main(int argc UNUSED, char **argv)
{
	scoped(text_list_release) text_list line = { 0 };
	bool is_compiler;
	struct error *err = alias_expand(&line, argv, &is_compiler);

	if (err)
		return error_report(err, EXIT_REFUSED);
	if (!is_compiler)
		return run_tool(line.items);
	execvp(line.items[0], line.items);
	return error_report(error_errno("cannot run %s", line.items[0]), EXIT_REFUSED);
}
