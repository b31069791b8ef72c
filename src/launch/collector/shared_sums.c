#include "launch/collector/shared_sums.h"

#include "base/hash.h"

void shared_sums_record(struct stream_writer *own, struct block *block)
{
	const struct shared_sum *sum = (const struct shared_sum *)block->bytes;
	uint32_t committed = atomic_load_explicit(&block->slot->committed, memory_order_acquire);
	size_t count = MIN(committed, BLOCK_SIZE_BYTES) / sizeof *sum;
	uint64_t hash = hash_bytes(0, sum, count * sizeof *sum);

	if (hash == block->progress.sums_hash)
		return;
	block->progress.sums_hash = hash;
	for (; count--; sum++)
		stream_writer_add(own, RECORD_SUM,
				  FIELDS(block->slot->process, block->slot->thread, sum->path,
					 sum->type, sum->value),
				  NULL, 0);
}
