#include "import/xml/cube_anchor.h"

#include <inttypes.h>
#include <string.h>

#include "import/bounds.h"
#include "import/listing.h"
#include "import/profile.h"
#include "import/signature.h"
#include "import/xml/cube_terms.h"
#include "import/xml/xml.h"

/* The child elements that hold a definition's text, and two of its attributes. */
enum field {
	NAME,
	MANGLED_NAME,
	UNIQUE_NAME,
	DISPLAY_NAME,
	DATA_TYPE,
	UNIT,
	DESCRIPTION,
	PARADIGM,
	ROLE,
	CLASS,
	RANK,
	TYPE,
	FILE_NAME,
	FIELD_COUNT
};

static const char *const field_tags[] = {
	"name",	    "mangled_name", "uniq_name", "disp_name", "dtype", "uom", "descr",
	"paradigm", "role",	    "class",	 "rank",      "type",  "mod",
};
_Static_assert(COUNT_OF(field_tags) == FIELD_COUNT, "row missing");

/* An open element. It is defined once its fields are in: at a nested definition, or at its end. */
struct definition {
	const struct definition_kind *kind;
	int64_t id, first_line, last_line;
	string_id fields[FIELD_COUNT];
	bool defined;
	/* What nested definitions inherit. */
	metric_id metric;
	struct location place;
	bool within_host;
};

struct reader {
	struct cube_anchor *anchor;
	struct result *result;
	struct string_pool texts;
	VECTOR(struct definition) open;
	struct map metrics_seen, frames, location_ids; /* by metric, region id and location id */
	uint32_t cnode, closed_cnode;
	struct grid_point grid;
	uint32_t dimension_count;
	int64_t coordinate_of;
	struct name_list unread;
};

struct definition_kind {
	const char *tag;
	struct error *(*define)(struct reader *reader, struct definition *definition);
};

static const char *field(const struct reader *reader, const struct definition *definition,
			 enum field which)
{
	return string_pool_text(&reader->texts, definition->fields[which]);
}

static string_id keep_field(struct reader *reader, const struct definition *definition,
			    enum field which)
{
	return tree_string(&reader->result->tree, field(reader, definition, which));
}

static struct error *define_metric(struct reader *reader, struct definition *definition)
{
	const char *name = field(reader, definition, UNIQUE_NAME);
	const char *kind = field(reader, definition, TYPE);
	const char *type = field(reader, definition, DATA_TYPE);
	struct cube_metric stored = { definition->id, METRIC_NONE, cube_type_named(type),
				      .inclusive = strcmp(kind, "INCLUSIVE") == 0 };
	enum metric_unit unit = cube_unit(field(reader, definition, UNIT), type, &stored.scale);
	struct result *result = reader->result;

	if (strcmp(type, "VOID") == 0)
		return NULL;
	if (!stored.type || strstr(kind, "DERIVED")) {
		name_list_add(&reader->unread, name);
		return NULL;
	}
	TRY(profile_metric(result, name, unit, field(reader, definition, DESCRIPTION),
			   &stored.metric));
	if ((*map_slot(&reader->metrics_seen, stored.metric, 0))++)
		return error_new("two metrics are named '%s'", name);
	if ((*map_slot(&reader->metrics_seen, METRIC_NONE, stored.id))++)
		return error_new("two metrics have the id %" PRId64, stored.id);
	if (stored.metric >= BUILTIN_METRIC_COUNT) {
		result->metrics.items[stored.metric].included_in = definition->metric;
		result->metrics.items[stored.metric].words =
			keep_field(reader, definition, DISPLAY_NAME);
	}
	stored.inclusive &= unit_adds_up(unit);
	definition->metric = stored.metric;
	vector_push(&reader->anchor->metrics, stored);
	return NULL;
}

static uint32_t line_number(int64_t line)
{
	return line > 0 && line < UINT32_MAX ? line : 0;
}

static struct error *define_region(struct reader *reader, struct definition *definition)
{
	struct tree *tree = &reader->result->tree;
	const char *name = field(reader, definition, NAME), *role = field(reader, definition, ROLE);
	/* Before Cube 4.2, the description held the paradigm. */
	enum field paradigm = definition->fields[PARADIGM] ? PARADIGM : DESCRIPTION;
	struct frame frame = profile_function(tree, name, strlen(name));

	frame.line = line_number(definition->first_line);
	frame.kind = cube_frame_kind(name, role);
	if (frame.paradigm == PARADIGM_USER)
		frame.paradigm = cube_paradigm(field(reader, definition, paradigm), role, name);
	if (frame.paradigm == PARADIGM_USER || frame.line) /* else the "file" is a word like MPI */
		frame.file = keep_field(reader, definition, FILE_NAME);

	struct region region = { tree_frame(tree, frame),
				 .last_line = line_number(definition->last_line) };
	region.mangled_name = keep_field(reader, definition, MANGLED_NAME);
	region.paradigm = keep_field(reader, definition, paradigm);
	region.role = keep_field(reader, definition, ROLE);
	vector_push(&reader->result->regions, region);

	uint64_t *known = map_slot(&reader->frames, 0, definition->id);
	if (*known)
		return error_new("two regions have the id %" PRId64, definition->id);
	*known = region.frame;
	return NULL;
}

/* The host is the nearest ancestor of class "node", else the parent. */
static struct error *define_system_node(struct reader *reader, struct definition *definition)
{
	bool is_host = strcmp(field(reader, definition, CLASS), "node") == 0 ||
		       strcmp(definition->kind->tag, "node") == 0;
	const char *name = field(reader, definition, NAME);

	if (is_host || !definition->within_host)
		definition->place.host = tree_string(&reader->result->tree,
						     name + (starts_with(name, "node ") ? 5 : 0));
	definition->within_host |= is_host;
	return NULL;
}

static struct error *read_rank(const struct reader *reader, const struct definition *definition,
			       uint32_t *rank)
{
	int64_t value;

	if (!xml_integer(field(reader, definition, RANK), &value) || value < 0)
		return error_new("a %s has no valid rank", definition->kind->tag);
	*rank = MIN(value, UINT32_MAX);
	return NULL;
}

static struct error *define_process(struct reader *reader, struct definition *definition)
{
	return read_rank(reader, definition, &definition->place.rank);
}

static struct error *define_thread(struct reader *reader, struct definition *definition)
{
	struct location location = definition->place;

	TRY(read_rank(reader, definition, &location.thread));
	location.kind = cube_location_kind(field(reader, definition, TYPE));
	if (!strcasestr(field(reader, definition, NAME), "thread"))
		location.label = keep_field(reader, definition, NAME);
	vector_push(&reader->result->locations, location);
	*map_slot(&reader->location_ids, 0, definition->id) = reader->result->locations.count;
	return NULL;
}

/* Machines, nodes, processes and threads are the tags of early versions. */
static const struct definition_kind definition_kinds[] = {
	{ "metric", define_metric },
	{ "region", define_region },
	{ "systemtreenode", define_system_node },
	{ "machine", define_system_node },
	{ "node", define_system_node },
	{ "locationgroup", define_process },
	{ "process", define_process },
	{ "location", define_thread },
	{ "thread", define_thread },
};

static struct definition *innermost(const struct reader *reader)
{
	return reader->open.count ? &reader->open.items[reader->open.count - 1] : NULL;
}

static struct error *define_innermost(struct reader *reader)
{
	struct definition *definition = innermost(reader);

	if (!definition || definition->defined)
		return NULL;
	definition->defined = true;
	return definition->kind->define(reader, definition);
}

/* -1 if it is missing or no number. */
static int64_t number_attribute(const struct xml_element *element, const char *name)
{
	scoped(free_pointer) char *text = xml_attribute(element, name);
	int64_t value;

	return xml_integer(text, &value) ? value : -1;
}

static string_id text_attribute(struct reader *reader, const struct xml_element *element,
				enum field which)
{
	scoped(free_pointer) char *text = xml_attribute(element, field_tags[which]);

	return string_pool_add(&reader->texts, text);
}

static struct error *open_definition(struct reader *reader, const struct definition_kind *kind,
				     const struct xml_element *element)
{
	struct definition definition = {
		kind, MAX(number_attribute(element, "id"), number_attribute(element, "Id")),
		number_attribute(element, "begin"), number_attribute(element, "end"),
		.metric = METRIC_NONE
	};

	if (definition.id < 0)
		return error_new("a %s has no valid id", kind->tag);
	TRY(define_innermost(reader));
	const struct definition *outer = innermost(reader);
	if (outer) {
		definition.metric = outer->metric;
		definition.place = outer->place;
		definition.within_host = outer->within_host;
	}
	definition.fields[TYPE] = text_attribute(reader, element, TYPE);
	definition.fields[FILE_NAME] = text_attribute(reader, element, FILE_NAME);
	vector_push(&reader->open, definition);
	return NULL;
}

static struct error *open_cnode(struct reader *reader, const struct xml_element *element)
{
	const uint64_t *frame = map_find(&reader->frames, 0, number_attribute(element, "calleeId"));
	__typeof__(reader->anchor->cnodes) *cnodes = &reader->anchor->cnodes;
	uint32_t parent = reader->cnode;

	if (!frame)
		return error_new("a call path leads to a region that is not defined");
	if (cnodes->count == NODE_LIMIT)
		return too_many("call paths", NODE_LIMIT);
	reader->cnode = cnodes->count;
	if (reader->closed_cnode != NO_CNODE)
		cnodes->items[reader->closed_cnode].next_sibling = reader->cnode;
	else if (parent != NO_CNODE)
		cnodes->items[parent].first_child = reader->cnode;
	reader->closed_cnode = NO_CNODE;

	node_id node =
		tree_child(&reader->result->tree,
			   parent == NO_CNODE ? ROOT_NODE : cnodes->items[parent].node, *frame);
	vector_push(cnodes, (struct cnode){ parent, NO_CNODE, NO_CNODE, node });
	return NULL;
}

static void read_property(struct reader *reader, const struct xml_element *element)
{
	scoped(free_pointer) char *key = xml_attribute(element, "key");
	scoped(free_pointer) char *value = xml_attribute(element, "value");
	struct result *result = reader->result;

	if (strcmp(key, "Creator") == 0)
		result->facts.source = tree_string(&result->tree, value);
	else if (strcmp(key, "Command") == 0)
		result->facts.command = tree_string(&result->tree, value);
	else if (strcmp(key, "Warning") == 0 || starts_with(key, "Warning "))
		result_warn(result, "%s", value);
}

/* Score-P adds a grid of processes by threads to every profile, which says nothing. */
static void open_topology(struct reader *reader, const struct xml_element *element)
{
	scoped(free_pointer) char *name = xml_attribute(element, "name");
	const __typeof__(reader->result->grid_points) *points = &reader->result->grid_points;

	reader->grid =
		(struct grid_point){ points->count ? points->items[points->count - 1].grid + 1
						   : 0 };
	reader->dimension_count = strcmp(name, "Process x Thread") ? 0 : GRID_DIMENSION_LIMIT + 1;
}

static void add_coordinates(struct reader *reader, const char *text)
{
	const uint64_t *position = map_find(&reader->location_ids, 0, reader->coordinate_of);
	struct grid_point point = reader->grid;

	if (!position || reader->dimension_count - 1 >= GRID_DIMENSION_LIMIT ||
	    reader->result->locations.items[*position - 1].thread)
		return;
	point.rank = reader->result->locations.items[*position - 1].rank;
	for (uint32_t i = 0; i < reader->dimension_count; i++) {
		point.coordinates[i] = strtoul(text, (char **)&text, 10);
		if (point.coordinates[i] >= point.extents[i])
			return;
	}
	vector_push(&reader->result->grid_points, point);
}

static struct error *on_open(void *context, const struct xml_element *element)
{
	struct reader *reader = context;

	if (!*element->parent && !xml_is(element, "cube"))
		return error_new("its root is <%s>, not <cube>", element->name);
	if (xml_is(element, "cnode"))
		return open_cnode(reader, element);
	for (size_t i = 0; i < COUNT_OF(definition_kinds); i++)
		if (xml_is(element, definition_kinds[i].tag))
			return open_definition(reader, &definition_kinds[i], element);
	if (xml_is(element, "attr") && strcmp(element->parent, "cube") == 0)
		read_property(reader, element);
	else if (xml_is(element, "cart"))
		open_topology(reader, element);
	else if (xml_is(element, "dim") && reader->dimension_count++ < GRID_DIMENSION_LIMIT)
		reader->grid.extents[reader->dimension_count - 1] =
			line_number(number_attribute(element, "size"));
	else if (xml_is(element, "coord"))
		reader->coordinate_of = MAX(number_attribute(element, "locId"),
					    number_attribute(element, "thrdId"));
	return NULL;
}

static struct error *on_close(void *context, const struct xml_element *element)
{
	struct reader *reader = context;
	struct definition *definition = innermost(reader);

	if (xml_is(element, "cnode")) {
		reader->closed_cnode = reader->cnode;
		reader->cnode = reader->anchor->cnodes.items[reader->cnode].parent;
	} else if (xml_is(element, "coord")) {
		add_coordinates(reader, element->text);
	} else if (definition && xml_is(element, definition->kind->tag)) {
		TRY(define_innermost(reader));
		reader->open.count--;
	} else if (definition && strcmp(element->parent, definition->kind->tag) == 0) {
		for (enum field which = 0; which < FIELD_COUNT; which++)
			if (xml_is(element, field_tags[which]))
				definition->fields[which] =
					string_pool_add(&reader->texts, element->text);
	}
	return NULL;
}

static struct error *find_columns(const struct reader *reader)
{
	scoped(free_pointer) location_id *ids = NULL;

	TRY(profile_order_locations(reader->result, &ids));
	for (size_t column = 0; column < reader->result->locations.count; column++) {
		const uint64_t *position = map_find(&reader->location_ids, 0, column);
		if (!position)
			return error_new("no location has the id %zu", column);
		vector_push(&reader->anchor->columns, ids[*position - 1]);
	}
	return NULL;
}

static void reader_release(struct reader *reader)
{
	string_pool_release(&reader->texts);
	vector_release(&reader->open);
	map_release(&reader->metrics_seen);
	map_release(&reader->frames);
	map_release(&reader->location_ids);
	name_list_release(&reader->unread);
}

struct error *cube_anchor_read(struct cube_anchor *anchor, struct result *result, const void *xml,
			       size_t size)
{
	static const struct xml_handler handler = { on_open, on_close };
	scoped(reader_release) struct reader reader = { anchor, result, .cnode = NO_CNODE,
							.closed_cnode = NO_CNODE };

	TRY(xml_parse(xml, size, &handler, &reader));
	warn_of_names(result, &reader.unread,
		      "Metrics that are formulas or hold no single number are left out");
	return find_columns(&reader);
}

void cube_anchor_release(struct cube_anchor *anchor)
{
	vector_release(&anchor->metrics);
	vector_release(&anchor->cnodes);
	vector_release(&anchor->columns);
}
