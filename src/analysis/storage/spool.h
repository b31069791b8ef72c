/*
 * Arrays that may outgrow memory. Each keeps a few pages, and the rest go to unlinked
 * temporary files, which are made only when the first page has to leave.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/vector.h"
#include "crew/crew.h"

/*
 * Giving a file back takes time, so what is not needed until the end goes to brief files, which can
 * go earlier. There are several, because the kernel lets only one thread at a time write to a file.
 */
enum {
	LASTING_FILE = 0,
	SPILL_FILES = 9,
	/* After those come the files that other processes have written, one for each. */
	SPILL_DESCRIPTORS = SPILL_FILES + CREW_LIMIT
};

static inline uint32_t brief_file(uint32_t writer)
{
	return 1 + writer % (SPILL_FILES - 1);
}

/* The files. Spools on different threads may share them. */
struct spill {
	size_t page_bytes;
	uint64_t compress_from; /* the size past which space matters more than time */
	pthread_mutex_t opening;
	int descriptors[SPILL_DESCRIPTORS];
	_Atomic uint64_t ends[SPILL_FILES];
	_Atomic uint64_t size; /* of them all */
	atomic_int failure;    /* an errno; from then on records may read as zero */
};

/* The more spools there will be, the smaller their pages. */
void spill_init(struct spill *spill, size_t spool_count);
void spill_release(struct spill *spill);
struct error *spill_error(const struct spill *spill);

/* Of the spools in those files, only the counts may be used afterwards. */
void spill_close_brief_files(struct spill *spill);

enum {
	SPOOL_FRAMES = 4
};

/* Where a page is in the file. It is compressed if its size is less than a page's. */
struct page_place {
	uint64_t offset : 44, size : 20; /* 0 if it was never written */
};

struct spool {
	uint64_t count;
	uint32_t record_size, page_shift;
	struct spool_frame {
		uint8_t *bytes;
		uint64_t page; /* its number plus 1; 0 if the frame is unused */
		bool dirty;
	} frames[SPOOL_FRAMES];
	VECTOR(struct page_place) places;
	struct spill *spill;
	uint32_t file; /* may be changed while the spool is empty */
};

/* Records are a multiple of eight bytes, up to COMPRESSED_RECORD_LIMIT. */
void spool_init(struct spool *spool, struct spill *spill, size_t record_size);
void spool_release(struct spool *spool);

/* If it has pages in a file already, the rest go there too, until they are needed again. */
void spool_rest(struct spool *spool);

/* A second spool over the same records, for another thread. Neither may be changed any more. */
struct spool spool_twin(const struct spool *spool);

/*
 * The sender's pages go to the parcel's annex, through `amend` unless that is NULL, and the
 * receiver reads them there as it needs them. It cannot change them, and loses those of an earlier
 * parcel.
 */
void spool_ship(struct spool *spool, struct spill *spill, struct parcel *parcel,
		void (*amend)(void *context, void *records, size_t count), void *context);

void spool_load(struct spool *spool, uint64_t page);

static ALWAYS_INLINE void *spool_record(struct spool *spool, uint64_t index, bool write)
{
	uint64_t page = index >> spool->page_shift;
	struct spool_frame *frame = &spool->frames[page % SPOOL_FRAMES];

	if (unlikely(frame->page != page + 1))
		spool_load(spool, page);
	if (write)
		frame->dirty = true;
	return frame->bytes + (index - (page << spool->page_shift)) * spool->record_size;
}

/* A pointer holds while no record more than a page away is used; neighbours are always safe. */
static ALWAYS_INLINE const void *spool_read(struct spool *spool, uint64_t index)
{
	return spool_record(spool, index, false);
}

static ALWAYS_INLINE void *spool_edit(struct spool *spool, uint64_t index)
{
	return spool_record(spool, index, true);
}

/* The new record is not cleared. */
static ALWAYS_INLINE void *spool_append(struct spool *spool)
{
	return spool_edit(spool, spool->count++);
}

/* The end of the records from `index` on that are adjacent in memory, but at most `limit`. */
static inline uint64_t spool_run_end(const struct spool *spool, uint64_t index, uint64_t limit)
{
	return MIN(((index >> spool->page_shift) + 1) << spool->page_shift, limit);
}
