#include "launch/collector/pool.h"

#include <errno.h>
#include <string.h>
#include <sys/shm.h>

/* Marked for removal at once: Linux lets others attach until the last user has gone. */
static void *create_shared_memory(size_t size, int *id)
{
	*id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
	if (*id < 0)
		return NULL;

	void *memory = shmat(*id, NULL, 0);
	int failure = errno;
	shmctl(*id, IPC_RMID, NULL);
	errno = failure;
	return memory == (void *)-1 ? NULL : memory;
}

static bool add_segment(struct pool *pool)
{
	unsigned segment = pool->segment_count;
	struct block_slot *slots = segment < SEGMENT_LIMIT
					   ? create_shared_memory(segment_size(segment),
								  &pool->hub->segment_ids[segment])
					   : NULL;

	if (!slots)
		return false;
	for (size_t i = 0; i < segment_block_count(segment); i++)
		vector_push(&pool->blocks,
			    (struct block){ &slots[i], segment_block(slots, segment, i) });
	pool->hub->segment_count = ++pool->segment_count;
	return true;
}

struct error *pool_create(struct pool *pool)
{
	pool->hub = create_shared_memory(sizeof *pool->hub, &pool->hub_id);
	return pool->hub && add_segment(pool)
		       ? NULL
		       : error_errno("cannot get System V shared memory (see 'ipcs -l')");
}

struct error *pool_share_filter(struct pool *pool, struct filter filter)
{
	void *rules = create_shared_memory(filter.size, &pool->hub->filter_segment);

	if (!rules)
		return error_errno("cannot get System V shared memory (see 'ipcs -l')");
	memcpy(rules, filter.rules, pool->hub->filter_size = filter.size);
	return NULL;
}

void pool_release(struct pool *pool)
{
	size_t first = 0;

	for (unsigned segment = 0; segment < pool->segment_count;
	     first += segment_block_count(segment++))
		shmdt(pool->blocks.items[first].slot);
	vector_release(&pool->blocks);
}

void pool_free_block(struct block *block)
{
	memset(&block->progress, 0, sizeof block->progress);
	block->slot->holds_sums = false;
	atomic_store_explicit(&block->slot->state, BLOCK_FREE, memory_order_release);
}

/* Sealed blocks count as free: adding more would only let a slow disk fall further behind. */
void pool_replenish(struct pool *pool)
{
	size_t unheld = 0;

	vector_each(block, &pool->blocks)
		unheld += block->slot->state != BLOCK_OPEN;
	if (unheld < MAX(pool->blocks.count / 3, 2 * SEALED_BLOCKS_PER_WAKEUP))
		add_segment(pool);
	hub_signal(&pool->hub->drains);
}
