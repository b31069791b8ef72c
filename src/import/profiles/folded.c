#include "import/bounds.h"
#include "import/profile.h"
#include "import/profiles/lines.h"
#include "import/profiles/profiles.h"
#include "import/text_file.h"

enum {
	EXAMINED_LINES = 16
};

/* One frame of the previous line. Files are sorted, so most of a line repeats the one before. */
struct step {
	size_t end; /* of its name in the line */
	node_id node;
};

struct folding {
	struct tree *tree;
	struct slice previous;
	VECTOR(struct step) steps;
};

/* Skips comments. */
static bool next_stack(struct lines *lines, struct slice *line)
{
	while (lines_next(lines, line))
		if (!slice_skip(line, "# ") && (*line->at != '#' || slice_size(*line) > 1))
			return true;
	return false;
}

/* Takes the weight off the line's end. */
static bool split_weight(struct slice *line, double *weight)
{
	struct slice number = { line->end, line->end };

	while (number.at > line->at && number.at[-1] != ' ' && number.at[-1] != '\t')
		number.at--;
	*line = slice_trim((struct slice){ line->at, number.at });
	return slice_size(*line) && slice_number(number, weight) && *weight >= 0 &&
	       !memchr(line->at, 0, slice_size(*line));
}

bool folded_recognises(const char *path, const struct stat *status)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	struct slice line;
	size_t stacks = 0;
	double weight;

	if (!S_ISREG(status->st_mode))
		return false;
	if (text_file_is_named(path, ".folded") || text_file_is_named(path, ".collapsed"))
		return true;
	error_free(text_file_open(&file, path));
	for (struct lines lines = lines_of(file);
	     stacks < EXAMINED_LINES && next_stack(&lines, &line); stacks++)
		if (!split_weight(&line, &weight))
			return false;
	/* A table of words and numbers has that form too, but no semicolon. */
	return stacks && memchr(file.bytes, ';', file.size);
}

static size_t shared_length(struct slice a, struct slice b)
{
	size_t limit = MIN(slice_size(a), slice_size(b)), length = 0;

	while (length + 8 <= limit && memcmp(a.at + length, b.at + length, 8) == 0)
		length += 8;
	while (length < limit && a.at[length] == b.at[length])
		length++;
	return length;
}

static node_id node_of(struct folding *folding, struct slice stack)
{
	size_t shared = shared_length(folding->previous, stack);
	struct slice rest = stack;
	node_id node = ROOT_NODE;

	while (folding->steps.count && folding->steps.items[folding->steps.count - 1].end >= shared)
		folding->steps.count--;
	if (folding->steps.count) {
		node = folding->steps.items[folding->steps.count - 1].node;
		rest.at += folding->steps.items[folding->steps.count - 1].end + 1;
	}
	while (rest.at) {
		struct slice name = slice_split(&rest, ";");
		node = profile_child(folding->tree, node,
				     profile_function(folding->tree, name.at, slice_size(name)));
		vector_push(&folding->steps, (struct step){ name.end - stack.at, node });
	}
	folding->previous = stack;
	return node;
}

static void folding_release(struct folding *folding)
{
	vector_release(&folding->steps);
}

struct error *folded_decode(struct result *result, struct mapped_file file)
{
	scoped(folding_release) struct folding folding = { &result->tree };
	struct slice line;
	metric_id metric;
	double weight;

	result->facts.source = tree_string(&result->tree, "folded stacks");
	vector_extend(&result->locations, 1);
	TRY(profile_metric(result, "weight", UNIT_COUNT,
			   "The number after each stack. The file does not say what it counts.",
			   &metric));
	for (struct lines lines = lines_of(file); next_stack(&lines, &line);) {
		if (!split_weight(&line, &weight))
			return error_new("line %zu is not 'frame;frame;frame weight'",
					 lines.number);
		result_add(result, metric, 0, node_of(&folding, line), weight);
		if (result->tree.nodes.count > NODE_LIMIT)
			return too_many("call paths", NODE_LIMIT);
	}
	return folding.previous.at ? NULL : error_new("it holds no stacks");
}

struct error *folded_import(struct result *result, const char *path,
			    const struct import_options *options UNUSED)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	TRY(text_file_open(&file, path));
	return folded_decode(result, file);
}
