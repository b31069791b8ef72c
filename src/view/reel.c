#include "view/reel.h"

#include <math.h>
#include <string.h>

#include "analysis/storage/spool.h"
#include "base/parallel.h"

enum {
	BLOCK = 128,	     /* stretches for each entry of an index */
	COARSEST = 2048,     /* stretches that need no coarser copy */
	GRAIN_FACTOR = 4,    /* from one copy to the next */
	READ_LIMIT = 16,     /* stretches for each pixel */
	MESSAGE_PIXELS = 3,  /* between two messages */
	LEAST_SPOOLS = 1024, /* to reckon with, as small pages suit leaps */
	UNCOMPRESSED_BYTES = 64 << 20,
};

/* One layer of one location at one grain. */
struct copy {
	uint64_t grain;
	struct spool stretches;
	VECTOR(uint64_t) block_ends; /* of each block's first stretch */
};

typedef VECTOR(struct copy) copy_list; /* the finest first; empty if the layer is */

struct reel {
	struct stretch_observer observer;
	struct spill spill;
	copy_list *layers; /* by location, then layer */
	size_t layer_count;
	uint64_t start_ticks, ticks_per_second;
};

static struct copy copy_new(struct reel *reel, uint64_t grain)
{
	struct copy copy = { grain };

	spool_init(&copy.stretches, &reel->spill, sizeof(struct stretch));
	return copy;
}

static void copy_add(struct copy *copy, const struct stretch *stretch)
{
	if (copy->stretches.count % BLOCK == 0)
		vector_push(&copy->block_ends, stretch->end);
	*(struct stretch *)spool_append(&copy->stretches) = *stretch;
}

static const struct stretch *copy_at(struct copy *copy, uint64_t index)
{
	return spool_read(&copy->stretches, index);
}

/* How many blocks start with a stretch that ends before `ticks`. */
static uint64_t blocks_before(const struct copy *copy, uint64_t ticks)
{
	size_t low = 0, high = copy->block_ends.count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		if (copy->block_ends.items[middle] < ticks)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void clear(struct reel *reel)
{
	for (size_t i = 0; i < reel->layer_count; i++) {
		vector_each(copy, &reel->layers[i]) {
			spool_release(&copy->stretches);
			vector_release(&copy->block_ends);
		}
		vector_release(&reel->layers[i]);
	}
	free(reel->layers);
	spill_release(&reel->spill);
}

static void start(void *self, size_t location_count)
{
	struct reel *reel = self;

	clear(reel);
	reel->layer_count = location_count * LAYER_COUNT;
	reel->layers = allocate(reel->layer_count, sizeof *reel->layers);
	spill_init(&reel->spill, MAX(reel->layer_count, LEAST_SPOOLS));
	reel->spill.compress_from = UNCOMPRESSED_BYTES;
}

static void see(void *self, location_id location, enum layer layer, const struct stretch *stretch)
{
	struct reel *reel = self;
	copy_list *copies = &reel->layers[(size_t)location * LAYER_COUNT + layer];

	if (!copies->count) {
		vector_push(copies, copy_new(reel, 0));
		spool_make_brief(&copies->items->stretches, location);
	}
	copy_add(copies->items, stretch);
}

static struct copy coarser_copy(struct reel *reel, struct copy *fine, enum layer layer)
{
	uint64_t count = fine->stretches.count;
	uint64_t mean = (copy_at(fine, count - 1)->end - fine->block_ends.items[0]) / count;
	struct copy coarse = copy_new(reel, GRAIN_FACTOR * MAX(fine->grain, mean + 1));
	struct merger merger = { layer, coarse.grain };
	struct stretch done;

	for (uint64_t i = 0; i < count; i++)
		if (merger_add(&merger, *copy_at(fine, i), &done))
			copy_add(&coarse, &done);
	if (merger_flush(&merger, &done))
		copy_add(&coarse, &done);
	return coarse;
}

static void add_copies(void *self, size_t index, unsigned worker UNUSED)
{
	struct reel *reel = self;
	copy_list *copies = &reel->layers[index];

	for (size_t i = 0; i < copies->count && !reel->spill.failure; i++)
		if (copies->items[i].stretches.count > COARSEST)
			vector_push(copies,
				    coarser_copy(reel, &copies->items[i], index % LAYER_COUNT));
}

static void finish(void *self, uint64_t start_ticks, uint64_t ticks_per_second)
{
	struct reel *reel = self;

	reel->start_ticks = start_ticks;
	reel->ticks_per_second = ticks_per_second;
	parallel_for(reel->layer_count, 0, add_copies, reel);
}

struct reel *reel_new(void)
{
	struct reel *reel = allocate(1, sizeof *reel);

	reel->observer = (struct stretch_observer){ reel, start, see, finish };
	spill_init(&reel->spill, 0);
	return reel;
}

void reel_free(struct reel **reel)
{
	if (*reel)
		clear(*reel);
	free(take(reel));
}

const struct stretch_observer *reel_observer(struct reel *reel)
{
	return &reel->observer;
}

static bool same_ids(const struct result *a, const struct result *b)
{
	return a->locations.count == b->locations.count &&
	       a->tree.nodes.count == b->tree.nodes.count &&
	       memcmp(a->tree.nodes.items, b->tree.nodes.items,
		      a->tree.nodes.count * sizeof *a->tree.nodes.items) == 0;
}

struct error *reel_record(struct reel *reel, const struct result *shown, const char *path,
			  struct input_options options)
{
	scoped(result_release) struct result result;

	result_init(&result);
	options.analysis.observer = &reel->observer;
	TRY(input_replay(&result, path, &options));
	if (!same_ids(&result, shown))
		return error_new(
			"the data or the binaries have changed since this result was made");
	return spill_error(&reel->spill);
}

struct cut {
	const struct reel *reel;
	uint64_t from, to, grain; /* ticks */
	uint32_t pixels;
	span_list *spans;
};

struct extent {
	uint64_t first, end;
};

/* Holds all that overlaps the window, and a little more. */
static struct extent extent_in(const struct copy *copy, const struct cut *cut)
{
	uint64_t first = blocks_before(copy, cut->from), end = blocks_before(copy, cut->to) + 1;

	return (struct extent){ (first - MIN(first, 1)) * BLOCK,
				MIN(end * BLOCK, copy->stretches.count) };
}

static uint64_t count_in(const struct copy *copy, const struct cut *cut)
{
	struct extent extent = extent_in(copy, cut);

	return extent.end - extent.first;
}

/* Whether the window has room for each of the copy's stretches. */
static bool is_sparse(const struct copy *copy, const struct cut *cut)
{
	return count_in(copy, cut) <= cut->pixels + 2 * BLOCK;
}

static struct copy *choose_copy(const copy_list *copies, const struct cut *cut)
{
	struct copy *copy = copies->items, *coarsest = copy + copies->count - 1;

	while (copy < coarsest && !is_sparse(copy, cut) &&
	       (copy[1].grain <= cut->grain ||
		count_in(copy, cut) > (uint64_t)READ_LIMIT * cut->pixels))
		copy++;
	return copy;
}

static void keep(const struct cut *cut, const struct stretch *stretch, location_id location,
		 enum layer layer)
{
	vector_push(cut->spans, stretch_to_span(stretch, location, layer, cut->reel->start_ticks,
						cut->reel->ticks_per_second));
}

static void cut_layer(const struct cut *cut, location_id location, enum layer layer)
{
	const copy_list *copies = &cut->reel->layers[(size_t)location * LAYER_COUNT + layer];

	if (!copies->count)
		return;
	struct copy *copy = choose_copy(copies, cut);
	struct extent extent = extent_in(copy, cut);
	uint64_t grain = cut->grain * (layer == LAYER_MESSAGES ? MESSAGE_PIXELS : 1);
	struct merger merger = { layer, is_sparse(copy, cut) ? 0 : grain };
	struct stretch done;

	for (uint64_t i = extent.first; i < extent.end; i++) {
		const struct stretch *stretch = copy_at(copy, i);
		if (stretch->end >= cut->from && stretch->begin <= cut->to &&
		    merger_add(&merger, *stretch, &done))
			keep(cut, &done, location, layer);
	}
	if (merger_flush(&merger, &done))
		keep(cut, &done, location, layer);
}

static uint64_t ticks_at(const struct reel *reel, double seconds)
{
	return reel->start_ticks +
	       (uint64_t)fmin(fmax(seconds, 0) * reel->ticks_per_second, 0x1p62);
}

struct error *reel_cut(struct reel *reel, const struct window *window, span_list *spans)
{
	struct cut cut = { reel, ticks_at(reel, window->from), ticks_at(reel, window->to),
			   .pixels = window->pixels, .spans = spans };

	cut.to = MAX(cut.to, cut.from);
	cut.grain = (cut.to - cut.from) / window->pixels + 1;
	for (location_id id = 0; id < reel->layer_count / LAYER_COUNT; id++)
		if (ranges_contain(&window->locations, id))
			for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
				cut_layer(&cut, id, layer);
	return spill_error(&reel->spill);
}
