#include "import/sources.h"

#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "import/search.h"
#include "import/signature.h"

enum {
	CONTEXT_LINES = 3,
	GAP_LIMIT = 12, /* lines between two stretches that are kept rather than skipped */
	LINE_SIZE_LIMIT = 400,
};

struct wanted_line {
	string_id file;
	uint32_t line;
};

/* An input may come from anywhere, and must not get other files of the user's into a result. */
static bool is_source_name(const char *path)
{
	static const char *const suffixes[] = {
		"c",   "h",   "cc",  "cpp", "cxx", "c++", "hh",	  "hpp",  "hxx", "h++",	 "tcc",
		"ipp", "inl", "inc", "def", "cu",  "cuh", "hip",  "cl",	  "f",	 "for",	 "ftn",
		"f77", "f90", "f95", "f03", "f08", "fpp", "fh",	  "cuf",  "s",	 "asm",	 "rs",
		"go",  "d",   "zig", "jl",  "py",  "pyx", "java", "chpl", "upc", "ispc",
	};
	const char *dot = strrchr(basename(path), '.');

	if (!dot)
		return strstr(path, "/include/");
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (strcasecmp(dot + 1, suffixes[i]) == 0)
			return true;
	return false;
}

static bool open_source(void *file, const char *path)
{
	scoped(free_pointer) char *real_path = realpath(path, NULL);

	if (!real_path || !is_source_name(real_path))
		return false;
	struct error *failure = mapped_file_open(file, real_path);
	bool opened = !failure;
	error_free(failure);
	return opened;
}

static void keep_line(struct result *result, string_id file, uint32_t line, const char *text,
		      size_t size)
{
	size = strnlen(text, MIN(size, LINE_SIZE_LIMIT));
	size -= size && text[size - 1] == '\r';
	vector_push(&result->source_lines,
		    (struct source_line){
			    file, line, string_pool_add_bytes(&result->tree.strings, text, size) });
}

/* `wanted` is sorted, and all of one file. */
static void keep_lines(struct result *result, const struct mapped_file *source,
		       const struct wanted_line *wanted, const struct wanted_line *wanted_end)
{
	const char *at = (const char *)source->bytes, *end = at + source->size;
	uint64_t keep_until = 0;

	for (uint64_t line = 1; at < end && (wanted < wanted_end || line <= keep_until); line++) {
		const char *line_end = memchr(at, '\n', end - at);
		uint64_t reach = keep_until && line <= keep_until + 1 ? CONTEXT_LINES + GAP_LIMIT
								      : CONTEXT_LINES;

		if (line > keep_until)
			for (; wanted < wanted_end && wanted->line <= line + reach; wanted++)
				keep_until = (uint64_t)wanted->line + CONTEXT_LINES;
		line_end = line_end ? line_end : end;
		if (line <= keep_until)
			keep_line(result, wanted_end[-1].file, line, at, line_end - at);
		at = line_end + (line_end < end);
	}
}

static int compare_wanted(const void *left, const void *right)
{
	const struct wanted_line *a = left, *b = right;
	return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

static bool has_changed(const char *path, uint64_t run_unix_ns)
{
	struct stat status;
	return stat(path, &status) == 0 && timespec_ns(status.st_mtim) > run_unix_ns;
}

/* Leaves `source` empty if there is none to trust. */
static void find_source(struct mapped_file *source, const char *path, uint64_t run_unix_ns,
			const struct import_options *options)
{
	/* A relative path says nothing of where the compiler ran. */
	if (path[0] == '/' && open_source(source, path) && !has_changed(path, run_unix_ns))
		return;
	mapped_file_release(source);
	search_for(path, options, open_source, source);
}

void keep_source_lines(struct result *result, uint64_t run_unix_ns,
		       const struct import_options *options)
{
	scoped(vector_release) VECTOR(struct wanted_line) wanted = { 0 };

	vector_each(frame, &result->tree.frames)
		if (frame->file && frame->line)
			vector_push(&wanted, (struct wanted_line){ frame->file, frame->line });
	vector_sort(&wanted, compare_wanted);
	for (size_t first = 0, last = 0; first < wanted.count; first = last) {
		const char *path = tree_text(&result->tree, wanted.items[first].file);
		scoped(mapped_file_release) struct mapped_file source = { 0 };

		while (last < wanted.count && wanted.items[last].file == wanted.items[first].file)
			last++;
		find_source(&source, path, run_unix_ns, options);
		if (source.size)
			keep_lines(result, &source, wanted.items + first, wanted.items + last);
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct source_line *a = left, *b = right;
	return COMPARE(a->file, b->file) ?: COMPARE(a->line, b->line);
}

void inherit_source_lines(struct result *result, const struct result *earlier)
{
	scoped(map_release) struct map found = { 0 };
	struct tree *tree = &result->tree;

	vector_each(line, &result->source_lines)
		map_slot(&found, line->file, 0);
	vector_each(line, &earlier->source_lines) {
		string_id file = tree_string(tree, tree_text(&earlier->tree, line->file));
		if (!map_find(&found, file, 0))
			vector_push(
				&result->source_lines,
				(struct source_line){
					file, line->line,
					tree_string(tree, tree_text(&earlier->tree, line->text)) });
	}
	vector_sort(&result->source_lines, compare_lines);
}
