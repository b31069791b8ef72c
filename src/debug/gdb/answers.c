#include "debug/gdb/answers.h"

#include <string.h>

#include "base/printable.h"

void answers_add(struct answers *answers, uint32_t rank, const char *text)
{
	if (!*text)
		return;

	uint64_t *number = map_slot(&answers->indices, 0, hash_bytes(0, text, strlen(text)));
	if (!*number) {
		vector_push(&answers->list, (struct answer){ text_copy(text) });
		*number = answers->list.count;
	}
	ranges_add(&answers->list.items[*number - 1].ranks, rank);
}

static void print_answer(const struct answer *answer)
{
	scoped(free_pointer) char *ranks = ranges_format(&answer->ranks, SIZE_MAX),
				  *copy = text_copy(answer->text);
	scoped(vector_release) text_buffer text = { 0 };
	char *rest = copy;

	for (char *tab = copy; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	for (char *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
		buffer_add_format(&text, line == copy ? "[%s] " : "    ", ranks);
		buffer_add_printable(&text, line);
		vector_push(&text, '\n');
	}
	fputs(buffer_text(&text), stdout);
}

void answers_print(const struct answers *answers)
{
	vector_each(answer, &answers->list)
		print_answer(answer);
	fflush(stdout);
}

void answers_release(struct answers *answers)
{
	vector_each(answer, &answers->list) {
		free(answer->text);
		vector_release(&answer->ranks);
	}
	vector_release(&answers->list);
	map_release(&answers->indices);
}

/* The number in "$3 = 1.5" differs between ranks that were asked different things before. */
static const char *without_history_number(const char *text)
{
	const char *end = *text == '$' ? text + 1 + strspn(text + 1, "0123456789") : text;
	return end > text + 1 && strncmp(end, " = ", 3) == 0 ? end + 3 : text;
}

bool answers_print_replies(const inferior_list *inferiors)
{
	scoped(answers_release) struct answers answers = { 0 };
	bool has_success = false;

	vector_each(inferior, inferiors) {
		const char *failure = inferior_failure(*inferior);
		has_success |= !failure;
		answers_add(&answers, (*inferior)->rank,
			    failure ?: without_history_number(buffer_text(&(*inferior)->console)));
	}
	answers_print(&answers);
	return has_success;
}
