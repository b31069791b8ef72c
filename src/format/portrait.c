#include "format/portrait.h"

/* Change it with the layout of any row. */
#define PORTRAIT_MARK "tarry portrait 1"

#define EACH_TABLE(X)    \
	X(strings.bytes) \
	X(modules) X(frames) X(threads) X(operations) X(groups) X(ranges) X(channels)

enum {
	MEMBER_LIMIT = 1 << 24
};

void portrait_release(struct portrait *portrait)
{
	string_pool_release(&portrait->strings);
#define RELEASE(table) vector_release(&portrait->table);
	EACH_TABLE(RELEASE)
}

void portraits_release(portrait_list *portraits)
{
	vector_each(portrait, portraits)
		portrait_release(portrait);
	vector_release(portraits);
}

static void write_rows(FILE *stream, const void *rows, uint64_t count, size_t row_size)
{
	fwrite(&count, sizeof count, 1, stream);
	if (count)
		fwrite(rows, row_size, count, stream);
}

void portraits_write(const portrait_list *portraits, FILE *stream)
{
	vector_each(portrait, portraits) {
		fputs(PORTRAIT_MARK, stream);
		fwrite(&portrait->facts, sizeof portrait->facts, 1, stream);
#define WRITE(table)                                                     \
	write_rows(stream, portrait->table.items, portrait->table.count, \
		   sizeof *portrait->table.items);
		EACH_TABLE(WRITE)
	}
}

static void *read_rows(struct cursor *bytes, size_t *count, size_t row_size)
{
	uint64_t wanted = cursor_unsigned(bytes, sizeof wanted);

	*count = wanted <= cursor_left(bytes) / row_size ? wanted : cursor_fail(bytes);
	if (!*count)
		return NULL;
	return memcpy(allocate(*count, row_size), cursor_bytes(bytes, *count * row_size),
		      *count * row_size);
}

static bool holds_span(size_t count, uint64_t first, uint64_t length)
{
	return first + length <= count;
}

static bool holds_string(const struct portrait *portrait, string_id id)
{
	return !id || id < portrait->strings.bytes.count;
}

static bool group_is_valid(const struct portrait *portrait, const struct portrait_group *group)
{
	uint64_t members = 0;

	if (!holds_span(portrait->ranges.count, group->first_range, group->range_count) ||
	    !holds_string(portrait, group->name))
		return false;
	for (uint32_t i = 0; i < group->range_count; i++)
		members += portrait->ranges.items[group->first_range + i].count;
	for (size_t i = 0; i < REMEMBERED_COLLECTIVES; i++)
		if (!holds_string(portrait, group->names[i]))
			return false;
	return members == (uint64_t)group->size + group->remote_size && members <= MEMBER_LIMIT;
}

static bool is_valid(const struct portrait *portrait)
{
	const struct portrait_facts *facts = &portrait->facts;
	size_t size = portrait->strings.bytes.count;
	bool valid = (!size || !portrait->strings.bytes.items[size - 1]) &&
		     holds_string(portrait, facts->host) &&
		     holds_string(portrait, facts->program) &&
		     holds_string(portrait, facts->refusal) && facts->world_size <= MEMBER_LIMIT &&
		     (!facts->world_size || facts->rank < facts->world_size);

	vector_each(module, &portrait->modules)
		valid &= holds_string(portrait, module->path) &&
			 holds_string(portrait, module->alias) &&
			 module->build_id_size <= BUILD_ID_LIMIT;
	vector_each(frame, &portrait->frames)
		valid &= frame->module <= portrait->modules.count;
	vector_each(thread, &portrait->threads)
		valid &= holds_span(portrait->frames.count, thread->first_frame,
				    thread->frame_count) &&
			 holds_string(portrait, thread->caveat) &&
			 holds_string(portrait, thread->call);
	vector_each(row, &portrait->operations)
		valid &= row->operation.kind < OPERATION_KIND_COUNT;
	vector_each(group, &portrait->groups)
		valid &= group_is_valid(portrait, group);
	return valid;
}

static bool read_portrait(struct portrait *portrait, struct cursor *bytes)
{
	const uint8_t *mark = cursor_bytes(bytes, strlen(PORTRAIT_MARK));
	const uint8_t *facts = cursor_bytes(bytes, sizeof portrait->facts);

	if (!mark || !facts || memcmp(mark, PORTRAIT_MARK, strlen(PORTRAIT_MARK)) != 0)
		return false;
	memcpy(&portrait->facts, facts, sizeof portrait->facts);
#define READ(table)                                                                      \
	portrait->table.items =                                                          \
		read_rows(bytes, &portrait->table.count, sizeof *portrait->table.items); \
	portrait->table.capacity = portrait->table.count;
	EACH_TABLE(READ)
	return !bytes->failed && is_valid(portrait);
}

struct error *portraits_read(portrait_list *portraits, struct cursor bytes)
{
	while (cursor_left(&bytes)) {
		struct portrait portrait = { 0 };
		if (!read_portrait(&portrait, &bytes)) {
			portrait_release(&portrait);
			return error_new("it is damaged, or from another version of tarry");
		}
		vector_push(portraits, portrait);
	}
	return NULL;
}
