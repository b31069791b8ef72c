#include "binary/batches.h"

#include "base/clock.h"
#include "base/parallel.h"

enum {
	/* Neighbours share their DWARF unit and their callees, so a worker takes many at once. */
	BATCH_BYTES = 128 << 10
};

struct batching {
	struct binary *binary;
	struct analyzer *analyzers; /* worker 0 uses the binary's own */
	VECTOR(struct batch) batches;
	void (*work)(void *context, struct analyzer *analyzer, struct batch batch);
	void *context;
};

static void form_batches(struct batching *batching, const struct pieces *pieces)
{
	uint64_t bytes = BATCH_BYTES;

	for (size_t i = 0; i < pieces->all.count; i++) {
		if (bytes >= BATCH_BYTES) {
			vector_push(&batching->batches, (struct batch){ i });
			bytes = 0;
		}
		batching->batches.items[batching->batches.count - 1].end = i + 1;
		bytes += pieces->all.items[i].end - pieces->all.items[i].start;
	}
}

static void work_on_batch(void *context, size_t index, unsigned worker)
{
	struct batching *batching = context;

	batching->work(batching->context,
		       worker ? &batching->analyzers[worker] : &batching->binary->analyzer,
		       batching->batches.items[index]);
}

void batches_work(struct binary *binary, const struct pieces *pieces, unsigned jobs,
		  void (*work)(void *context, struct analyzer *analyzer, struct batch batch),
		  void *context)
{
	struct batching batching = { binary, .work = work, .context = context };

	if (!pieces->all.count)
		return;
	form_batches(&batching, pieces);
	jobs = MIN(parallel_jobs(jobs), batching.batches.count);
	dwarf_file_prepare(&binary->image.dwarf);
	dwarf_file_prepare(&binary->image.shared_dwarf);
	batching.analyzers = allocate(jobs, sizeof *batching.analyzers);
	for (unsigned i = 1; i < jobs; i++)
		analyzer_init(&batching.analyzers[i], &binary->image);
	parallel_for(batching.batches.count, jobs, work_on_batch, &batching);
	for (unsigned i = 1; i < jobs; i++) {
		binary->incomplete |= analyzer_missed_files(&batching.analyzers[i]);
		analyzer_release(&batching.analyzers[i]);
	}
	free(batching.analyzers);
	vector_release(&batching.batches);
}

struct preparation {
	struct pieces pieces;
	struct outline **outlines;
};

/* Cold parts are left for later, when the functions that they belong to are known. */
static void list_new_pieces(struct binary *binary, const uint64_t *addresses, size_t count,
			    struct pieces *pieces)
{
	scoped(address_index_release) struct address_index sorted = { 0 };
	struct piece piece;
	uint64_t passed = 0;

	for (size_t i = 0; i < count; i++)
		address_index_add(&sorted, addresses[i], 0);
	address_index_sort(&sorted);
	vector_each(entry, &sorted.entries) {
		if (entry->address < passed ||
		    !image_piece_at(&binary->image, entry->address, &piece))
			continue;
		passed = piece.end;
		if (piece.kind != PIECE_FRAGMENT && !cache_find(&binary->cache, piece.start))
			vector_push(&pieces->all, piece);
	}
}

static void prepare_batch(void *context, struct analyzer *analyzer, struct batch batch)
{
	struct preparation *preparation = context;

	for (size_t i = batch.first; i < batch.end; i++)
		preparation->outlines[i] =
			analyze_function(analyzer, &preparation->pieces.all.items[i]);
}

void binary_prepare(struct binary *binary, const uint64_t *addresses, size_t count, unsigned jobs)
{
	struct preparation preparation = { 0 };

	list_new_pieces(binary, addresses, count, &preparation.pieces);
	count = preparation.pieces.all.count;
	preparation.outlines = allocate(count, sizeof *preparation.outlines);

	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	batches_work(binary, &preparation.pieces, jobs, prepare_batch, &preparation);
	uint64_t cost_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
	for (size_t i = 0; i < count; i++)
		cache_add(&binary->cache, preparation.outlines[i], cost_ns / count);
	free(preparation.outlines);
	vector_release(&preparation.pieces.all);
}
