#include "debug/gdb/breakpoints.h"

#include <inttypes.h>
#include <string.h>

#include "debug/gdb/answers.h"

static char *describe(const struct mi_value *breakpoint, size_t number)
{
	const struct mi_value *locations = mi_find(breakpoint, "locations");
	const struct mi_value *first = locations->items.count ? locations->items.items : breakpoint;
	const char *type = mi_text(breakpoint, "type");
	const char *noun = strstr(type, "watchpoint")	  ? "Watchpoint"
			   : strcmp(type, "dprintf") == 0 ? "Log point"
							  : "Breakpoint";

	if (*mi_text(breakpoint, "pending"))
		return text_format(
			"%s %zu is pending: no code that is loaded so far has such a place", noun,
			number);
	if (*mi_text(first, "line"))
		return text_format("%s %zu at %s:%s%s", noun, number,
				   basename(mi_text(first, "file")), mi_text(first, "line"),
				   locations->items.count > 1 ? ", and in other copies of that code"
							      : "");
	return text_format("%s %zu on %s%s", noun, number, mi_text(breakpoint, "what"),
			   mi_text(first, "at"));
}

bool breakpoints_adopt(struct session *session, const inferior_list *chosen, const char *command)
{
	scoped(answers_release) struct answers answers = { 0 };
	size_t number = session->breakpoints.count + 1;
	bool is_made = false;

	vector_each(item, chosen) {
		struct inferior *inferior = *item;
		const struct mi_value *breakpoint =
			mi_find(&inferior->new_breakpoint.value, "bkpt");
		if (!breakpoint->name) {
			answers_add(&answers, inferior->rank, inferior_failure(inferior) ?: "");
			continue;
		}
		scoped(free_pointer) char *text = describe(breakpoint, number);
		answers_add(&answers, inferior->rank, text);
		*map_slot(&inferior->breakpoints,
			  (uint32_t)strtoul(mi_text(breakpoint, "number"), NULL, 10), 0) = number;
		/* gdb would name our own breakpoint if both were at one address. */
		inferior_unblock(inferior);
		is_made = true;
	}
	if (is_made) {
		vector_push(&session->breakpoints, text_copy(command));
		answers_print(&answers);
	}
	return is_made;
}

struct error *breakpoints_log_command(const char *arguments, char **command)
{
	const char *open = strchr(arguments, '"'), *close = open;
	int length = open ? (int)(open - arguments) : 0;

	while (close && *++close && *close != '"')
		close += *close == '\\' && close[1];
	while (length && strchr(" \t,", arguments[length - 1]))
		length--;
	if (!length || !close || !*close)
		return error_new(
			"log needs a place and a format, as in: log heat.c:12 \"t = %%g\", t");
	*command = text_format("dprintf %.*s,\"%c%.*s%c%s", length, arguments, LOG_BEGIN,
			       (int)(close - open - 1), open + 1, LOG_END, close);
	return NULL;
}

/* 0 if the rank does not have it. */
static uint64_t own_number(const struct inferior *inferior, uint64_t number)
{
	const struct map *numbers = &inferior->breakpoints;

	for (size_t i = 0; i < numbers->capacity; i++)
		if (numbers->entries[i].first != MAP_VACANT && numbers->entries[i].value == number)
			return numbers->entries[i].first;
	return 0;
}

struct error *breakpoints_send(struct session *session, const inferior_list *chosen,
			       const char *verb, const char *arguments, bool takes_one)
{
	scoped(vector_release) VECTOR(uint64_t) numbers = { 0 };
	scoped(vector_release) inferior_list asked = { 0 };
	char *rest = (char *)arguments;

	while (*rest && !(takes_one && numbers.count)) {
		uint64_t number = vector_push(&numbers, strtoull(rest, &rest, 10));
		if (!number || number > session->breakpoints.count)
			return error_new("%s needs numbers that 'info breakpoints' lists, not '%s'",
					 verb, arguments);
	}
	for (size_t i = 0; !*arguments && !takes_one && i < session->breakpoints.count; i++)
		vector_push(&numbers, i + 1);
	vector_each(inferior, chosen) {
		scoped(vector_release) text_buffer command = { 0 };
		buffer_add_text(&command, verb);
		vector_each(number, &numbers)
			if (own_number(*inferior, *number))
				buffer_add_format(&command, " %" PRIu64,
						  own_number(*inferior, *number));
		if (command.count == strlen(verb))
			continue;
		buffer_add_text(&command, rest);
		session_send_console(session, vector_push(&asked, *inferior),
				     buffer_text(&command));
	}
	session_await(session, &asked);
	/* gdb would speak of them by its own numbers. */
	vector_each(inferior, &asked)
		(*inferior)->console.count = 0;
	answers_print_replies(&asked);
	return NULL;
}

void breakpoints_print(const struct session *session, const inferior_list *chosen)
{
	scoped(answers_release) struct answers answers = { 0 };

	for (size_t i = 0; i < session->breakpoints.count; i++) {
		scoped(free_pointer) char *text =
			text_format("%zu: %s", i + 1, session->breakpoints.items[i]);
		vector_each(inferior, chosen)
			if (own_number(*inferior, i + 1))
				answers_add(&answers, (*inferior)->rank, text);
	}
	answers_print(&answers);
	if (!answers.list.count)
		puts("There are no breakpoints.");
}
