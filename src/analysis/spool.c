#include "analysis/spool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

enum {
	MEMORY_BUDGET = 32 << 20,
	SMALLEST_PAGE = 1 << 10,
	LARGEST_PAGE = 128 << 10,
};

void spill_init(struct spill *spill, size_t spool_count)
{
	size_t share = MEMORY_BUDGET / SPOOL_FRAMES / MAX(spool_count, 1);

	*spill = (struct spill){ .page_bytes = MIN(MAX(share, SMALLEST_PAGE), LARGEST_PAGE),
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

void spool_load(struct spool *spool, uint64_t page)
{
	struct spool_frame *frame = &spool->frames[page % SPOOL_FRAMES];
	size_t size = (size_t)spool->record_size << spool->page_shift;

	if (!frame->bytes)
		frame->bytes = allocate(size, 1);
	if (frame->dirty) {
		vector_extend(&spool->places, frame->page);
		uint64_t *place = &spool->places.items[frame->page - 1];
		if (!*place)
			*place = atomic_fetch_add(&spool->spill->size, size) + 1;
		spill_transfer(spool->spill, frame->bytes, size, *place - 1, true);
	}
	if (page < spool->places.count && spool->places.items[page])
		spill_transfer(spool->spill, frame->bytes, size, spool->places.items[page] - 1,
			       false);
	frame->page = page + 1;
	frame->dirty = false;
}
