/* The result's tables as those of a database, with views that name the call paths. */
#include <sqlite3.h>

#include "export/writer.h"
#include "model/graft.h"

enum {
	COLUMN_LIMIT = 12,
	/* Rows in one statement. SQLite's cost is mostly per statement. */
	BATCH = 64,
};

enum source {
	END,
	POSITION, /* of the row */
	U32,
	U64,
	REAL,
	TEXT,
	NODE_OR_NULL,
	METRIC_OR_NULL,
	METRIC_NAME,
	WORD, /* one of `words`, chosen by a u8 or the low byte of a u32 */
};

struct column {
	const char *definition;
	enum source source;
	size_t offset;
	const char *const *words;
};

struct table {
	const char *name;
	size_t member; /* of struct result */
	struct column columns[COLUMN_LIMIT];
	size_t first_row;
};

static const char *const units[UNIT_KIND_COUNT] = {
	[UNIT_SECONDS] = "seconds", [UNIT_WAIT] = "seconds", [UNIT_DELAY] = "seconds",
	[UNIT_COUNT] = "count",	    [UNIT_BYTES] = "bytes",  [UNIT_LEAST] = "least",
	[UNIT_MOST] = "most",
};
static const char *const kinds[FRAME_KIND_COUNT] = { "root", "function", "inlined",
						     "loop", "line",	 "marker" };

#define OF(member) offsetof(struct result, member)
#define ID                                         \
	{                                          \
		"id INTEGER PRIMARY KEY", POSITION \
	}
#define AT(type, field) offsetof(struct type, field)

/* clang-format off */
static const struct table tables[] = {
	{ "run", OF(facts), {
		{ "command TEXT", TEXT, AT(run_facts, command) },
		{ "job TEXT", TEXT, AT(run_facts, job) },
		{ "source TEXT", TEXT, AT(run_facts, source) },
		{ "ranks INTEGER", U32, AT(run_facts, rank_count) },
		{ "start_unix_ns INTEGER", U64, AT(run_facts, start_unix_ns) },
		{ "wall_seconds REAL", REAL, AT(run_facts, wall_seconds) },
		{ "samples INTEGER", U64, AT(run_facts, samples) },
		{ "lost_samples INTEGER", U64, AT(run_facts, lost_samples) },
		{ "incomplete INTEGER", U32, AT(run_facts, incomplete) },
		{ "exit_status INTEGER", U32, AT(run_facts, exit_status) } } },
	{ "metrics", OF(metrics), { ID,
		{ "name TEXT", METRIC_NAME },
		{ "unit TEXT", WORD, AT(metric, unit), units },
		{ "included_in INTEGER REFERENCES metrics", METRIC_OR_NULL, AT(metric, included_in) },
		{ "meaning TEXT", TEXT, AT(metric, meaning) } } },
	{ "frames", OF(tree.frames), { ID,
		{ "name TEXT", TEXT, AT(frame, name) },
		{ "kind TEXT", WORD, AT(frame, kind), kinds },
		{ "paradigm TEXT", WORD, AT(frame, paradigm), paradigm_names },
		{ "file TEXT", TEXT, AT(frame, file) },
		{ "line INTEGER", U32, AT(frame, line) },
		{ "module TEXT", TEXT, AT(frame, module) } }, .first_row = 1 },
	{ "nodes", OF(tree.nodes), { ID,
		{ "parent INTEGER REFERENCES nodes", NODE_OR_NULL, AT(node, parent) },
		{ "frame INTEGER REFERENCES frames", U32, AT(node, frame) } }, .first_row = 1 },
	{ "locations", OF(locations), { ID,
		{ "rank INTEGER", U32, AT(location, rank) },
		{ "thread INTEGER", U32, AT(location, thread) },
		{ "label TEXT", TEXT, AT(location, label) },
		{ "host TEXT", TEXT, AT(location, host) },
		{ "begin_seconds REAL", REAL, AT(location, begin) },
		{ "end_seconds REAL", REAL, AT(location, end) } } },
	{ "cells", OF(cells), {
		{ "metric INTEGER REFERENCES metrics", U32, AT(cell, metric) },
		{ "location INTEGER REFERENCES locations", U32, AT(cell, location) },
		{ "node INTEGER REFERENCES nodes", U32, AT(cell, node) },
		{ "value REAL", REAL, AT(cell, value) } } },
	{ "waits", OF(wait_links), {
		{ "metric INTEGER REFERENCES metrics", U32, AT(wait_link, metric) },
		{ "node INTEGER REFERENCES nodes", NODE_OR_NULL, AT(wait_link, node) },
		{ "waiter INTEGER REFERENCES locations", U32, AT(wait_link, waiter) },
		{ "awaited INTEGER REFERENCES locations", U32, AT(wait_link, awaited) },
		{ "count INTEGER", U64, AT(wait_link, count) },
		{ "seconds REAL", REAL, AT(wait_link, seconds) } } },
	{ "causes", OF(blames), {
		{ "metric INTEGER REFERENCES metrics", U32, AT(blame, metric) },
		{ "waiting_node INTEGER REFERENCES nodes", NODE_OR_NULL, AT(blame, waiting_node) },
		{ "cause INTEGER REFERENCES locations", U32, AT(blame, cause) },
		{ "cause_node INTEGER REFERENCES nodes", NODE_OR_NULL, AT(blame, cause_node) },
		{ "seconds REAL", REAL, AT(blame, seconds) } } },
	{ "traffic", OF(traffic), {
		{ "sender INTEGER", U32, AT(traffic, sender) },
		{ "receiver INTEGER", U32, AT(traffic, receiver) },
		{ "messages INTEGER", U64, AT(traffic, messages) },
		{ "bytes INTEGER", U64, AT(traffic, bytes) } } },
	{ "warnings", OF(warnings), { { "text TEXT", TEXT, 0 } } },
};
/* clang-format on */

/* A draft needs no journal. */
static const char opening[] = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
			      "PRAGMA page_size = 32768; BEGIN;";

static const char closing[] =
	"CREATE INDEX children ON nodes (parent);"
	"CREATE VIEW callpaths AS WITH RECURSIVE walk (node, callpath, name) AS ("
	" SELECT n.id, f.name, f.name FROM nodes n JOIN frames f ON f.id = n.frame"
	" WHERE n.parent IS NULL UNION ALL"
	" SELECT n.id, w.callpath || ';' || f.name, f.name FROM walk w"
	" JOIN nodes n ON n.parent = w.node JOIN frames f ON f.id = n.frame) SELECT * FROM walk;"
	"CREATE VIEW profile AS SELECT m.name AS metric, p.callpath, p.name, l.rank, l.thread, "
	"c.value"
	" FROM cells c JOIN metrics m ON m.id = c.metric JOIN callpaths p ON p.node = c.node"
	" JOIN locations l ON l.id = c.location;"
	"COMMIT;";

struct database {
	sqlite3 *handle;
	const struct tree *tree;
	text_buffer text;
};

static void database_release(struct database *database)
{
	sqlite3_close(database->handle);
	vector_release(&database->text);
}

static void statement_release(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

static struct error *failure_of(const struct database *database)
{
	return error_new("%s", sqlite3_errmsg(database->handle));
}

static struct error *execute(const struct database *database, const char *sql)
{
	return sqlite3_exec(database->handle, sql, NULL, NULL, NULL) ? failure_of(database) : NULL;
}

static int bind_text(struct database *database, sqlite3_stmt *statement, int slot, string_id text)
{
	return sqlite3_bind_text(statement, slot,
				 printable_text(&database->text, database->tree, text), -1,
				 SQLITE_TRANSIENT);
}

static int bind(struct database *database, sqlite3_stmt *statement, int slot,
		const struct column *column, const uint8_t *row, size_t position)
{
	const void *field = row + column->offset;
	const uint32_t *number = field;

	switch (column->source) {
	case POSITION:
		return sqlite3_bind_int64(statement, slot, position);
	case U64:
		return sqlite3_bind_int64(statement, slot, *(const int64_t *)field);
	case REAL:
		return sqlite3_bind_double(statement, slot, *(const double *)field);
	case TEXT:
		return bind_text(database, statement, slot, *number);
	case METRIC_NAME:
		return bind_text(database, statement, slot, metric_name(field));
	case WORD:
		return sqlite3_bind_text(statement, slot, column->words[*(const uint8_t *)field],
					 -1, SQLITE_STATIC);
	default:
		if ((column->source == NODE_OR_NULL && *number == ROOT_NODE) ||
		    (column->source == METRIC_OR_NULL && *number == METRIC_NONE))
			return sqlite3_bind_null(statement, slot);
		return sqlite3_bind_int64(statement, slot, *number);
	}
}

static struct error *prepare_insert(const struct database *database, const struct table *table,
				    size_t batch, sqlite3_stmt **statement)
{
	scoped(vector_release) text_buffer sql = { 0 };

	buffer_add_format(&sql, "INSERT OR FAIL INTO %s VALUES ", table->name);
	for (size_t row = 0; row < batch; row++) {
		for (const struct column *column = table->columns; column->source; column++)
			buffer_add_text(&sql, column > table->columns ? ",?" : row ? ",(?" : "(?");
		buffer_add_text(&sql, ")");
	}
	return sqlite3_prepare_v2(database->handle, buffer_text(&sql), -1, statement, NULL)
		       ? failure_of(database)
		       : NULL;
}

/* Inserts rows from `*position` on, for as long as a whole batch is left. */
static struct error *insert(struct database *database, const struct result *result,
			    const struct table *table, size_t batch, size_t *position)
{
	const struct result_table *stored = result_table_at(table->member);
	struct table_rows rows = table_rows(result, stored);
	scoped(statement_release) sqlite3_stmt *statement = NULL;

	TRY(prepare_insert(database, table, batch, &statement));
	while (*position + batch <= rows.count) {
		int slot = 0, failed = 0;
		for (size_t end = *position + batch; *position < end; ++*position)
			for (const struct column *column = table->columns; column->source; column++)
				failed |=
					bind(database, statement, ++slot, column,
					     rows.bytes + *position * stored->row_size, *position);
		if (failed || sqlite3_step(statement) != SQLITE_DONE || sqlite3_reset(statement))
			return failure_of(database);
	}
	return NULL;
}

static struct error *write_table(struct database *database, const struct result *result,
				 const struct table *table)
{
	scoped(vector_release) text_buffer sql = { 0 };
	size_t position = table->first_row;

	buffer_add_format(&sql, "CREATE TABLE %s ", table->name);
	for (const struct column *column = table->columns; column->source; column++)
		buffer_add_format(&sql, "%s%s", column > table->columns ? ", " : "(",
				  column->definition);
	buffer_add_text(&sql, ")");
	TRY(execute(database, buffer_text(&sql)));
	TRY(insert(database, result, table, BATCH, &position));
	return insert(database, result, table, 1, &position);
}

struct error *export_sqlite(const struct export *export)
{
	scoped(database_release) struct database database = { .tree = &export->result->tree };
	/* A name that starts with "file:" would be taken for a URI. */
	scoped(free_pointer) char *path =
		text_format("%s%s", *export->path == '/' ? "" : "./", export->path);

	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	if (sqlite3_open_v2(path, &database.handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
			    NULL))
		return failure_of(&database);
	TRY(execute(&database, opening));
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		TRY(write_table(&database, export->result, &tables[i]));
	return execute(&database, closing);
}
