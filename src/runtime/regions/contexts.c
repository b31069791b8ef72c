#include "runtime/regions/contexts.h"

#include <string.h>

#include "runtime/regions/functions.h"
#include "runtime/regions/open_regions.h"
#include "runtime/signal/blocks.h"
#include "runtime/signal/memory.h"

/* The block of sums that is opened for a slab has room for all of its contexts. */
struct slab {
	struct slab *older;
	struct block_slot *slot; /* or NULL */
	struct shared_sum *sums;
	size_t count;
	struct context contexts[BLOCK_SIZE_BYTES / sizeof(struct shared_sum)];
};

static void finish(struct thread *thread, enum thread_end how)
{
	struct regions *regions = thread->regions;

	functions_count_missed(thread);
	if (how == THREAD_REPLACED) /* the exec may yet fail */
		return;
	regions_close_all(thread);
	functions_unwind_to(thread, &regions->outside);
	if (how != THREAD_RETURNED)
		return;
	writer_room(thread);
	current_regions = thread->regions = NULL;
	atomic_signal_fence(memory_order_seq_cst);
	for (struct slab *slab = regions->slab, *older; slab; slab = older) {
		older = slab->older;
		if (slab->slot)
			block_seal(slab->slot);
		pages_free(slab, sizeof *slab);
	}
	symbol_file_release(&regions->symbol_file);
	pages_free(regions, sizeof *regions);
}

bool regions_start(struct thread *thread)
{
	struct regions *regions = thread->stopped ? NULL : pages_allocate(sizeof *regions);

	if (!regions)
		return false;
	regions->outside.sp = UINTPTR_MAX;
	regions->current = regions->timed = &regions->outside;
	regions->generation = process.code_generation & ~GENERATION_PAUSED;
	regions->shared.generation = (const unsigned *)&process.code_generation;
	regions->traces = process.hub->traces_regions;
	regions->throttles = !process.hub->never_throttles;
	process.finish_regions = finish;
	atomic_signal_fence(memory_order_seq_cst);
	current_regions = thread->regions = regions;
	return true;
}

bool regions_catch_up(struct regions *regions)
{
	uint32_t generation = process.code_generation;

	if (generation & GENERATION_PAUSED)
		return false;
	if (unlikely(generation != regions->generation)) {
		memset(regions->shared.calls, 0, sizeof regions->shared.calls);
		memset(regions->shortcuts, 0, sizeof regions->shortcuts);
		memset(regions->buckets, 0, sizeof regions->buckets);
	}
	regions->generation = generation;
	return true;
}

struct context *context_new(struct regions *regions, struct context_key key, enum manner manner)
{
	if (!regions->slab || regions->slab->count == COUNT_OF(regions->slab->contexts)) {
		struct slab *slab = pages_allocate(sizeof *slab);
		if (!slab)
			return NULL;
		slab->older = regions->slab;
		regions->slab = slab;
	}
	struct context *context = &regions->slab->contexts[regions->slab->count++];
	*context = (struct context){ .key = key, .sum = &regions->unwanted_sum, .manner = manner };
	regions->context_count++;
	return context;
}

void context_publish(struct regions *regions, struct context *context)
{
	struct context **bucket = context_bucket(regions, context->key);

	context->next = *bucket;
	atomic_signal_fence(memory_order_seq_cst);
	*bucket = context;
}

struct context *context_signpost(struct regions *regions, struct context_key key,
				 enum manner manner, struct context *target)
{
	struct context *signpost = context_find(regions, key);

	if (signpost || !(signpost = context_new(regions, key, manner)))
		return signpost;
	signpost->target = target;
	context_publish(regions, signpost);
	return signpost;
}

static bool open_sums(struct thread *thread, struct slab *slab)
{
	uint8_t *block;

	if (thread->stopped || !block_claim(&slab->slot, &block))
		return false;
	slab->sums = (struct shared_sum *)block;
	slab->slot->pid = process.pid_for_collector;
	slab->slot->process = process.number;
	slab->slot->thread = thread->number;
	slab->slot->tid = 0;
	slab->slot->committed = 0;
	slab->slot->blocking_path = 0;
	slab->slot->holds_sums = true;
	atomic_store_explicit(&slab->slot->state, BLOCK_OPEN, memory_order_release);
	return true;
}

void context_record(struct thread *thread, struct context *context, uint32_t path,
		    enum sum_type type)
{
	struct slab *slab = thread->regions->slab;

	context->lap.path = path;
	if (!slab->slot && !open_sums(thread, slab))
		return;

	uint32_t size = slab->slot->committed;
	struct shared_sum *sum = &slab->sums[size / sizeof *sum];
	if (size + sizeof *sum > BLOCK_SIZE_BYTES)
		return;
	*sum = (struct shared_sum){ path, type };
	context->sum = &sum->value;
	atomic_store_explicit(&slab->slot->committed, size + sizeof *sum, memory_order_release);
}

void context_note_path(struct context *by_path, struct context *found, uint32_t limit)
{
	if (++by_path->path_count < limit)
		return;
	by_path->target = found;
	by_path->manner = MANNER_ALIAS;
}

uint32_t path_define(struct thread *thread, uint32_t parent, enum path_role role, uint32_t first,
		     uint32_t second)
{
	uint32_t id = ++thread->paths.last_id;

	record_with_blob(thread, RECORD_NAMED_PATH, FIELDS(id, parent, role, first, second), NULL,
			 0);
	return id;
}
