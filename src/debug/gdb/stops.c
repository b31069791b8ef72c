#include "debug/gdb/stops.h"

#include <inttypes.h>

#include "base/file.h"
#include "debug/gdb/answers.h"
#include "debug/gdb/backtrace.h"
#include "model/short_name.h"

bool stops_are_untold(const struct session *session)
{
	vector_each(inferior, &session->inferiors)
		if ((*inferior)->stop.kind)
			return true;
	return false;
}

/* 0 for one of ours, like that at main. */
static uint64_t session_number(const struct inferior *inferior, const char *number)
{
	const uint64_t *known =
		map_find(&inferior->breakpoints, (uint32_t)strtoul(number, NULL, 10), 0);
	return known ? *known : 0;
}

static void add_watch(text_buffer *text, const struct inferior *inferior,
		      const struct mi_value *stop)
{
	const struct mi_value *value = mi_find(stop, "value"), *watch = mi_find(stop, "wpt");

	if (!watch->name)
		watch = mi_find(stop, mi_find(stop, "hw-rwpt")->name ? "hw-rwpt" : "hw-awpt");
	buffer_add_format(text, "Watchpoint %" PRIu64 ": %s ",
			  session_number(inferior, mi_text(watch, "number")),
			  mi_text(watch, "exp"));
	if (*mi_text(value, "old"))
		buffer_add_format(text, "changed from %s to %s,", mi_text(value, "old"),
				  mi_text(value, "new"));
	else
		buffer_add_format(text, "is %s%s,", mi_text(value, "value"), mi_text(value, "new"));
}

static void add_reason(text_buffer *text, const struct inferior *inferior)
{
	const struct mi_value *stop = &inferior->stop.value;
	const char *reason = mi_text(stop, "reason");
	uint64_t breakpoint = session_number(inferior, mi_text(stop, "bkptno"));

	if (breakpoint)
		buffer_add_format(text, "Breakpoint %" PRIu64, breakpoint);
	else if (strstr(reason, "watchpoint-trigger"))
		add_watch(text, inferior, stop);
	else if (strcmp(reason, "watchpoint-scope") == 0)
		buffer_add_text(text, "A watched variable has ceased to be,");
	else if (*mi_text(stop, "signal-name") == 'S')
		buffer_add_format(text, "%s (%s)", mi_text(stop, "signal-name"),
				  mi_text(stop, "signal-meaning"));
	else if (*mi_text(stop, "msg"))
		buffer_add_format(text, "%s Stopped", mi_text(stop, "msg"));
	else if (*mi_text(stop, "return-value"))
		buffer_add_format(text, "Returned %s,", mi_text(stop, "return-value"));
	else
		buffer_add_text(text, "Stopped");
}

static void add_source(text_buffer *text, const struct mi_value *frame)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	uint64_t wanted = strtoull(mi_text(frame, "line"), NULL, 10);

	error_free(wanted ? mapped_file_open(&file, mi_text(frame, "fullname")) : NULL);
	const char *at = (const char *)file.bytes, *end = at ? at + file.size : NULL;
	for (uint64_t line = 1; at && line < wanted; line++)
		if ((at = memchr(at, '\n', end - at)))
			at++;
	while (at && at < end && (*at == ' ' || *at == '\t'))
		at++;
	for (vector_push(text, '\n'); at && at < end && *at != '\n' && *at != '\r'; at++)
		vector_push(text, *at);
}

static void add_function(text_buffer *text, const char *words, const char *function)
{
	scoped(free_pointer) char *name = spoken_name(function);
	buffer_add_format(text, "%s %s", words, name);
}

/* Unlike at a breakpoint or after a step, the rank stands wherever it happened to be. */
static bool is_by_chance(const struct inferior *inferior)
{
	const char *reason = mi_text(&inferior->stop.value, "reason");
	return !*reason || strcmp(reason, "signal-received") == 0;
}

static char *describe_stop(struct session *session, struct inferior *inferior)
{
	scoped(backtrace_release) struct backtrace stack = backtrace_of(inferior);
	const struct named_frame *frames = stack.frames.items;
	size_t count = stack.frames.count, call = frames_find_mpi_call(frames, count);
	text_buffer text = { 0 };

	add_reason(&text, inferior);
	if (!count)
		return buffer_text(&text);

	size_t shown = is_by_chance(inferior) ? (size_t)(frames_find_own(frames, count) - frames)
					      : count - 1;
	if (shown + 1 < count)
		add_function(&text, " in",
			     call < count ? frames_call_name(frames[call].function)
					  : frames[shown + 1].function);
	add_function(&text, shown + 1 < count ? ", called from" : " in", frames[shown].function);
	if (frames[shown].line) {
		buffer_add_format(&text, " at %s", frames[shown].line);
		add_source(&text, stack.values.items[shown]);
	}
	session_send(session, inferior, "-stack-select-frame %zu", count - 1 - shown);
	return buffer_text(&text);
}

static char *describe_end(const struct mi_value *stop)
{
	if (*mi_text(stop, "signal-name"))
		return text_format("Killed by %s (%s)", mi_text(stop, "signal-name"),
				   mi_text(stop, "signal-meaning"));
	if (strcmp(mi_text(stop, "reason"), "lost") == 0)
		return text_copy("Ended from outside, together with its gdb");
	return text_format("Exited with status %ld", strtol(mi_text(stop, "exit-code"), NULL, 8));
}

void stops_tell(struct session *session)
{
	scoped(vector_release) inferior_list fresh = { 0 }, interrupted = { 0 };
	scoped(answers_release) struct answers answers = { 0 };

	vector_each(inferior, &session->inferiors) {
		if ((*inferior)->stop.kind)
			vector_push(&fresh, *inferior);
		if ((*inferior)->stop.kind && !*mi_text(&(*inferior)->stop.value, "reason"))
			vector_push(&interrupted, *inferior);
	}

	scoped(vector_release) inferior_list stopped = inferiors_in(&fresh, INFERIOR_STOPPED);
	session_ask(session, &interrupted, "-thread-select 1");
	session_ask(session, &stopped, LIST_FRAMES);
	vector_each(item, &fresh) {
		struct inferior *inferior = *item;
		free(inferior->status);
		inferior->status = inferior->state == INFERIOR_GONE
					   ? describe_end(&inferior->stop.value)
					   : describe_stop(session, inferior);
		answers_add(&answers, inferior->rank, inferior->status);
		/* A temporary breakpoint keeps its number until now. */
		if (strcmp(mi_text(&inferior->stop.value, "disp"), "del") == 0)
			map_remove(&inferior->breakpoints,
				   (uint32_t)strtoul(mi_text(&inferior->stop.value, "bkptno"), NULL,
						     10),
				   0);
		mi_release(&inferior->stop);
	}
	session_await(session, &stopped);
	session_flush(session);
	answers_print(&answers);
}

void stops_print_status(const inferior_list *inferiors)
{
	scoped(answers_release) struct answers answers = { 0 };

	vector_each(item, inferiors) {
		const struct inferior *inferior = *item;
		scoped(free_pointer) char *running =
			inferior->blocking_call
				? text_format("Running, but blocked in %s", inferior->blocking_call)
				: text_copy("Running");
		answers_add(&answers, inferior->rank, inferior->state == INFERIOR_RUNNING ? running : inferior->status ?: "Stopped");
	}
	answers_print(&answers);
}
