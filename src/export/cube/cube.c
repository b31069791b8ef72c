/* A .cubex: a tar archive of anchor.xml and, per metric, an index of call paths and their rows. */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <time.h>

#include "export/cube/cube_anchor.h"

enum {
	BLOCK_SIZE = 1 << 16
};

static void archive_release(struct archive **archive)
{
	archive_write_free(*archive);
}

static struct error *failure_of(struct archive *archive)
{
	return error_new("%s", strerror(archive_errno(archive)));
}

static struct error *begin_member(struct archive *archive, const char *name, uint64_t size)
{
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, name);
	archive_entry_set_size(entry, size);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_mtime(entry, time(NULL), 0);
	int status = archive_write_header(archive, entry);
	archive_entry_free(entry);
	return status ? failure_of(archive) : NULL;
}

static struct error *put(struct archive *archive, const void *bytes, size_t size)
{
	for (la_ssize_t done; size; size -= done, bytes = (const char *)bytes + done)
		if ((done = archive_write_data(archive, bytes, size)) <= 0)
			return failure_of(archive);
	return NULL;
}

struct entry {
	location_id location;
	uint64_t bits;
};

/* One metric's cells by call path. */
struct rows {
	VECTOR(uint32_t) cnodes; /* that have values */
	size_t *ends;		 /* by cnode, in `entries` */
	struct entry *entries;
};

static void rows_release(struct rows *rows)
{
	vector_release(&rows->cnodes);
	free(rows->ends);
	free(rows->entries);
}

static struct rows rows_of(const struct result *result, const struct cube_layout *layout,
			   metric_id metric)
{
	struct cell_span cells = result_cells(result, metric);
	struct rows rows = { .ends = allocate(result->tree.nodes.count, sizeof *rows.ends),
			     .entries = allocate(cells.count, sizeof *rows.entries) };

	vector_each(cell, &cells)
		rows.ends[layout->cnode_of[cell->node] + 1]++;
	for (uint32_t cnode = 0; cnode + 1 < result->tree.nodes.count; cnode++) {
		if (rows.ends[cnode + 1])
			vector_push(&rows.cnodes, cnode);
		rows.ends[cnode + 1] += rows.ends[cnode];
	}
	vector_each(cell, &cells) {
		struct entry *entry = &rows.entries[rows.ends[layout->cnode_of[cell->node]]++];
		entry->location = cell->location;
		if (layout->is_whole[metric])
			entry->bits = cell->value;
		else
			memcpy(&entry->bits, &cell->value, sizeof entry->bits);
	}
	return rows;
}

static struct error *put_index(struct archive *archive, uint32_t id, const struct rows *rows)
{
	const struct __attribute__((packed)) {
		char marker[11];
		uint32_t byte_order;
		uint16_t version;
		uint8_t is_sparse;
		uint32_t count;
	} header = { { 'C', 'U', 'B', 'E', 'X', '.', 'I', 'N', 'D', 'E', 'X' },
		     1,
		     0,
		     true,
		     rows->cnodes.count };
	scoped(free_pointer) char *name = text_format("%u.index", id);
	size_t size = rows->cnodes.count * sizeof *rows->cnodes.items;

	TRY(begin_member(archive, name, sizeof header + size));
	TRY(put(archive, &header, sizeof header));
	return put(archive, rows->cnodes.items, size);
}

static struct error *put_data(struct archive *archive, uint32_t id, const struct rows *rows,
			      size_t columns)
{
	static const char marker[] = "CUBEX.DATA";
	scoped(free_pointer) char *name = text_format("%u.data", id);
	scoped(free_pointer) uint64_t *row = allocate(columns, sizeof *row);
	size_t row_size = columns * sizeof *row, next = 0;

	TRY(begin_member(archive, name, strlen(marker) + rows->cnodes.count * row_size));
	TRY(put(archive, marker, strlen(marker)));
	vector_each(cnode, &rows->cnodes) {
		memset(row, 0, row_size);
		for (; next < rows->ends[*cnode]; next++)
			row[rows->entries[next].location] = rows->entries[next].bits;
		TRY(put(archive, row, row_size));
	}
	return NULL;
}

struct error *export_cube(const struct export *export)
{
	const struct result *result = export->result;
	scoped(archive_release) struct archive *archive = archive_write_new();
	scoped(cube_layout_release) struct cube_layout layout = { 0 };
	scoped(free_pointer) char *anchor = NULL;
	size_t size;

	if (!result->cells.count)
		return error_new("nothing was measured, and Cube cannot open an empty profile");
	FILE *xml = memory_stream(&anchor, &size);
	cube_write_anchor(xml, result, &layout);
	fclose(xml);
	if (archive_write_set_format_pax_restricted(archive) ||
	    archive_write_set_bytes_per_block(archive, BLOCK_SIZE) ||
	    archive_write_set_bytes_in_last_block(archive, 1) ||
	    archive_write_open_FILE(archive, export->stream))
		return failure_of(archive);
	TRY(begin_member(archive, "anchor.xml", size));
	TRY(put(archive, anchor, size));
	for (metric_id metric = 0; metric < result->metrics.count; metric++) {
		if (!result_cells(result, metric).count)
			continue;
		scoped(rows_release) struct rows rows = rows_of(result, &layout, metric);
		TRY(put_index(archive, layout.id_of[metric], &rows));
		TRY(put_data(archive, layout.id_of[metric], &rows, result->locations.count));
	}
	return archive_write_close(archive) ? failure_of(archive) : NULL;
}
