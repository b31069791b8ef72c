#include "host/counter.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "host/generic.h"
#include "host/helper.h"
#include "host/kernel_events.h"

enum {
	PRECISION_LIMIT = 3
};

void counter_release(struct counter *counter)
{
	free(counter->name);
	free(counter->base);
	vector_release(&counter->terms);
	error_free(counter->refusal);
	*counter = (struct counter){ 0 };
}

void counters_release(counter_list *counters)
{
	vector_each(counter, counters)
		counter_release(counter);
	vector_release(counters);
}

size_t counters_term_count(const counter_list *counters)
{
	size_t count = 0;

	vector_each(counter, counters)
		count += counter->terms.count;
	return count;
}

static struct error *parse_period(struct counter *counter, const char *text)
{
	bool is_frequency = *text == 'f';
	char *end;

	errno = 0;
	double number = strtod(text + is_frequency, &end);
	if (!isdigit((unsigned char)text[is_frequency]) || *end || errno || number < 1 ||
	    number > 1e18)
		return error_new("'%s@%s': after @ comes a period, or f and a frequency",
				 counter->name, text);
	*(is_frequency ? &counter->frequency_hz : &counter->period) = (uint64_t)number;
	return NULL;
}

static void apply_modifiers(struct counter *counter, const char *modifiers)
{
	int precision = 0;

	counter->in_user |= !!strchr(modifiers, 'u');
	counter->in_kernel |= !!strchr(modifiers, 'k');
	for (const char *letter = modifiers; *letter; letter++)
		precision += *letter == 'p';
	if (precision)
		counter->precision = MIN(precision, PRECISION_LIMIT);
}

static struct error *parse_word(struct counter *counter, char *word)
{
	char *period = word;

	*counter =
		(struct counter){ text_copy(strsep(&period, "@")), .precision = PRECISION_HIGHEST };
	size_t length = length_without_modifiers(counter->name);
	counter->base = text_format("%.*s", (int)length, counter->name);
	apply_modifiers(counter, counter->name + length);
	for (const char *letter = counter->name; *letter; letter++)
		if (!isgraph((unsigned char)*letter))
			return error_new("'%s' is not the name of an event", counter->name);
	if (!length)
		return error_new("an event needs a name");
	return period ? parse_period(counter, period) : NULL;
}

/* A comma between the slashes of PMU/TERMS/ does not end it. */
static size_t word_length(const char *words)
{
	size_t length = strcspn(words, ",/");
	const char *closing = words[length] == '/' && !starts_with(words, "mem:")
				      ? strchr(words + length + 1, '/')
				      : NULL;

	if (closing)
		length = closing - words;
	return length + strcspn(words + length, ",");
}

struct counter *counters_find(const counter_list *counters, const char *name)
{
	vector_each(counter, counters)
		if (strcasecmp(counter->name, name) == 0)
			return counter;
	return NULL;
}

struct error *counters_add(counter_list *counters, const char *words, bool optional)
{
	do {
		words += *words == '{';
		size_t length = word_length(words);
		bool ends_group = length && words[length - 1] == '}';
		scoped(free_pointer) char *word =
			text_format("%.*s", (int)length - ends_group, words);
		scoped(counter_release) struct counter counter = { 0 };

		TRY(parse_word(&counter, trim_spaces(word)));
		counter.optional = optional;
		struct counter *earlier = counters_find(counters, counter.name);
		if (counters->count >= TERM_LIMIT)
			return error_new("there are over %d events", TERM_LIMIT);
		if (earlier && !earlier->optional) {
			/* The first mention stands. */
		} else if (earlier) {
			counter_release(earlier);
			*earlier = counter;
			counter = (struct counter){ 0 };
		} else {
			vector_push(counters, counter);
			counter = (struct counter){ 0 };
		}
		words += length;
	} while (*words++);
	return NULL;
}

static bool is_preset(const struct counter *counter)
{
	return strncasecmp(counter->base, "PAPI_", strlen("PAPI_")) == 0;
}

static void refuse(struct counter *counter, struct error *cause)
{
	if (cause && !counter->refusal)
		counter->refusal = cause;
	else
		error_free(cause);
}

/* A line is NAME, then either FACTOR and EVENT or "!" and the cause, with tabs between. */
static void take_answer(counter_list *counters, char *line)
{
	const char *name = strsep(&line, "\t"), *factor = strsep(&line, "\t");

	vector_each(counter, counters) {
		if (!line || strcmp(counter->base, name) != 0)
			continue;
		if (*factor == '!') {
			refuse(counter, error_new("%s", line));
			continue;
		}
		size_t length = length_without_modifiers(line);
		scoped(free_pointer) char *event = text_format("%.*s", (int)length, line);
		apply_modifiers(counter, line + length);
		refuse(counter, kernel_event_resolve(counter, event, strtod(factor, NULL)));
	}
}

static struct error *explain_without_helper(const struct counter *counter, const char *cause)
{
	scoped(vector_release) name_list names = generic_names();
	struct error *unknown = error_unknown("event", counter->base, &names, false);
	struct error *err = error_new("%s (%s)", error_message(unknown), cause);

	error_free(unknown);
	return err;
}

static void ask_for_the_rest(counter_list *counters, const name_list *names)
{
	scoped(vector_release) byte_vector answer = { 0 };
	struct error *err = helper_ask("--encode", names, NULL, &answer);

	for (char *rest = err ? NULL : answer.items, *line; (line = strsep(&rest, "\n"));)
		take_answer(counters, line);
	vector_each(counter, counters)
		if (!counter->terms.count && !counter->refusal)
			refuse(counter, explain_without_helper(counter, err ? error_message(err)
									    : "no answer came"));
	error_free(err);
}

static bool is_listed(const name_list *names, const char *name)
{
	vector_each(listed, names)
		if (strcmp(*listed, name) == 0)
			return true;
	return false;
}

void counters_resolve(counter_list *counters)
{
	scoped(vector_release) name_list unknown = { 0 };

	vector_each(counter, counters) {
		const char *generic = generic_for_preset(counter->base, true);
		struct error *err =
			kernel_event_resolve(counter, generic ? generic : counter->base, 1);
		if (err)
			refuse(counter, error_wrap(err, "cannot count %s", counter->name));
		else if (!counter->terms.count && !is_listed(&unknown, counter->base))
			vector_push(&unknown, counter->base);
		/* As in PAPI. */
		counter->in_user |= is_preset(counter) && !counter->in_kernel;
	}
	if (unknown.count)
		ask_for_the_rest(counters, &unknown);
}
