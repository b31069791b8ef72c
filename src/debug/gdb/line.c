#include "debug/gdb/line.h"

#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"

enum {
	PIECE = 1 << 16
};

void inferior_tell(const struct inferior *inferior, uint64_t token, const char *command)
{
	scoped(free_pointer) char *text = text_format("%" PRIu64 "%s\n", token, command);
	send(inferior->line, text, strlen(text), MSG_NOSIGNAL);
}

void inferior_tell_console(const struct inferior *inferior, uint64_t token, const char *command)
{
	scoped(vector_release) text_buffer text = { 0 };

	buffer_add_text(&text, "-interpreter-exec console ");
	mi_quote(&text, command);
	inferior_tell(inferior, token, buffer_text(&text));
}

static bool begin_command(struct session *session, struct inferior *inferior)
{
	mi_release(&inferior->reply);
	mi_release(&inferior->new_breakpoint);
	inferior->console.count = 0;
	if (inferior->line < 0 || inferior->awaited_token)
		return false;
	inferior->awaited_token = ++session->last_token;
	return true;
}

void session_send(struct session *session, struct inferior *inferior, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	scoped(free_pointer) char *command = text_vformat(format, arguments);
	va_end(arguments);

	if (begin_command(session, inferior))
		inferior_tell(inferior, inferior->awaited_token, command);
}

void session_send_console(struct session *session, struct inferior *inferior, const char *command)
{
	if (begin_command(session, inferior))
		inferior_tell_console(inferior, inferior->awaited_token, command);
}

const char *inferior_failure(const struct inferior *inferior)
{
	if (!inferior->reply.kind)
		return inferior->line < 0 ? "It has ended."
					  : "Its gdb is busy, and has not answered yet.";
	return strcmp(inferior->reply.value.name, "error") == 0
		       ? mi_text(&inferior->reply.value, "msg")
		       : NULL;
}

void inferior_unblock(struct inferior *inferior)
{
	scoped(free_pointer) char *command =
		text_format("-break-delete %" PRIu64, inferior->sentinel);

	if (inferior->sentinel)
		inferior_tell(inferior, 0, command);
	free(take(&inferior->blocking_call));
	inferior->blocked_ns = inferior->sentinel = 0;
}

static bool is_our_stop(const struct inferior *inferior, const struct mi_value *stop)
{
	return strcmp(mi_text(stop, "signal-name"), STOP_SIGNAL) == 0 ||
	       (inferior->sentinel &&
		strtoull(mi_text(stop, "bkptno"), NULL, 10) == inferior->sentinel);
}

bool inferior_was_interrupted(const struct inferior *inferior)
{
	return inferior->stop.kind && !inferior->stop.value.items.count;
}

/* The launcher waits for gdb, and takes its exit status for the program's. */
static void pass_on_exit(const struct inferior *inferior, const struct mi_value *stop)
{
	long status =
		*mi_text(stop, "signal-name") ? 1 : strtol(mi_text(stop, "exit-code"), NULL, 8);
	scoped(free_pointer) char *command = text_format("quit %ld", status);

	inferior_tell_console(inferior, 0, command);
}

static void take_stop(struct session *session, struct inferior *inferior, struct mi_record *record)
{
	bool is_ours = is_our_stop(inferior, &record->value);
	bool has_exited = starts_with(mi_text(&record->value, "reason"), "exited");

	inferior_unblock(inferior);
	inferior->complaint.count = 0;
	if (is_ours && !inferior->wants_stop && !inferior->is_stepping) {
		inferior_tell(inferior, 0, "-exec-continue");
		return;
	}
	if (has_exited)
		pass_on_exit(inferior, &record->value);
	inferior->state = has_exited ? INFERIOR_GONE : INFERIOR_STOPPED;
	inferior->wants_stop = false;
	mi_release(&inferior->stop);
	inferior->stop = is_ours ? mi_parse("*stopped") : *record;
	if (!is_ours) {
		*record = (struct mi_record){ 0 };
		session->news_ns = clock_ns(CLOCK_MONOTONIC);
	}
}

static void take_library(struct inferior *inferior, const struct mi_value *library)
{
	vector_each(range, &mi_find(library, "ranges")->items)
		vector_push(&inferior->libraries,
			    (struct library){ strtoull(mi_text(range, "from"), NULL, 0),
					      strtoull(mi_text(range, "to"), NULL, 0),
					      text_copy(mi_text(library, "target-name")) });
}

static void take_news(struct session *session, struct inferior *inferior, struct mi_record *record)
{
	const char *class = record->value.name;

	if (strcmp(class, "stopped") == 0) {
		take_stop(session, inferior, record);
	} else if (strcmp(class, "running") == 0) {
		inferior->state = INFERIOR_RUNNING;
	} else if (strcmp(class, "thread-group-started") == 0) {
		inferior->pid = (pid_t)strtol(mi_text(&record->value, "pid"), NULL, 10);
	} else if (strcmp(class, "library-loaded") == 0) {
		take_library(inferior, &record->value);
		session->news_ns = clock_ns(CLOCK_MONOTONIC);
	} else if (strcmp(class, "breakpoint-deleted") == 0) {
		const char *id = mi_text(&record->value, "id");
		if (strcmp(id, mi_text(&inferior->stop.value, "bkptno")) != 0)
			map_remove(&inferior->breakpoints, (uint32_t)strtoul(id, NULL, 10), 0);
	} else if (strcmp(class, "breakpoint-created") == 0 && !inferior->new_breakpoint.kind) {
		inferior->new_breakpoint = *record;
		*record = (struct mi_record){ 0 };
	}
}

static void end_log_line(struct session *session, struct inferior *inferior)
{
	char *rest = buffer_text(&inferior->log) + 1;

	for (char *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
		buffer_add_format(&session->pending[0], "[%u] ", inferior->rank);
		buffer_add_printable(&session->pending[0], line);
		vector_push(&session->pending[0], '\n');
	}
	inferior->log.count = 0;
}

static void take_text(struct session *session, struct inferior *inferior, const char *text)
{
	for (; *text; text++) {
		if (*text == LOG_END && inferior->log.count)
			end_log_line(session, inferior);
		else if (*text == LOG_BEGIN || inferior->log.count)
			vector_push(&inferior->log, *text);
		else if (inferior->awaited_token)
			vector_push(&inferior->console, *text);
	}
}

/* An error while a rank runs, as in a log point's value, stops it with no news of that. */
static void take_complaint(struct inferior *inferior, const char *text)
{
	if (inferior->state != INFERIOR_RUNNING || inferior->awaited_token)
		return;
	buffer_add(&inferior->complaint, text, strcspn(text, "\n"));
	inferior_tell(inferior, TOKEN_OF_CHECK, "-thread-info");
}

static void take_check(struct session *session, struct inferior *inferior,
		       const struct mi_value *reply)
{
	scoped(vector_release) text_buffer line = { 0 };
	bool runs = !inferior->complaint.count || !mi_find(reply, "threads")->items.count;

	vector_each(thread, &mi_find(reply, "threads")->items)
		runs |= strcmp(mi_text(thread, "state"), "running") == 0;
	buffer_add_text(&line, "*stopped,reason=\"error\",msg=");
	mi_quote(&line, buffer_text(&inferior->complaint));
	inferior->complaint.count = 0;

	scoped(mi_release) struct mi_record stop = mi_parse(buffer_text(&line));
	if (!runs)
		take_stop(session, inferior, &stop);
}

static void take_line(struct session *session, struct inferior *inferior, const char *line)
{
	scoped(mi_release) struct mi_record record = mi_parse(line);

	if (record.kind == '~') {
		take_text(session, inferior, record.value.text);
	} else if (record.kind == '&') {
		take_complaint(inferior, record.value.text);
	} else if (record.kind == '^' && record.token == TOKEN_OF_CHECK) {
		take_check(session, inferior, &record.value);
	} else if (record.kind == '*' || record.kind == '=') {
		take_news(session, inferior, &record);
	} else if (record.kind == '^' && record.token && record.token == inferior->awaited_token) {
		if (strcmp(record.value.name, "running") == 0)
			inferior->state = INFERIOR_RUNNING;
		inferior->awaited_token = 0;
		inferior->reply = record;
		record = (struct mi_record){ 0 };
	}
}

bool buffer_read_more(int descriptor, text_buffer *buffer)
{
	vector_reserve(buffer, buffer->count + PIECE);

	ssize_t size = read(descriptor, buffer->items + buffer->count, PIECE);
	buffer->count += MAX(size, 0);
	return size > 0;
}

static void hang_up(struct inferior *inferior)
{
	descriptor_release(&inferior->line);
	inferior->line = -1;
	inferior->awaited_token = 0;
	if (inferior->state != INFERIOR_GONE) {
		mi_release(&inferior->stop);
		inferior->stop = mi_parse("*stopped,reason=\"lost\"");
	}
	inferior->state = INFERIOR_GONE;
}

void inferior_hear(struct session *session, struct inferior *inferior)
{
	text_buffer *unread = &inferior->unread;
	size_t start = 0, searched = unread->count;
	bool goes_on = buffer_read_more(inferior->line, unread);

	for (char *end; (end = memchr(unread->items + searched, '\n', unread->count - searched));) {
		*end = '\0';
		take_line(session, inferior, unread->items + start);
		searched = start = end + 1 - unread->items;
	}
	memmove(unread->items, unread->items + start, unread->count -= start);
	if (!goes_on)
		hang_up(inferior);
}

void inferior_free(struct inferior *inferior)
{
	descriptor_release(&inferior->line);
	if (inferior->own_gdb) {
		kill(inferior->own_gdb, SIGTERM);
		waitpid(inferior->own_gdb, NULL, inferior->line < 0 ? 0 : WNOHANG);
	}
	vector_each(library, &inferior->libraries)
		free(library->path);
	vector_release(&inferior->libraries);
	vector_release(&inferior->unread);
	vector_release(&inferior->log);
	vector_release(&inferior->complaint);
	vector_release(&inferior->console);
	mi_release(&inferior->reply);
	mi_release(&inferior->new_breakpoint);
	mi_release(&inferior->stop);
	map_release(&inferior->breakpoints);
	free(inferior->status);
	free(inferior->blocking_call);
	free(inferior);
}
