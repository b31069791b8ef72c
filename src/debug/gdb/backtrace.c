#include "debug/gdb/backtrace.h"

#include "report/formats.h"

/* What stands for the path of the program, of which gdb does not tell with each frame. */
#define PROGRAM "/"

struct named_frame backtrace_frame(const struct inferior *inferior, const struct mi_value *frame)
{
	uint64_t address = strtoull(mi_text(frame, "addr"), NULL, 0);
	struct named_frame named = { mi_text(frame, "func"), NULL, PROGRAM };

	vector_each(library, &inferior->libraries)
		if (address >= library->start && address < library->end)
			named.binary = library->path;
	return named;
}

struct backtrace backtrace_of(const struct inferior *inferior)
{
	const struct mi_value *stack = mi_find(&inferior->reply.value, "stack");
	struct backtrace backtrace = { 0 };

	for (size_t i = stack->items.count; i--;) {
		const struct mi_value *value = &stack->items.items[i];
		struct named_frame frame = backtrace_frame(inferior, value);
		if (*mi_text(value, "line"))
			frame.line =
				vector_push(&backtrace.texts,
					    text_format("%s:%s", basename(mi_text(value, "file")),
							mi_text(value, "line")));
		vector_push(&backtrace.frames, frame);
		vector_push(&backtrace.values, value);
	}
	return backtrace;
}

void backtrace_release(struct backtrace *backtrace)
{
	text_list_release(&backtrace->texts);
	vector_release(&backtrace->frames);
	vector_release(&backtrace->values);
}

static void add_stacks(struct stack_tree *stacks, const inferior_list *inferiors, uint32_t thread)
{
	vector_each(inferior, inferiors) {
		scoped(backtrace_release) struct backtrace backtrace = backtrace_of(*inferior);
		scoped(vector_release) stack_frames shown = { 0 };

		frames_show(backtrace.frames.items,
			    frames_trim(backtrace.frames.items, backtrace.frames.count), false,
			    &shown);
		if (shown.count)
			stack_tree_add(stacks, (*inferior)->rank, thread, &shown);
	}
}

/* gdb numbers threads from 1, and never uses a number again. */
static void add_all_threads(struct session *session, struct stack_tree *stacks,
			    const inferior_list *stopped)
{
	scoped(map_release) struct map ids = { 0 }; /* (rank, our number) -> gdb's */
	size_t most = 0;

	session_ask(session, stopped, "-thread-list-ids");
	vector_each(inferior, stopped) {
		const struct mi_value *list = mi_find(&(*inferior)->reply.value, "thread-ids");
		for (size_t i = 0; i < list->items.count; i++)
			*map_slot(&ids, (*inferior)->rank, i) =
				strtoull(list->items.items[i].text ?: "", NULL, 10);
		most = MAX(most, list->items.count);
	}
	for (uint32_t thread = 0; thread < most; thread++) {
		vector_each(inferior, stopped)
			session_send(session, *inferior,
				     "-stack-list-frames --thread %u --no-frame-filters 0 2000",
				     (uint32_t)*map_slot(&ids, (*inferior)->rank, thread));
		session_await(session, stopped);
		add_stacks(stacks, stopped, thread);
	}
}

void backtrace_print(struct session *session, const inferior_list *stopped, bool of_all_threads)
{
	scoped(stack_tree_release) struct stack_tree stacks;
	scoped(document_release) struct document document = { 0 };

	stack_tree_init(&stacks);
	if (of_all_threads) {
		add_all_threads(session, &stacks, stopped);
	} else {
		session_ask(session, stopped, LIST_FRAMES);
		add_stacks(&stacks, stopped, 0);
	}
	stack_tree_show(&stacks, &document, NULL, NULL, "ranks");
	write_text(&document, &(struct output){ stdout, screen_of(stdout) });
}
