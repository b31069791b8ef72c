#include "debug/gdb/prompt.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/plugin.h"
#include "base/printable.h"
#include "base/text.h"
#include "debug/editor/editor.h"
#include "debug/gdb/commands.h"
#include "debug/gdb/stops.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Ranks that stop at about the same time are told of together. */
#define GATHERING_NS (NS_PER_SECOND / 5)

enum {
	NAP_MS = 50
};

static char *prompt_text(const struct session *session)
{
	scoped(free_pointer) char *ranks = ranges_format(&session->focus, 4);
	return text_format("(tarry%s%s) ", *ranks ? " " : "", ranks);
}

/* Without a comment, and the blanks around it. */
static char *trim(char *line)
{
	size_t length = strlen(line);

	while (length && isspace((unsigned char)line[length - 1]))
		line[--length] = '\0';
	if (starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	line += strspn(line, " \t");
	return *line == '#' ? line + strlen(line) : line;
}

static void tell_news(void *session)
{
	session_flush(session);
	stops_tell(session);
}

bool prompt_run_line(struct session *session, const char *line, unsigned *failures)
{
	scoped(free_pointer) char *copy = text_copy(line), *prompt = prompt_text(session);
	scoped(vector_release) text_buffer echo = { 0 };
	const char *command = trim(copy);

	if (!*command)
		return true;
	tell_news(session);
	buffer_add_printable(&echo, command);
	printf("%s%s\n", prompt, buffer_text(&echo));
	fflush(stdout);

	enum command_outcome outcome = command_execute(session, command);
	*failures += outcome == COMMAND_FAILED;
	return outcome != COMMAND_QUITS && !session_terminated && !session_interrupted;
}

bool prompt_run_script(struct session *session, int descriptor, unsigned *failures)
{
	scoped(vector_release) text_buffer line = { 0 };

	while (!session_terminated && !session_interrupted) {
		char next = '\n';
		if (!session_listen(session, NAP_MS, descriptor)) {
			tell_news(session);
			continue;
		}
		bool has_ended = read(descriptor, &next, 1) != 1;
		if (next != '\n') {
			vector_push(&line, next);
			continue;
		}
		bool goes_on = prompt_run_line(session, buffer_text(&line), failures);
		if (has_ended || !goes_on)
			return goes_on;
		line.count = 0;
	}
	return false;
}

static enum editor_event await_key(void *context)
{
	struct session *session = context;

	for (;;) {
		bool has_key = session_listen(session, NAP_MS, STDIN_FILENO);
		if (session_interrupted || session_terminated)
			return EDITOR_CANCEL;
		if (has_key)
			return EDITOR_KEY;
		if (session->pending[0].count || session->pending[1].count ||
		    (stops_are_untold(session) &&
		     clock_ns(CLOCK_MONOTONIC) - session->news_ns > GATHERING_NS))
			return EDITOR_NEWS;
	}
}

struct conversation {
	struct session *session;
	char *prompt, *repeated;
};

static const char *get_prompt(void *context)
{
	struct conversation *conversation = context;

	free(conversation->prompt);
	return conversation->prompt = prompt_text(conversation->session);
}

static enum editor_event on_idle(void *context)
{
	return await_key(((struct conversation *)context)->session);
}

static void on_news(void *context)
{
	tell_news(((struct conversation *)context)->session);
}

static bool on_line(void *context, const char *line)
{
	struct conversation *conversation = context;
	scoped(free_pointer) char *copy = text_copy(line ?: "interrupt");
	scoped(free_pointer) char *command = text_copy(*trim(copy) ? trim(copy) : conversation->repeated ?: "");

	session_interrupted = false;
	if (session_terminated || !*command)
		return !session_terminated;
	on_news(conversation);

	enum command_outcome outcome = command_execute(conversation->session, command);
	free(conversation->repeated);
	conversation->repeated = outcome == COMMAND_STEPPED ? take(&command) : NULL;
	session_interrupted = false;
	return outcome != COMMAND_QUITS && !session_terminated;
}

/* NULL if the user has no home. */
static char *history_path(void)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
	char *path = state && *state ? text_format("%s/tarry/debug-history", state)
		     : home && *home ? text_format("%s/.local/state/tarry/debug-history", home)
				     : NULL;

	for (char *slash = path; slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, S_IRWXU);
	}
	return path;
}

struct error *prompt_converse(struct session *session)
{
	struct conversation conversation = { session };
	scoped(free_pointer) char *history = history_path();
	struct editor_client client = { &conversation, history, get_prompt,
					on_idle,       on_news, on_line };
	struct error *err = PLUGIN_CALL("editor", editor_run, &client);

	free(conversation.prompt);
	free(conversation.repeated);
	return err;
}
