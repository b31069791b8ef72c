#include "debug/editor/editor.h"

#include <histedit.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

enum {
	HISTORY_LINES = 1000
};

static const struct editor_client *served;
static bool was_cancelled;

static char *get_prompt(EditLine *editor UNUSED)
{
	return (char *)served->prompt(served->context);
}

/* Returns false if the line is given up. */
static bool await_key(EditLine *editor)
{
	enum editor_event event;

	while ((event = served->wait(served->context)) == EDITOR_NEWS) {
		fputs("\r\033[K", stdout);
		fflush(stdout);
		served->print_news(served->context);
		el_set(editor, EL_REFRESH);
	}
	was_cancelled = event == EDITOR_CANCEL;
	return !was_cancelled;
}

static int get_character(EditLine *editor, wchar_t *character)
{
	mbstate_t state = { 0 };

	for (char byte; await_key(editor) && read(STDIN_FILENO, &byte, 1) == 1;) {
		size_t size = mbrtowc(character, &byte, 1, &state);
		if (size <= 1)
			return 1;
		if (size == (size_t)-1)
			state = (mbstate_t){ 0 };
	}
	return 0;
}

static void remember(History *history_lines, const char *line)
{
	HistEvent event;

	if (!line[strspn(line, " \t\n")])
		return;
	history(history_lines, &event, H_ENTER, line);
	if (served->history_path)
		history(history_lines, &event, H_SAVE, served->history_path);
}

static void converse(EditLine *editor, History *history_lines)
{
	for (bool goes_on = true; goes_on;) {
		int length;
		/* libedit does this after the prompt, too late to keep early keys from echoing. */
		el_set(editor, EL_PREP_TERM, 1);
		const char *line = el_gets(editor, &length);

		if (line && !was_cancelled)
			remember(history_lines, line);
		else
			putchar('\n');
		goes_on = (line || was_cancelled) &&
			  served->take_line(served->context, was_cancelled ? NULL : line);
	}
}

struct error *editor_run(const struct editor_client *client)
{
	HistEvent event;

	served = client;
	setlocale(LC_CTYPE, "");
	EditLine *editor = el_init("tarry", stdin, stdout, stderr);
	History *history_lines = editor ? history_init() : NULL;
	if (!history_lines)
		return error_new("cannot set up the terminal");
	history(history_lines, &event, H_SETSIZE, HISTORY_LINES);
	history(history_lines, &event, H_SETUNIQUE, true);
	if (served->history_path)
		history(history_lines, &event, H_LOAD, served->history_path);
	el_set(editor, EL_EDITOR, "emacs");
	el_set(editor, EL_HIST, history, history_lines);
	el_set(editor, EL_PROMPT, get_prompt);
	el_set(editor, EL_GETCFN, get_character);
	el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
	el_source(editor, NULL);
	converse(editor, history_lines);
	history_end(history_lines);
	el_end(editor);
	return NULL;
}
