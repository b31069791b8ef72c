#include "runtime/signal/paths.h"

#include <string.h>

#include "base/hash.h"
#include "runtime/signal/counters.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/writer.h"

enum {
	FIRST_TABLE_CAPACITY = 512
};

struct path_entry {
	uint64_t hash; /* 0 if vacant */
	uint32_t id;
};

bool (*_Atomic add_script_frames)(struct thread *thread, struct unwind_walk *walk);

const struct path_name paused_name = { "<paused>", PATH_PAUSE };
static const struct path_name guessed_root = { "<guessed stack>", PATH_GUESSED_STACK };

static struct path_entry *table_probe(const struct path_table *table, uint64_t hash)
{
	size_t mask = table->capacity - 1, i = (hash >> 1) & mask;

	while (table->entries[i].hash && table->entries[i].hash != hash)
		i = (i + 1) & mask;
	return &table->entries[i];
}

static uint32_t table_find(const struct path_table *table, uint64_t hash)
{
	return table->count ? table_probe(table, hash)->id : 0;
}

static bool table_grow(struct path_table *table)
{
	struct path_table old = *table;
	size_t capacity = MAX(old.capacity * 2, FIRST_TABLE_CAPACITY);
	struct path_entry *entries = pages_allocate(capacity * sizeof *entries);

	if (!entries)
		return false;
	table->entries = entries;
	table->capacity = capacity;
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].hash)
			*table_probe(table, old.entries[i].hash) = old.entries[i];
	pages_free(old.entries, old.capacity * sizeof *entries);
	return true;
}

/* Without memory the path is not remembered, and only costs another definition next time. */
static uint32_t table_add(struct path_table *table, uint64_t hash)
{
	uint32_t id = ++table->last_id;

	if (table->count * 2 < table->capacity || table_grow(table)) {
		*table_probe(table, hash) = (struct path_entry){ hash, id };
		table->count++;
	}
	return id;
}

#define HASH_FACTOR 0xd1342543de82ef95u
#define HASH_FACTOR_INVERSE 0x572b5ee77a54e3bdu
_Static_assert(HASH_FACTOR *HASH_FACTOR_INVERSE == 1, "a step must be reversible");

/* Only a multiplication and an addition depend on the previous frame. */
static uint64_t hash_step(uint64_t hash, uintptr_t frame)
{
	return hash * HASH_FACTOR + hash_mix(0, frame);
}

static uint64_t hash_step_back(uint64_t hash, uintptr_t frame)
{
	return (hash - hash_mix(0, frame)) * HASH_FACTOR_INVERSE;
}

static uint64_t table_key(uint64_t hash)
{
	return hash_mix(0, hash) | 1;
}

static uint32_t define_address(struct thread *thread, uint32_t parent, uint64_t hash,
			       uintptr_t address)
{
	uint32_t id = table_add(&thread->paths, table_key(hash));

	if ((intptr_t)address < 0) {
		record_with_blob(thread, RECORD_NAMED_PATH,
				 FIELDS(id, parent, PATH_SYSTEM, address), NULL, 0);
		thread->writer.slot->names_code = true;
		return id;
	}

	struct module *module = module_at(thread, address);
	if (module) {
		module_announce(thread, module);
		address -= module->loaded_tables.bias;
	}
	record_with_blob(thread, RECORD_PATH, FIELDS(id, parent, module ? module->id : 0, address),
			 NULL, 0);
	return id;
}

static void define_name(struct thread *thread, uint32_t id, uint32_t parent,
			const struct path_name *name)
{
	char marker[128] = "<unwind failed: ";
	const char *text = name->text;

	if (name->role == PATH_BROKEN_STACK) {
		size_t used = strlen(marker), length = strnlen(text, sizeof marker - used - 2);
		memcpy(marker + used, text, length);
		marker[used + length] = '>';
		text = marker;
	}
	record_with_text(thread, RECORD_NAMED_PATH, FIELDS(id, parent, name->role), text);
}

/* A path while it is being extended. */
struct prefix {
	uint64_t hash;
	uint32_t id;
};

static const struct prefix empty_prefix = { .hash = 1 };

static struct prefix extend_by_name(struct thread *thread, struct prefix parent,
				    const struct path_name *name)
{
	uint64_t hash = hash_step(parent.hash, ~(uintptr_t)name->text);
	uint32_t id = table_find(&thread->paths, table_key(hash));

	if (!id) {
		id = table_add(&thread->paths, table_key(hash));
		define_name(thread, id, parent.id, name);
	}
	return (struct prefix){ hash, id };
}

/* `frames` are innermost first. Looks for the longest known part, which is nearly always all. */
static struct prefix extend_by_frames(struct thread *thread, struct prefix root,
				      const uintptr_t *frames, size_t count)
{
	struct prefix path = { root.hash, 0 };
	size_t unknown = 0;

	for (size_t i = count; i--;)
		path.hash = hash_step(path.hash, frames[i]);
	while (unknown < count && !(path.id = table_find(&thread->paths, table_key(path.hash))))
		path.hash = hash_step_back(path.hash, frames[unknown++]);
	if (unknown == count)
		path = root;
	while (unknown--) {
		path.hash = hash_step(path.hash, frames[unknown]);
		path.id = define_address(thread, path.id, path.hash, frames[unknown]);
	}
	return path;
}

static bool read_for_walk(void *thread UNUSED, uintptr_t address, void *out, size_t size)
{
	return memory_read_checked(address, out, size);
}

static const struct unwind_module *module_for_walk(void *thread, uintptr_t pc)
{
	struct module *module = module_at(thread, pc);
	return module ? module->unwind : NULL;
}

/* Only stacks that need a file open it, since the program may count on its descriptors. */
static bool read_files_of(struct thread *thread, const struct unwind_walk *walk)
{
	bool gained = false;

	for (size_t i = 0; i < walk->count; i++) {
		struct module *module = module_at(thread, walk->frames[i]);
		gained |= module && module_read_file(module);
	}
	if (gained)
		process.code_generation++;
	return gained;
}

static bool make_room_for_frames(struct thread *thread)
{
	return !thread->many_frames &&
	       (thread->many_frames = pages_allocate(FRAME_LIMIT * sizeof(uintptr_t)));
}

static enum unwind_end walk_stack(struct thread *thread, const struct unwind_registers *registers,
				  struct unwind_walk *walk)
{
	uintptr_t sp = unwind_registers_sp(registers);
	struct unwind_target target = { .read = read_for_walk,
					.find_module = module_for_walk,
					.context = thread };
	mixed_unwinder *mixed = process.unwind_mixed;
	enum unwind_end end;

	/* Only the part of the stack that is in use is known to be mapped. */
	if (sp >= thread->stack_low && sp < thread->stack_high) {
		target.stack_low = sp - UNWIND_RED_ZONE;
		target.stack_high = thread->stack_high;
		target.stack_end =
			span_construct(thread->span) ? span_stack_end(thread->span, sp) : 0;
	}
	thread->checked_module = NULL;
	do {
		if (thread->code_generation != process.code_generation) {
			thread->code_generation = process.code_generation;
			unwind_cache_clear(&thread->unwind_cache);
			paths_forget(thread);
		}
		walk->frames = thread->many_frames ? thread->many_frames : thread->frames;
		walk->capacity = thread->many_frames ? FRAME_LIMIT : USUAL_FRAME_LIMIT;
		end = mixed ? mixed(thread, registers, &target, walk)
			    : unwind(registers, &target, &thread->unwind_cache, walk);
		if (unlikely(add_script_frames) && !add_script_frames(thread, walk))
			end = UNWIND_TOO_DEEP;
	} while (end == UNWIND_TOO_DEEP ? make_room_for_frames(thread)
					: (walk->guessed || end != UNWIND_COMPLETE) &&
						  read_files_of(thread, walk));
	return end;
}

static size_t drop_own_frames(uintptr_t *frames, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		frames[kept] = frames[i];
		kept += !is_own_code(frames[i]);
	}
	return kept;
}

static struct prefix extend_by_outcome(struct thread *thread, struct prefix path,
				       enum unwind_end end, bool guessed)
{
	if (end != UNWIND_COMPLETE)
		return extend_by_name(
			thread, path,
			&(struct path_name){ unwind_end_text(end), PATH_BROKEN_STACK });
	return guessed ? extend_by_name(thread, path, &guessed_root) : path;
}

static struct prefix prefix_of_root(struct thread *thread, const struct path_root *root);

static struct prefix define_root(struct thread *thread, const struct path_root *root)
{
	struct prefix path = prefix_of_root(thread, root->parent);

	path = extend_by_outcome(thread, path, root->end, root->guessed);
	path = extend_by_frames(thread, path, root->frames, root->frame_count);
	if (root->name.role != PATH_REGION)
		path = extend_by_frames(thread, path, &root->construct, 1);
	return extend_by_name(thread, path, &root->name);
}

static struct prefix prefix_of_root(struct thread *thread, const struct path_root *root)
{
	if (!root)
		return empty_prefix;

	uint32_t id = table_find(&thread->paths, table_key(root->hash));
	if (likely(id))
		return (struct prefix){ root->hash, id };
	thread->checked_module = NULL;
	return define_root(thread, root);
}

static struct prefix prefix_of_stack(struct thread *thread,
				     const struct unwind_registers *registers,
				     struct unwind_walk *walk)
{
	if (unlikely(process.code_generation & GENERATION_PAUSED))
		return extend_by_name(thread, empty_prefix, &paused_name);

	enum unwind_end end = walk_stack(thread, registers, walk);
	struct prefix path = prefix_of_root(thread, thread->span->root);

	if (unlikely(thread->counters.precise_pc))
		walk->count =
			counters_correct_stack(thread, walk->frames, walk->count, walk->capacity);
	walk->count = drop_own_frames(walk->frames, walk->count);
	walk->is_complete = end == UNWIND_COMPLETE;
	return extend_by_frames(thread, extend_by_outcome(thread, path, end, walk->guessed),
				walk->frames, walk->count);
}

void path_root_capture(struct thread *thread, const struct unwind_registers *registers,
		       struct path_root *root)
{
	struct unwind_walk walk = { 0 };

	root->parent = thread->span->root;
	root->end = walk_stack(thread, registers, &walk);
	root->guessed = walk.guessed;
	root->frames = walk.frames;
	root->frame_count = drop_own_frames(walk.frames, walk.count);
	root->hash = define_root(thread, root).hash;
}

uint32_t path_of_root(struct thread *thread, const struct path_root *root,
		      const struct path_name *leaf)
{
	struct prefix path = prefix_of_root(thread, root);

	return leaf ? extend_by_name(thread, path, leaf).id : path.id;
}

uint32_t path_of_call(struct thread *thread, const struct unwind_registers *registers,
		      const struct path_name *leaf, struct unwind_walk *walk)
{
	struct prefix path = prefix_of_stack(thread, registers, walk);
	uintptr_t code = (uintptr_t)leaf->code;

	return (code ? extend_by_frames(thread, path, &code, 1)
		     : extend_by_name(thread, path, leaf))
		.id;
}

uint32_t path_of_sample(struct thread *thread, const struct unwind_registers *registers,
			const struct kernel_stack *kernel)
{
	struct prefix path = prefix_of_stack(thread, registers, &(struct unwind_walk){ 0 });

	return kernel ? extend_by_frames(thread, path, kernel->frames, kernel->count).id : path.id;
}

uint32_t path_of_name(struct thread *thread, const struct path_name *name)
{
	return extend_by_name(thread, empty_prefix, name).id;
}

uint32_t path_of_address(struct thread *thread, uintptr_t address)
{
	thread->checked_module = NULL;
	return extend_by_frames(thread, empty_prefix, &address, 1).id;
}

void paths_free(struct thread *thread)
{
	struct path_table *table = &thread->paths;

	pages_free(table->entries, table->capacity * sizeof *table->entries);
	*table = (struct path_table){ .last_id = table->last_id };
}

void paths_forget(struct thread *thread)
{
	struct path_table *table = &thread->paths;

	if (table->capacity > FIRST_TABLE_CAPACITY) {
		paths_free(thread);
	} else if (table->count) {
		memset(table->entries, 0, table->capacity * sizeof *table->entries);
		table->count = 0;
	}
	paths_forget_memos(thread);
}
