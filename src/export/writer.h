/* What the writer of a format is given, and helpers that several use. */
#pragma once

#include "base/text_buffer.h"
#include "export/export.h"
#include "model/quantity.h"

struct export
{
	const struct export_request *request;
	/* At the detail asked for, unless the format keeps lines. No cell is at the root. */
	const struct result *result;
	struct trace *trace;	  /* if the format holds events; then `result` has no cells */
	struct quantity quantity; /* if it holds one metric */
	size_t depth_limit;	  /* of a call path; 0 if there is none */
	FILE *stream;		  /* write errors are left on it; NULL for a directory */
	const char *path;	  /* of the stream's file or the directory, perhaps a draft's */
};

/* A first packet of 2 bytes that only names its sequence. Perfetto has no signature of its own. */
#define PERFETTO_SIGNATURE "\n\2P\1"

#define FORMAT(function, ...) struct error *function(const struct export *export);
#define PLUGIN_FORMAT(plugin, function, ...) FORMAT(function)
#include "export/formats.def"
#undef PLUGIN_FORMAT
#undef FORMAT

/* A string of the result as printable text. It holds until `buffer` changes. */
const char *printable_text(text_buffer *buffer, const struct tree *tree, string_id text);

/* Printable strings, numbered from 0 as they come. All zero is empty. */
struct string_table {
	text_buffer latest; /* as it is to be written */
	struct string_pool pool;
	struct map numbers; /* each + 1 */
};

/* Returns whether it is new. It is cut if it has more than `size_limit` bytes. */
bool string_table_add(struct string_table *table, const char *text, size_t size_limit,
		      uint32_t *number);
void string_table_release(struct string_table *table);

/* The outline at the detail asked for, with no path deeper than the format allows. */
void outline_for_export(struct outline *outline, const struct export *export);

extern const char *const paradigm_names[PARADIGM_COUNT];

/* Like "rank 3 thread 1 (label)". The caller frees it. */
char *location_title(const struct result *result, location_id location);

/* The nodes from the outermost down to `node`. */
typedef VECTOR(node_id) node_path;
void path_to(node_path *path, const struct tree *tree, node_id node);

/* The cells of a quantity, by location and node, each once. */
cell_list merged_cells(const struct result *result, const struct quantity *quantity);

/* Takes the cells of one location off the front of `cells`. */
struct cell_span take_location(struct cell_span *cells, location_id location);

/* These are several times as fast as printf(). A real is right to 15 digits or a billionth. */
void put_integer(FILE *stream, uint64_t number);
void put_real(FILE *stream, double number);
