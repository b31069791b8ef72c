/* The process runs on meanwhile, so nothing that is read can be trusted to be whole. */
#include "launch/inspect/board.h"

#include "base/installation.h"
#include "launch/inspect/family.h"

enum {
	NAME_LIMIT = 48,
	ITEM_LIMIT = 1 << 22
};

#define READ(portrait, address, out)                                                     \
	(family_read((portrait)->facts.pid, (uintptr_t)(address), out, sizeof *(out)) == \
	 sizeof *(out))

/* NULL unless all can be read. */
static void *read_array(const struct portrait *portrait, const void *address, size_t count,
			size_t item_size)
{
	scoped(free_pointer) void *items = allocate(count <= ITEM_LIMIT ? count + 1 : 1, item_size);
	size_t size = count * item_size;

	return count <= ITEM_LIMIT && family_read(portrait->facts.pid, (uintptr_t)address, items,
						  size) == size
		       ? take(&items)
		       : NULL;
}

static string_id read_name(struct portrait *portrait, const char *address)
{
	char name[NAME_LIMIT + 1] = "";

	if (address)
		family_read(portrait->facts.pid, (uintptr_t)address, name, NAME_LIMIT);
	return portrait_string(portrait, name);
}

static bool find_in_segment(const struct portrait *portrait, uintptr_t start, size_t size,
			    struct board *board)
{
	scoped(free_pointer) char *bytes = read_array(portrait, (void *)start, size, 1);
	const char *mark = bytes ? memmem(bytes, size, BOARD_MARK, sizeof BOARD_MARK) : NULL;
	uintptr_t address = mark ? start + (mark - bytes) : 0;

	return mark && READ(portrait, address, board) && (uintptr_t)board->self == address &&
	       (uint32_t)board->pid == portrait->facts.pid;
}

static bool find_board(const struct portrait *portrait, struct address_space *space,
		       struct board *board)
{
	vector_each(file, &space->files) {
		const ElfW(Phdr) *headers = NULL;
		if (strcmp(basename(file->path), INSTALLED_RUNTIME) != 0 ||
		    !address_space_find(space, file->start))
			continue;
		for (size_t i = elf_read_headers(&file->contents, &headers); i--;)
			if (headers[i].p_type == PT_LOAD && (headers[i].p_flags & PF_W) &&
			    find_in_segment(portrait, file->module.bias + headers[i].p_vaddr,
					    headers[i].p_filesz, board))
				return true;
	}
	return false;
}

struct found_entry {
	uintptr_t key, notice;
};

typedef VECTOR(struct found_entry) entry_list;

static entry_list list_entries(const struct portrait *portrait, const struct table_notice *table)
{
	entry_list entries = { 0 };

	for (uint32_t i = 0; i < MIN(table->shard_count, UINT8_MAX); i++) {
		uintptr_t shard = (uintptr_t)table->shards + (size_t)i * table->shard_size, link[2];
		uint32_t count = 0;
		void *address = NULL;
		if (!READ(portrait, shard + table->bucket_count_offset, &count) || !count ||
		    !READ(portrait, shard + table->buckets_offset, &address))
			continue;
		scoped(free_pointer) uintptr_t *buckets =
			read_array(portrait, address, count, sizeof *buckets);
		for (uint32_t bucket = 0; buckets && bucket < count; bucket++)
			for (uintptr_t entry = buckets[bucket];
			     entry && entries.count < ITEM_LIMIT && READ(portrait, entry, &link);
			     entry = link[0])
				vector_push(&entries,
					    (struct found_entry){ link[1],
								  entry + table->notice_offset });
	}
	return entries;
}

static void add_group(struct portrait *portrait, const struct group_notice *notice)
{
	struct portrait_group group = { notice->id,
					notice->collectives,
					notice->number,
					notice->size,
					notice->remote_size,
					0,
					portrait->ranges.count,
					notice->range_count };
	scoped(free_pointer) struct rank_range *ranges =
		read_array(portrait, notice->ranges, notice->range_count, sizeof *ranges);
	uint64_t members = 0;

	for (uint32_t i = 0; ranges && i < notice->range_count; i++)
		members += ranges[i].count;
	if (!ranges || members > ITEM_LIMIT || members != (uint64_t)group.size + group.remote_size)
		return;
	for (uint32_t i = 0; i < notice->range_count; i++)
		vector_push(&portrait->ranges, ranges[i]);
	for (size_t i = 0; i < REMEMBERED_COLLECTIVES; i++) {
		group.names[i] = read_name(portrait, notice->latest[i].name);
		group.roots[i] = notice->latest[i].root;
	}
	scoped(free_pointer) char *name = text_format("%.*s", GROUP_NAME_SIZE, notice->name);
	group.name = portrait_string(portrait, name);
	vector_push(&portrait->groups, group);
}

static void add_operation(struct portrait *portrait, struct operation operation, uint32_t tid)
{
	if (operation.kind != OPERATION_NONE && operation.kind < OPERATION_KIND_COUNT)
		vector_push(&portrait->operations, (struct portrait_operation){ operation, tid });
}

/* Notes in `awaited`, by handle, which thread waits for a request. */
static void read_call(struct portrait *portrait, struct portrait_thread *thread,
		      const struct thread_notice *listed, struct map *awaited)
{
	const struct call_notice *address = NULL;
	struct call_notice call;

	if (!READ(portrait, listed->open_call, &address) || !address ||
	    !READ(portrait, address, &call))
		return;
	thread->call = read_name(portrait, call.name);
	thread->call_ticks = call.enter_ticks;
	memcpy(&thread->needs_only_one, &call.needs_only_one, 1);
	memcpy(&thread->polls, &call.polls, 1);
	for (size_t i = 0; i < COUNT_OF(call.operations); i++)
		add_operation(portrait, call.operations[i], thread->tid);

	scoped(free_pointer) uintptr_t *handles =
		read_array(portrait, call.handles, call.handle_count, sizeof *handles);
	for (uint32_t i = 0; handles && i < call.handle_count; i++)
		*map_slot(awaited, 0, handles[i]) = thread->tid;
}

static void read_operations(struct portrait *portrait, const struct board *board)
{
	scoped(map_release) struct map awaited = { 0 }, known = { 0 };
	scoped(free_pointer) struct thread_notice *listed =
		read_array(portrait, board->threads, LISTED_THREAD_LIMIT, sizeof *listed);
	scoped(vector_release) entry_list requests = list_entries(portrait, &board->requests);
	struct request_notice request;

	for (size_t i = 0; listed && i < LISTED_THREAD_LIMIT && listed[i].tid; i++)
		vector_each(thread, &portrait->threads)
			if (thread->tid == (uint32_t)listed[i].tid)
				read_call(portrait, thread, &listed[i], &awaited);
	vector_each(entry, &requests) {
		map_slot(&known, 0, entry->key);
		if (READ(portrait, entry->notice, &request) && request.is_active)
			add_operation(portrait, request.operation,
				      *map_slot(&awaited, 0, entry->key));
	}
	for (const struct map_entry *entry = awaited.entries;
	     entry && entry < awaited.entries + awaited.capacity; entry++)
		if (entry->first != MAP_VACANT && entry->second != board->null_request &&
		    !map_find(&known, 0, entry->second))
			add_operation(portrait, (struct operation){ OPERATION_OPAQUE },
				      entry->value);
}

void board_read(struct portrait *portrait, struct address_space *space)
{
	struct portrait_facts *facts = &portrait->facts;
	struct board board;

	if (!find_board(portrait, space, &board) || board.rank >= board.size)
		return;
	facts->rank = board.rank;
	facts->world = board.world;
	facts->world_size = board.size;
	facts->world_group = board.world_group;
	facts->is_serial = board.is_serial;
	facts->has_begun_to_finalize = board.has_begun_to_finalize;
	facts->counts_channels = board.counts_channels;
	read_operations(portrait, &board);

	scoped(vector_release) entry_list groups = list_entries(portrait, &board.groups);
	scoped(vector_release) entry_list channels = list_entries(portrait, &board.channels);
	struct group_notice group;
	struct channel channel;
	vector_each(entry, &groups)
		if (READ(portrait, entry->notice, &group))
			add_group(portrait, &group);
	vector_each(entry, &channels)
		if (READ(portrait, entry->notice, &channel))
			vector_push(&portrait->channels, channel);
}
