#include "analysis/spool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analysis/squeeze.h"
#include "base/file.h"

enum {
	MEMORY_BUDGET = 32 << 20,
	SMALLEST_PAGE = 1 << 10,
	LARGEST_PAGE = 128 << 10,
	UNSQUEEZED_BYTES = 1 << 30,
};

void spill_init(struct spill *spill, size_t spool_count)
{
	size_t share = MEMORY_BUDGET / SPOOL_FRAMES / MAX(spool_count, 1);

	*spill = (struct spill){ .page_bytes = MIN(MAX(share, SMALLEST_PAGE), LARGEST_PAGE),
				 .squeeze_from = UNSQUEEZED_BYTES,
				 .opening = PTHREAD_MUTEX_INITIALIZER,
				 .descriptor = -1 };
}

void spill_release(struct spill *spill)
{
	if (spill->descriptor >= 0)
		close(spill->descriptor);
	spill->descriptor = -1;
}

struct error *spill_error(const struct spill *spill)
{
	if (!spill->failure)
		return NULL;
	return error_new("cannot use a temporary file in %s: %s; TMPDIR can name another place",
			 temporary_directory(), strerror(spill->failure));
}

static int spill_descriptor(struct spill *spill)
{
	pthread_mutex_lock(&spill->opening);
	if (spill->descriptor < 0 && !spill->failure) {
		spill->descriptor = temporary_file_open();
		if (spill->descriptor < 0)
			spill->failure = errno;
	}
	int descriptor = spill->descriptor;
	pthread_mutex_unlock(&spill->opening);
	return descriptor;
}

static void spill_transfer(struct spill *spill, uint8_t *bytes, size_t size, uint64_t offset,
			   bool write)
{
	int descriptor = spill_descriptor(spill);

	for (size_t done = 0; done < size && !spill->failure;) {
		ssize_t moved = write ? pwrite(descriptor, bytes + done, size - done, offset + done)
				      : pread(descriptor, bytes + done, size - done, offset + done);
		if (moved > 0)
			done += moved;
		else if (moved == 0 || errno != EINTR)
			spill->failure = moved ? errno : EIO;
	}
	if (spill->failure)
		memset(bytes, 0, size);
}

void spool_init(struct spool *spool, struct spill *spill, size_t record_size)
{
	*spool = (struct spool){ .record_size = record_size, .spill = spill };
	while (record_size << (spool->page_shift + 1) <= spill->page_bytes)
		spool->page_shift++;
}

void spool_release(struct spool *spool)
{
	for (size_t i = 0; i < SPOOL_FRAMES; i++)
		free(spool->frames[i].bytes);
	vector_release(&spool->places);
	*spool = (struct spool){ 0 };
}

static size_t page_size(const struct spool *spool)
{
	return (size_t)spool->record_size << spool->page_shift;
}

/* A page that is written again may be so often, so it gets room for all of itself. */
static void write_page(struct spool *spool, uint8_t *bytes, struct page_place *place)
{
	struct spill *spill = spool->spill;
	size_t size = page_size(spool);
	scoped(free_pointer) uint8_t *squeezed = NULL;

	if (!place->size && spill->size >= spill->squeeze_from) {
		squeezed = reallocate(NULL, squeeze_bound(size), 1);
		size_t squeezed_size = squeeze(squeezed, bytes, size, spool->record_size);
		bytes = squeezed_size < size ? squeezed : bytes;
		size = MIN(squeezed_size, size);
	}
	if (place->size != size)
		*place = (struct page_place){ atomic_fetch_add(&spill->size, size), size };
	spill_transfer(spill, bytes, size, place->offset, true);
}

static void read_page(struct spool *spool, uint8_t *bytes, struct page_place place)
{
	size_t size = page_size(spool);

	if (place.size == size) {
		spill_transfer(spool->spill, bytes, size, place.offset, false);
		return;
	}
	scoped(free_pointer) uint8_t *squeezed = allocate(squeeze_bound(size), 1);
	spill_transfer(spool->spill, squeezed, place.size, place.offset, false);
	unsqueeze(bytes, squeezed, size, spool->record_size);
}

void spool_load(struct spool *spool, uint64_t page)
{
	struct spool_frame *frame = &spool->frames[page % SPOOL_FRAMES];

	if (!frame->bytes)
		frame->bytes = allocate(page_size(spool), 1);
	if (frame->dirty) {
		vector_extend(&spool->places, frame->page);
		write_page(spool, frame->bytes, &spool->places.items[frame->page - 1]);
	}
	if (page < spool->places.count && spool->places.items[page].size)
		read_page(spool, frame->bytes, spool->places.items[page]);
	frame->page = page + 1;
	frame->dirty = false;
}
