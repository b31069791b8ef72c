#include "analysis/storage/spool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analysis/storage/compression.h"
#include "base/file.h"
#include "crew/parcel.h"

enum {
	MEMORY_BUDGET = 32 << 20,
	SMALLEST_PAGE = 1 << 10,
	LARGEST_PAGE = 128 << 10,
	UNCOMPRESSED_BYTES = 1 << 30,
};

void spill_init(struct spill *spill, size_t spool_count)
{
	size_t share = MEMORY_BUDGET / SPOOL_FRAMES / MAX(spool_count, 1);

	*spill = (struct spill){ .page_bytes = MIN(MAX(share, SMALLEST_PAGE), LARGEST_PAGE),
				 .compress_from = UNCOMPRESSED_BYTES,
				 .opening = PTHREAD_MUTEX_INITIALIZER };
	for (size_t file = 0; file < SPILL_DESCRIPTORS; file++)
		spill->descriptors[file] = -1;
}

static void spill_close(struct spill *spill, uint32_t file)
{
	if (spill->descriptors[file] >= 0)
		close(spill->descriptors[file]);
	spill->descriptors[file] = -1;
}

void spill_close_brief_files(struct spill *spill)
{
	for (uint32_t file = LASTING_FILE + 1; file < SPILL_FILES; file++)
		spill_close(spill, file);
}

void spill_release(struct spill *spill)
{
	for (uint32_t file = 0; file < SPILL_DESCRIPTORS; file++)
		spill_close(spill, file);
}

struct error *spill_error(const struct spill *spill)
{
	if (!spill->failure)
		return NULL;
	return error_new("cannot use a temporary file in %s: %s; TMPDIR can name another place",
			 temporary_directory(), strerror(spill->failure));
}

static int spill_descriptor(struct spill *spill, uint32_t file)
{
	pthread_mutex_lock(&spill->opening);
	if (spill->descriptors[file] < 0 && !spill->failure) {
		spill->descriptors[file] = temporary_file_open();
		if (spill->descriptors[file] < 0)
			spill->failure = errno;
	}
	int descriptor = spill->descriptors[file];
	pthread_mutex_unlock(&spill->opening);
	return descriptor;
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

static void *copy_of(const void *bytes, size_t size)
{
	return bytes ? memcpy(reallocate(NULL, size, 1), bytes, size) : NULL;
}

/* Both may write a page that is dirty now, but they write the same. */
struct spool spool_twin(const struct spool *spool)
{
	struct spool twin = *spool;

	twin.places.items =
		copy_of(spool->places.items, spool->places.capacity * sizeof *spool->places.items);
	for (size_t i = 0; i < SPOOL_FRAMES; i++)
		twin.frames[i].bytes = copy_of(spool->frames[i].bytes, page_size(spool));
	return twin;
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
		*place = (struct page_place){ atomic_fetch_add(&spill->ends[spool->file], size),
					      size };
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

void spool_rest(struct spool *spool)
{
	for (size_t i = 0; spool->places.count && i < SPOOL_FRAMES; i++) {
		save_frame(spool, &spool->frames[i]);
		free(spool->frames[i].bytes);
		spool->frames[i] = (struct spool_frame){ 0 };
	}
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

static void send_pages(struct spool *spool, struct spool *copy, struct parcel *parcel,
		       void (*amend)(void *context, void *records, size_t count), void *context)
{
	struct spill annex = {
		.compress_from = spool->spill->size < spool->spill->compress_from ? UINT64_MAX : 0,
		.opening = PTHREAD_MUTEX_INITIALIZER,
		.descriptors = { parcel->annex },
		.ends = { parcel->annex_size },
	};
	struct spool writer = { 0, spool->record_size, spool->page_shift, .spill = &annex };
	scoped(free_pointer) uint8_t *page = allocate(page_size(spool), 1);

	for (uint64_t index = 0, end; index < spool->count; index = end) {
		struct page_place place = { 0 };
		end = spool_run_end(spool, index, spool->count);
		memcpy(page, spool_read(spool, index), page_size(spool));
		if (amend)
			amend(context, page, end - index);
		write_page(&writer, page, &place);
		vector_push(&copy->places, place);
	}
	parcel->annex_size = annex.ends[LASTING_FILE];
	if ((errno = annex.failure))
		parcel_fail(parcel);
}

static void take_annex(struct spill *spill, uint32_t file, struct parcel *parcel)
{
	spill_close(spill, file);
	spill->descriptors[file] = dup(parcel->annex);
	if (spill->descriptors[file] < 0)
		parcel_fail(parcel);
	parcel->annex_is_taken = true;
}

void spool_ship(struct spool *spool, struct spill *spill, struct parcel *parcel,
		void (*amend)(void *context, void *records, size_t count), void *context)
{
	struct spool copy = { spool->count, spool->record_size, spool->page_shift,
			      .file = SPILL_FILES + parcel->sender };

	if (!parcel->is_incoming && spool->count)
		send_pages(spool, &copy, parcel, amend, context);
	parcel_value(parcel, &copy);
	parcel_vector(parcel, &copy.places);
	if (!parcel->is_incoming) {
		spool_release(&copy);
		return;
	}
	if (!parcel->annex_is_taken)
		take_annex(spill, copy.file, parcel);
	copy.spill = spill;
	*spool = copy;
}
