/* Proposing a filter. */
#include <string.h>

#include "base/printable.h"
#include "report/score/score.h"

static struct error *set_type(struct score_conditions *conditions, const char *type)
{
	conditions->takes_usr = !strcasecmp(type, "usr") || !strcasecmp(type, "both");
	conditions->takes_com = !strcasecmp(type, "com") || !strcasecmp(type, "both");
	return conditions->takes_usr || conditions->takes_com
		       ? NULL
		       : error_new("type is usr, com or both, not '%s'", type);
}

static struct error *set_condition(struct score_conditions *conditions, const char *key,
				   const char *value)
{
	const struct {
		const char *key;
		double *number;
	} numbers[] = {
		{ "bufferpercent", &conditions->buffer_percent },
		{ "bufferabsolute", &conditions->buffer_mb },
		{ "timepervisit", &conditions->us_per_visit },
		{ "visits", &conditions->visits },
	};
	char *end;

	if (strcmp(key, "type") == 0)
		return set_type(conditions, value);
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		if (strcmp(key, numbers[i].key) != 0)
			continue;
		*numbers[i].number = strtod(value, &end);
		return *value && !*end && *numbers[i].number >= 0
			       ? NULL
			       : error_new("%s takes a number from 0 on, not '%s'", key, value);
	}
	return error_new(
		"'%s' is none of bufferpercent, bufferabsolute, timepervisit, visits and type",
		key);
}

struct error *score_conditions_parse(struct score_conditions *conditions, const char *text)
{
	scoped(free_pointer) char *copy = text_copy(text);

	for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
		const char *key = strsep(&value, "=");
		TRY(set_condition(conditions, key, value ?: ""));
	}
	return NULL;
}

static bool is_proposed(const struct score_row *row, const struct score *score,
			const struct score_conditions *conditions)
{
	const struct score_sums *sums = &row->sums;
	double all_bytes = score->whole.groups[ALL_GROUP].largest_bytes;

	return ((row->group == USR_GROUP && conditions->takes_usr) ||
		(row->group == COM_GROUP && conditions->takes_com)) &&
	       *row->name && sums->visits >= MAX(conditions->visits, 1) &&
	       1e6 * sums->seconds <= conditions->us_per_visit * sums->visits &&
	       100 * sums->largest_bytes >= conditions->buffer_percent * all_bytes &&
	       sums->largest_bytes >= 1e6 * conditions->buffer_mb;
}

/* A line break cannot be quoted, so it becomes a wildcard. */
static void write_pattern(FILE *stream, const char *name)
{
	if (filter_is_keyword(name))
		fputc('\\', stream);
	for (; *name; name++) {
		if (strchr("\\*?[# \t", *name))
			fputc('\\', stream);
		fputc((unsigned char)*name < ' ' && *name != '\t' ? '?' : *name, stream);
	}
}

static void write_rule(FILE *stream, const struct score_row *row)
{
	scoped(vector_release) text_buffer name = { 0 };

	buffer_add_printable(&name, row->name);
	fprintf(stream, "    # %s: %s visits of %s\n    MANGLED ", buffer_text(&name),
		exact_count_text(row->sums.visits).text,
		seconds_text(row->sums.seconds / row->sums.visits).text);
	write_pattern(stream, *row->symbol ? row->symbol : row->name);
	vector_each(symbol, &row->other_symbols) {
		fputc(' ', stream);
		write_pattern(stream, *symbol);
	}
	fputc('\n', stream);
}

size_t score_propose(FILE *stream, const struct score *score,
		     const struct score_conditions *conditions)
{
	size_t count = 0;

	fprintf(stream,
		"# Proposed by tarry score, for "
		"bufferpercent=%g,bufferabsolute=%g,timepervisit=%g,visits=%g,type=%s\n"
		"SCOREP_REGION_NAMES_BEGIN\n  EXCLUDE\n",
		conditions->buffer_percent, conditions->buffer_mb, conditions->us_per_visit,
		conditions->visits,
		!conditions->takes_com	? "usr"
		: conditions->takes_usr ? "both"
					: "com");
	vector_each(row, &score->rows)
		if (is_proposed(row, score, conditions)) {
			write_rule(stream, row);
			count++;
		}
	fputs("SCOREP_REGION_NAMES_END\n", stream);
	return count;
}
