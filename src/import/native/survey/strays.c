/* Data files that do not belong: those of another launch, and second copies. */
#include "import/listing.h"
#include "import/native/experiment.h"

static bool is_foreign(struct experiment *experiment, const struct collector *collector)
{
	struct tree *tree = &experiment->result->tree;
	string_id launch = collector_setting(tree, collector, "launch=");

	return launch && strcmp(tree_text(tree, launch), experiment->manifest.launch) != 0;
}

/* A collector's first chunk holds its host, rank and clock readings, which no other shares. */
static uint64_t fingerprint(const struct collector *collector)
{
	const struct data_chunk *first = collector->own.stream->chunks;

	return hash_bytes(0, first->payload, first->size);
}

/* A copy made while the job ran is shorter, so the longest file stands for its collector. */
static void choose_originals(const struct experiment *experiment, struct map *originals)
{
	vector_each(collector, &experiment->collectors) {
		if (!thread_find(&collector->own, RECORD_CLOCK))
			continue;
		uint64_t *slot = map_slot(originals, 0, fingerprint(collector));
		const struct collector *rival = (const struct collector *)*slot;
		if (!rival || collector->chunk_count > rival->chunk_count)
			*slot = (uintptr_t)collector;
	}
}

static bool is_copy(const struct map *originals, const struct collector *collector)
{
	return thread_find(&collector->own, RECORD_CLOCK) &&
	       *map_find(originals, 0, fingerprint(collector)) != (uintptr_t)collector;
}

void leave_out_strays(struct experiment *experiment)
{
	scoped(name_list_release) struct name_list foreign = { 0 }, copies = { 0 };
	scoped(map_release) struct map originals = { 0 }; /* (0, fingerprint) -> collector */
	size_t kept = 0;

	choose_originals(experiment, &originals);
	vector_each(collector, &experiment->collectors) {
		struct name_list *strays = is_foreign(experiment, collector) ? &foreign
					   : is_copy(&originals, collector)  ? &copies
									     : NULL;
		if (strays) {
			if (!collector->source->is_stray)
				name_list_add(strays, basename(collector->source->path));
			collector->source->is_stray = true;
			experiment_collector_release(collector);
		} else {
			experiment->collectors.items[kept++] = *collector;
		}
	}
	experiment->collectors.count = kept;
	vector_each(collector, &experiment->collectors)
		collector->source->is_stray = false;
	experiment->foreign_files = foreign.count;
	warn_of_names(experiment->result, &foreign, "Data files of another run are left out");
	warn_of_names(experiment->result, &copies, "Data files that repeat others are left out");
}
