#include "import/native/counters.h"

#include "base/text.h"
#include "format/counter_records.h"
#include "format/resources.h"
#include "model/counters.h"

struct thread_counts {
	VECTOR(struct counter_reading) totals; /* by term */
	VECTOR(bool) opened;		       /* likewise */
	VECTOR(uint64_t) readings;	       /* likewise: those that found a gain */
	struct map by_path;		       /* (path, term) -> count */
};

void counts_survey(struct thread *thread, uint32_t path, const uint64_t *field)
{
	uint64_t term = field[1];

	if (term >= TERM_LIMIT)
		return;
	if (!thread->counts)
		thread->counts = allocate(1, sizeof *thread->counts);
	vector_extend(&thread->counts->totals, term + 1);
	vector_extend(&thread->counts->opened, term + 1);
	vector_extend(&thread->counts->readings, term + 1);
	thread->counts->opened.items[term] = true;
	reading_add(&thread->counts->totals.items[term], recorded_reading(field));
	if (field[2]) {
		thread->counts->readings.items[term]++;
		*map_slot(&thread->counts->by_path, path, term) += field[2];
		thread->paths.items[path].used = true;
	}
}

void counts_ship(struct thread_counts **counts, struct parcel *parcel)
{
	if (!*counts)
		return;
	if (parcel->is_incoming)
		*counts = allocate(1, sizeof **counts);
	parcel_vector(parcel, &(*counts)->totals);
	parcel_vector(parcel, &(*counts)->opened);
	parcel_vector(parcel, &(*counts)->readings);
	parcel_map(parcel, &(*counts)->by_path);
}

void counts_free(struct thread_counts *counts)
{
	if (!counts)
		return;
	vector_release(&counts->totals);
	vector_release(&counts->opened);
	vector_release(&counts->readings);
	map_release(&counts->by_path);
	free(counts);
}

/* By term: the metric that it adds to, and what one of its counts is worth there. */
struct worth {
	metric_id metric;
	double factor;
};

static void publish_coverage(struct result *result, const struct recorded_counters *counters,
			     const struct thread *thread, struct worth *worths)
{
	const struct thread_counts *counts = thread->counts;

	vector_each(counter, &counters->list) {
		size_t first = counter->first_term, end = first + counter->term_count;
		struct counter_value value =
			recorded_value(counters, counter, counts->totals.items);
		uint64_t readings = 0;

		for (size_t term = first; term < end; term++)
			readings = MAX(readings, counts->readings.items[term]);
		for (size_t term = first; term < end; term++)
			if (!counts->opened.items[term])
				value.coverage = 0;
		for (size_t term = first; term < end; term++)
			worths[term].factor =
				value.coverage == 0
					? 0
					: counters->terms.items[term].factor /
						  term_coverage(counters->terms.items,
								counts->totals.items,
								counters->terms.count, term);
		vector_push(&result->coverage,
			    (struct coverage){ worths[first].metric, thread->location,
					       value.coverage, value.seconds, readings });
	}
}

static void publish_thread(struct result *result, const struct recorded_counters *counters,
			   struct thread *thread, struct worth *worths)
{
	if (!thread->counts)
		thread->counts = allocate(1, sizeof *thread->counts);

	struct thread_counts *counts = thread->counts;
	vector_extend(&counts->totals, counters->terms.count);
	vector_extend(&counts->opened, counters->terms.count);
	vector_extend(&counts->readings, counters->terms.count);
	publish_coverage(result, counters, thread, worths);
	for (size_t i = 0; i < counts->by_path.capacity; i++) {
		const struct map_entry *sum = &counts->by_path.entries[i];
		if (sum->first != MAP_VACANT && sum->second < counters->terms.count)
			result_add(result, worths[sum->second].metric, thread->location,
				   thread->targets[sum->first].node,
				   worths[sum->second].factor * (double)sum->value);
	}
}

static void publish_resource(struct result *result, const struct collector *collector,
			     const uint64_t *field)
{
	uint32_t rank = collector->launcher_rank == NO_RANK ? 0 : collector->launcher_rank;

	if (field[0] >= RESOURCE_COUNT)
		return;
	double scale = resource_kinds[field[0]].unit == IN_NANOSECONDS ? 1e-9 : 1;
	vector_push(&result->resources,
		    (struct resource_use){ rank, field[0], (double)field[1] / NS_PER_SECOND,
					   scale * (double)field[2] });
}

/* The kernel's clocks are the only counters with a unit. */
static const char *meaning_of(const char *name)
{
	return starts_with(name, "task-clock") || starts_with(name, "cpu-clock")
		       ? "Nanoseconds on a processor."
		       : NULL;
}

static void publish_collector(struct result *result, struct collector *collector)
{
	scoped(recorded_counters_release) struct recorded_counters counters = { 0 };

	vector_each(record, &collector->own.kept) {
		recorded_counters_take(&counters, record->kind, record->field, record->blob,
				       record->blob_size);
		if (record->kind == RECORD_RESOURCE)
			publish_resource(result, collector, record->field);
	}
	vector_each(formula, &counters.formulas)
		result_define(result, formula->id, formula->text, formula->meaning);
	if (!counters.terms.count)
		return;

	scoped(free_pointer) struct worth *worths = allocate(counters.terms.count, sizeof *worths);
	vector_each(counter, &counters.list)
		for (size_t i = 0; i < counter->term_count; i++)
			worths[counter->first_term + i].metric =
				result_counter(result, counter->name, meaning_of(counter->name));
	vector_each(thread, &collector->threads)
		if (thread->role == THREAD_HOST)
			publish_thread(result, &counters, thread, worths);
}

void publish_counters(struct experiment *experiment)
{
	vector_each(collector, &experiment->collectors)
		publish_collector(experiment->result, collector);
	/* The programs that ran under one pid are one location. */
	coverage_combine(experiment->result);
	result_warn_of_coverage(experiment->result);
}

bool experiment_only_counts(const struct experiment *experiment)
{
	const struct kept_record *settings =
		thread_find(&experiment->collectors.items->own, RECORD_COLLECTOR);

	return settings && settings->field[1] == SAMPLER_NONE;
}
