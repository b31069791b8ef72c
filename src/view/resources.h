/*
 * The parts of a result that the page asks for by name, like "tree/loops". A file holds them all,
 * and the server makes each when it is wanted. viewer/types.d.ts describes their contents.
 */
#pragma once

#include "report/document.h"
#include "view/pack.h"

struct resource {
	char *name;
	void (*fill)(struct pack *pack, const struct result *result, size_t index);
	size_t index;
	bool opens_page; /* the first picture needs it */
};

typedef VECTOR(struct resource) resource_list;

resource_list resources_of(const struct result *result, bool with_reports);
void resources_release(resource_list *resources);

/* Any thread may call this. The caller releases the bytes. */
text_buffer resource_bytes(const struct resource *resource, const struct result *result);

/* Whether the page lists the quantity, or shows the report's view as its tables. */
bool quantity_is_shown(const struct result *result, size_t index);
bool view_is_document(size_t index);

/* The index is that of a detail, a quantity or a view, where there are several. */
void pack_run(struct pack *pack, const struct result *result, size_t index);
void pack_document(struct pack *pack, const struct result *result, size_t index);
void pack_frames(struct pack *pack, const struct result *result, size_t index);
void pack_tree(struct pack *pack, const struct result *result, size_t index);
void pack_cells(struct pack *pack, const struct result *result, size_t index);
void pack_source(struct pack *pack, const struct result *result, size_t index);

/* Its call paths are nodes of the tree of loops, or `node_of` makes them so. */
void pack_blocks(struct pack *pack, const struct document *document, const node_id *node_of);

/* The name of a kind of column, which is also that of a unit. */
json_t *column_kind_json(enum column_kind kind);

void pack_spans(struct pack *pack, const struct span *spans, size_t count);
