#include "runtime/signal/blocks.h"

#include <sys/mman.h>

#include "runtime/signal/memory.h"

/* Waits are counted in naps and not by the clock, so that suspending a job ends none. */
enum {
	NAP_NS = 20 * 1000 * 1000,
	NAP_LIMIT = 500,
	FLUSH_NAP_LIMIT = 25
};

static struct block_slot *_Atomic segments[SEGMENT_LIMIT];

void *shared_memory_attach(int id)
{
	void *memory = (void *)syscall(SYS_shmat, (long)id, NULL, 0L);
	return memory == (void *)-1 ? NULL : memory;
}

static struct block_slot *segment_slots(unsigned segment)
{
	struct block_slot *slots = segments[segment], *none = NULL;
	if (slots)
		return slots;

	slots = shared_memory_attach(process.hub->segment_ids[segment]);
	if (!slots)
		return NULL;
	syscall(SYS_madvise, slots, segment_size(segment), MADV_DONTDUMP);
	if (!atomic_compare_exchange_strong(&segments[segment], &none, slots))
		syscall(SYS_shmdt, slots);
	return segments[segment];
}

/* The first free one, so that few pages are ever touched. */
static bool claim_if_free(struct block_slot **slot, uint8_t **block)
{
	unsigned segment_count = process.hub->segment_count;

	for (unsigned segment = 0; segment < MIN(segment_count, SEGMENT_LIMIT); segment++) {
		struct block_slot *slots = segment_slots(segment);
		for (size_t i = 0; slots && i < segment_block_count(segment); i++) {
			uint32_t state =
				atomic_load_explicit(&slots[i].state, memory_order_relaxed);
			if (state == BLOCK_FREE &&
			    atomic_compare_exchange_strong(&slots[i].state, &state,
							   BLOCK_CLAIMED)) {
				*slot = &slots[i];
				*block = segment_block(slots, segment, i);
				return true;
			}
		}
	}
	return false;
}

static bool collector_is_gone(void)
{
	return process.hub->closed ||
	       (process.pid_for_collector &&
		syscall(SYS_kill, (long)process.hub->collector_pid, 0L) && errno == ESRCH);
}

bool block_claim(struct block_slot **slot, uint8_t **block)
{
	struct hub *hub = process.hub;
	KEEP_ERRNO;

	for (int nap = 0; !hub->closed; nap++) {
		uint32_t drains = hub->drains;
		if (claim_if_free(slot, block))
			return true;
		/* Once one thread has waited in vain, the others spare the program that wait. */
		if (nap >= (hub->stopped_threads ? 0 : NAP_LIMIT) || collector_is_gone())
			break;
		hub_signal(&hub->doorbell);
		hub_await(&hub->drains, drains, NAP_NS);
	}
	hub->stopped_threads++;
	return false;
}

void block_seal(struct block_slot *slot)
{
	KEEP_ERRNO;
	atomic_store_explicit(&slot->state, BLOCK_SEALED, memory_order_release);
	if (++process.hub->sealed_blocks % SEALED_BLOCKS_PER_WAKEUP == 0)
		hub_signal(&process.hub->doorbell);
}

void blocks_flush(void)
{
	struct hub *hub = process.hub;
	KEEP_ERRNO;

	hub->flush_wanted = true;
	hub_signal(&hub->doorbell);
	for (int nap = 0; nap < FLUSH_NAP_LIMIT && hub->flush_wanted && !collector_is_gone(); nap++)
		hub_await(&hub->flush_wanted, true, NAP_NS);
}
