#include "launch/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_map(struct ring *ring, int event, size_t most_bytes, size_t least_bytes)
{
	*ring = (struct ring){ 0 };
	for (size_t size = most_bytes; !ring->page && size >= least_bytes; size /= 2) {
		void *page = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED,
				  event, 0);
		*ring = (struct ring){ page == MAP_FAILED ? NULL : page, size };
	}
	return ring->page;
}

void ring_release(struct ring *ring)
{
	if (ring->page)
		munmap(take(&ring->page), getpagesize() + ring->data_size);
}

static void copy_out(const struct ring *ring, uint64_t position, void *out, size_t size)
{
	const uint8_t *data = (const uint8_t *)ring->page + getpagesize();
	size_t offset = position % ring->data_size, first = MIN(size, ring->data_size - offset);

	memcpy(out, data + offset, first);
	memcpy((uint8_t *)out + first, data, size - first);
}

bool ring_next(struct ring *ring, struct perf_event_header *header, void *body, size_t capacity,
	       size_t *size)
{
	struct perf_event_mmap_page *page = ring->page;

	if (!page || page->data_tail >= __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE))
		return false;
	copy_out(ring, page->data_tail, header, sizeof *header);
	size_t whole = MAX(header->size, sizeof *header);
	*size = MIN(whole - sizeof *header, capacity);
	copy_out(ring, page->data_tail + sizeof *header, body, *size);
	__atomic_store_n(&page->data_tail, page->data_tail + whole, __ATOMIC_RELEASE);
	return true;
}
