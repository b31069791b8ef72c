#include "analysis/storage/spool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analysis/storage/compression.h"
#include "base/file.h"
#include "crew/parcel.h"

enum {
	MEMORY_BUDGET = 32 << 20,
	SMALLEST_PAGE = 4 << 10,
	LARGEST_PAGE = 128 << 10,
	UNCOMPRESSED_BYTES = 1 << 30,
};

void spill_init(struct spill *spill, size_t spool_count)
{
	size_t share = MEMORY_BUDGET / SPOOL_FRAMES / MAX(spool_count, 1);

	*spill = (struct spill){ .page_bytes = MIN(MAX(share, SMALLEST_PAGE), LARGEST_PAGE),
				 .is_tight = share < SMALLEST_PAGE,
				 .compress_from = UNCOMPRESSED_BYTES,
				 .opening = PTHREAD_MUTEX_INITIALIZER };
	for (size_t file = 0; file < FIRST_ANNEX; file++)
		spill->descriptors[file] = -1;
}

static void spill_close(struct spill *spill, uint32_t file)
{
	int descriptor = atomic_exchange(&spill->descriptors[file], -1);

	descriptor_release(&descriptor);
}

static void *close_brief_files(void *spill)
{
	for (uint32_t file = LASTING_FILE + 1; file < FIRST_ANNEX; file++)
		spill_close(spill, file);
	return NULL;
}

void spill_close_brief_files(struct spill *spill)
{
	background_start(&spill->closing, 0, close_brief_files, spill);
}

void spill_release(struct spill *spill)
{
	spill_close(spill, LASTING_FILE);
	background_finish(&spill->closing);
	close_brief_files(spill);
}

struct error *spill_error(const struct spill *spill)
{
	if (!spill->failure)
		return NULL;
	if (spill->crew)
		return error_new("cannot write to %s: %s", spill->crew->parent,
				 strerror(spill->failure));
	return error_new("cannot use a temporary file in %s: %s; TMPDIR can name another place",
			 temporary_directory(), strerror(spill->failure));
}

static int spill_descriptor(struct spill *spill, uint32_t file)
{
	if (file >= FIRST_ANNEX)
		return spill->crew->annexes[file - FIRST_ANNEX];
	if (spill->descriptors[file] >= 0)
		return spill->descriptors[file];

	pthread_mutex_lock(&spill->opening);
	if (spill->descriptors[file] < 0 && !spill->failure) {
		spill->descriptors[file] = temporary_file_open();
		if (spill->descriptors[file] < 0)
			spill->failure = errno;
	}
	pthread_mutex_unlock(&spill->opening);
	return spill->descriptors[file];
}

static void transfer(const struct spool *spool, uint8_t *bytes, size_t size, uint64_t offset,
		     bool write)
{
	struct spill *spill = spool->spill;
	int descriptor = spill_descriptor(spill, spool->file);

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

static struct spool spool_new(struct spill *spill, size_t record_size, size_t page_bytes)
{
	struct spool spool = { .record_size = record_size,
			       .spill = spill,
			       .file = spill->crew ? FIRST_ANNEX + spill->crew->member
						   : LASTING_FILE };

	while (record_size << (spool.page_shift + 1) <= page_bytes)
		spool.page_shift++;
	return spool;
}

void spool_init(struct spool *spool, struct spill *spill, size_t record_size)
{
	*spool = spool_new(spill, record_size, spill->page_bytes);
}

void spool_init_large(struct spool *spool, struct spill *spill, size_t record_size)
{
	*spool = spool_new(spill, record_size, LARGEST_PAGE);
}

void spool_make_brief(struct spool *spool, uint32_t writer)
{
	if (spool->file == LASTING_FILE)
		spool->file += 1 + writer % (FIRST_ANNEX - 1);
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
	scoped(free_pointer) uint8_t *compressed = NULL;

	if (!place->size && spill->size >= spill->compress_from) {
		compressed = reallocate(NULL, compressed_size_bound(size), 1);
		size_t compressed_size =
			compress_records(compressed, bytes, size, spool->record_size);
		bytes = compressed_size < size ? compressed : bytes;
		size = MIN(compressed_size, size);
	}
	if (place->size != size) {
		spill->size += size;
		*place = (struct page_place){
			atomic_fetch_add(&spill->ends[MIN(spool->file, FIRST_ANNEX)], size), size
		};
	}
	transfer(spool, bytes, size, place->offset, true);
}

static void read_page(struct spool *spool, uint8_t *bytes, struct page_place place)
{
	size_t size = page_size(spool);

	if (place.size == size) {
		transfer(spool, bytes, size, place.offset, false);
		return;
	}
	scoped(free_pointer) uint8_t *compressed = allocate(compressed_size_bound(size), 1);
	transfer(spool, compressed, place.size, place.offset, false);
	decompress_records(bytes, compressed, size, spool->record_size);
}

static void save_frame(struct spool *spool, struct spool_frame *frame)
{
	if (!frame->dirty)
		return;
	vector_extend(&spool->places, frame->page);
	write_page(spool, frame->bytes, &spool->places.items[frame->page - 1]);
}

static void evict(struct spool *spool, struct spool_frame *frame)
{
	save_frame(spool, frame);
	free(frame->bytes);
	*frame = (struct spool_frame){ 0 };
}

static void evict_frames(struct spool *spool)
{
	for (size_t i = 0; i < SPOOL_FRAMES; i++)
		evict(spool, &spool->frames[i]);
}

void spool_rest(struct spool *spool)
{
	if (spool->places.count || (spool->count && spool->spill->is_tight))
		evict_frames(spool);
}

void spool_narrow(struct spool *spool, uint64_t index)
{
	if (spool->count && spool->spill->is_tight)
		evict(spool, &spool->frames[((index >> spool->page_shift) + 1) % SPOOL_FRAMES]);
}

void spool_load(struct spool *spool, uint64_t page)
{
	struct spool_frame *frame = &spool->frames[page % SPOOL_FRAMES];

	if (!frame->bytes)
		frame->bytes = allocate(page_size(spool), 1);
	save_frame(spool, frame);
	if (page < spool->places.count && spool->places.items[page].size)
		read_page(spool, frame->bytes, spool->places.items[page]);
	frame->page = page + 1;
	frame->dirty = false;
}

void spool_ship(struct spool *spool, struct spill *spill, struct parcel *parcel)
{
	if (parcel->is_incoming)
		spool_release(spool);
	else
		evict_frames(spool);
	if (spill->failure)
		crew_fail(parcel->crew, spill_error(spill));
	parcel_value(parcel, spool);
	parcel_vector(parcel, &spool->places);
	spool->spill = spill;
}
