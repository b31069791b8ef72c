#include "launch/stat/totals.h"

#include <string.h>

#include "format/reader.h"
#include "format/ticks.h"

struct collector_pass {
	struct totals *totals;
	struct recorded_counters counters;
	uint32_t collector_rank;
	struct part process;
	uint32_t process_number;      /* within its rank, so that it is the same in each run */
	struct map processes_of_rank; /* (rank, 0) -> count */
};

static void collector_pass_release(struct collector_pass *pass)
{
	recorded_counters_release(&pass->counters);
	map_release(&pass->processes_of_rank);
}

/* Finds or adds. */
static size_t index_of(text_list *list, const char *text)
{
	vector_each(known, list)
		if (strcmp(*known, text) == 0)
			return known - list->items;
	vector_push(list, text_copy(text));
	return list->count - 1;
}

static char *blob_text(const struct record *record)
{
	return text_format("%.*s", (int)record->blob_size,
			   record->blob ? (const char *)record->blob : "");
}

static void read_own_stream(struct collector_pass *pass, struct stream_reader *reader)
{
	struct totals *totals = pass->totals;
	double resources[RESOURCE_COUNT] = { 0 };

	for (struct record record; stream_reader_next(reader, &record);) {
		const uint64_t *field = record.field;
		recorded_counters_take(&pass->counters, record.kind, field, record.blob,
				       record.blob_size);
		if (record.kind == RECORD_COLLECTOR) {
			pass->collector_rank = field[2] ? field[2] - 1 : 0;
		} else if (record.kind == RECORD_RESOURCE && field[0] < RESOURCE_COUNT) {
			resources[field[0]] = (double)field[2];
			totals->wall_seconds =
				MAX(totals->wall_seconds, (double)field[1] / NS_PER_SECOND);
		} else if (record.kind == RECORD_NOTE) {
			scoped(free_pointer) char *note = blob_text(&record);
			index_of(&totals->notes, note);
		}
	}
	for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++)
		totals->resources[kind] += resources[kind];
	vector_each(counter, &pass->counters.list)
		index_of(&totals->counters, counter->name);
	vector_each(formula, &pass->counters.formulas) {
		scoped(free_pointer) char *line = text_format("%s=%s", formula->id, formula->text);
		error_free(definitions_add(&totals->formulas, line, formula->meaning));
	}
}

static struct part *part_for(struct part_list *parts, uint64_t key, struct part model)
{
	uint64_t *slot = map_slot(&parts->indices, model.rank, key);

	if (!*slot) {
		model.order = parts->list.count;
		vector_push(&parts->list, model);
		*slot = parts->list.count;
	}
	return &parts->list.items[*slot - 1];
}

static void add_thread(struct collector_pass *pass, struct part *part, const struct part *thread,
		       const struct counter_reading *readings)
{
	vector_each(counter, &pass->counters.list) {
		struct counter_value value = recorded_value(&pass->counters, counter, readings);
		size_t index = index_of(&pass->totals->counters, counter->name);

		vector_extend(&part->sums, index + 1);
		struct count_sum *sum = &part->sums.items[index];
		sum->count += value.coverage > 0 ? value.count : 0;
		sum->seconds += value.seconds;
		sum->covered_seconds += value.coverage * value.seconds;
		sum->counted |= value.coverage > 0;
	}
	part->cpu_seconds += thread->cpu_seconds;
	part->thread_seconds += thread->thread_seconds;
	part->longest_seconds = MAX(part->longest_seconds, thread->thread_seconds);
}

static void identify(struct part *part, uint64_t id, const struct record *record)
{
	scoped(free_pointer) char *name = blob_text(record);

	part->id = id;
	snprintf(part->name, sizeof part->name, "%s", name);
}

static void read_thread(struct collector_pass *pass, struct stream_reader *reader, uint32_t number)
{
	scoped(free_pointer) struct counter_reading *readings =
		allocate(pass->counters.terms.count, sizeof *readings);
	struct part named = { 0 }, thread = { 0 };
	uint64_t begin_ticks = 0;

	for (struct record record; stream_reader_next(reader, &record);) {
		const uint64_t *field = record.field;
		if (record.kind == RECORD_THREAD_BEGIN) {
			identify(&named, field[1], &record);
			begin_ticks = record.ticks;
		} else if (record.kind == RECORD_PROCESS) {
			identify(&pass->process, field[0], &record);
			pass->process.rank = field[3] ? field[3] - 1 : pass->collector_rank;
			pass->process_number =
				(*map_slot(&pass->processes_of_rank, pass->process.rank, 0))++;
		} else if (record.kind == RECORD_COUNTS && field[1] < pass->counters.terms.count) {
			reading_add(&readings[field[1]], recorded_reading(field));
		} else if (record.kind == RECORD_SAMPLE) {
			thread.cpu_seconds = (double)field[1] / 1e6;
			thread.thread_seconds = (double)(record.ticks - begin_ticks) *
						NS_PER_RAW_TICK / NS_PER_SECOND;
		}
	}

	struct part_list *parts = pass->totals->parts;
	named.rank = pass->process.rank;
	add_thread(pass, &pass->totals->whole, &thread, readings);
	add_thread(pass, part_for(&parts[PER_RANK], 0, pass->process), &thread, readings);
	add_thread(pass, part_for(&parts[PER_PROCESS], pass->process_number, pass->process),
		   &thread, readings);
	add_thread(pass,
		   part_for(&parts[PER_THREAD], map_pair(pass->process_number, number), named),
		   &thread, readings);
}

struct error *totals_add_file(struct totals *totals, const char *path)
{
	scoped(data_file_release) struct data_file file = { 0 };
	scoped(collector_pass_release) struct collector_pass pass = { totals };
	struct stream_reader reader;

	TRY(data_file_open(&file, path));
	vector_each(stream, &file.streams) {
		/* The ranks of a large job share files. */
		if (stream > file.streams.items && stream->collector != stream[-1].collector) {
			collector_pass_release(&pass);
			pass = (struct collector_pass){ totals };
		}
		stream_reader_start(&reader, &file, stream);
		if (stream->process)
			read_thread(&pass, &reader, stream->thread);
		else
			read_own_stream(&pass, &reader);
	}
	return file.streams.count ? NULL : error_new("%s has no counts yet", path);
}

void totals_release(struct totals *totals)
{
	for (size_t level = 0; level < COUNT_OF(totals->parts); level++) {
		vector_each(part, &totals->parts[level].list)
			vector_release(&part->sums);
		vector_release(&totals->parts[level].list);
		map_release(&totals->parts[level].indices);
	}
	vector_release(&totals->whole.sums);
	text_list_release(&totals->counters);
	text_list_release(&totals->notes);
	definitions_given_release(&totals->formulas);
}
