/*
 * Arrays that may outgrow memory. Each keeps a few pages, and the rest go to unlinked
 * temporary files, which are made only when the first page has to leave.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/parallel.h"
#include "base/vector.h"
#include "crew/crew.h"

/*
 * Giving a file back takes time, so what is not needed until the end goes to brief files, which can
 * go earlier. There are several, because the kernel lets only one thread at a time write to a file.
 */
enum {
	LASTING_FILE = 0,
	FIRST_ANNEX = 9, /* plus a member of the crew; the brief files lie between */
};

/* The files. Spools on different threads may share them. */
struct spill {
	size_t page_bytes;
	bool is_tight; /* even the smallest pages of all spools would take too much memory */
	uint64_t compress_from; /* the size past which space matters more than time */
	struct crew *crew;	/* if this is set, its annexes take the place of all other files */
	pthread_mutex_t opening;
	atomic_int descriptors[FIRST_ANNEX];
	_Atomic uint64_t ends[FIRST_ANNEX + 1];
	_Atomic uint64_t size; /* of them all */
	atomic_int failure;    /* an errno; from then on records may read as zero */
	struct background closing;
};

/* The more spools there will be, the smaller their pages. */
void spill_init(struct spill *spill, size_t spool_count);
void spill_release(struct spill *spill);
struct error *spill_error(const struct spill *spill);

/* In the background. Of the spools in those files, only the counts may be used from now on. */
void spill_close_brief_files(struct spill *spill);

enum {
	SPOOL_FRAMES = 2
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
	uint32_t file;
};

/* Records are a multiple of eight bytes, up to COMPRESSED_RECORD_LIMIT. */
void spool_init(struct spool *spool, struct spill *spill, size_t record_size);
void spool_release(struct spool *spool);

/* The same with large pages, for a spool of which there are only a few. */
void spool_init_large(struct spool *spool, struct spill *spill, size_t record_size);

/* Lets an empty spool use a brief file. Those with one `writer` share it. */
void spool_make_brief(struct spool *spool, uint32_t writer);

/* Gives back its memory until it is next used, unless it is small and there is room. */
void spool_rest(struct spool *spool);

/* The same for all but the page with that index, and only if memory is tight. */
void spool_narrow(struct spool *spool, uint64_t index);

/*
 * A reader of its own for another thread, of a spool that is at rest and no longer changes. It
 * borrows from that spool, and must only be put to rest in the end, not released.
 */
static inline struct spool spool_view(const struct spool *spool)
{
	return *spool;
}

/* The receiver reads the pages in the sender's annex as it needs them, and may not change them. */
void spool_ship(struct spool *spool, struct spill *spill, struct parcel *parcel);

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
