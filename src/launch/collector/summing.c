#include "launch/collector/summing.h"

#include <string.h>

#include "base/vector.h"
#include "format/decode.h"

/* Beside the values of enum counted. */
enum {
	SUM_CALLS = COUNTED_KIND_COUNT,
	SUM_TICKS
};

struct summing {
	uint32_t finished_blocks;
	struct record_decoder decoder;
	uint32_t open_path; /* of the call that the input is in */
	uint64_t enter_ticks;
	uint32_t wait_path;  /* of the wait for other threads that it is in */
	uint64_t wait_ticks; /* up to which that is in the sums */
	bool thread_ended;
	uint64_t first_ticks; /* of the first call in the sums */
	struct map sums;      /* (path, what) -> amount */
	VECTOR(struct record_fields) held_samples;
	VECTOR(struct record_fields) device_sums;
	struct map device_sum_numbers; /* (path, queue) -> index, plus 1 */
	struct stream_writer output;
};

static void emit(struct summing *summing, enum record_kind kind, struct record_fields fields)
{
	stream_writer_add(&summing->output, kind, fields, NULL, 0);
}

static void copy(struct summing *summing, const struct record *record)
{
	struct record_fields fields;

	memcpy(fields.value, record->field, sizeof fields.value);
	if (record->kind < RECORD_KIND_COUNT && RECORD_TIMED_KINDS & RECORD_BIT(record->kind))
		fields.value[0] = record->ticks;
	stream_writer_add(&summing->output, record->kind, fields, record->blob, record->blob_size);
}

static void add(struct summing *summing, uint32_t path, unsigned what, uint64_t amount)
{
	if (amount)
		*map_slot(&summing->sums, path, what) += amount;
}

static void add_calls(struct summing *summing, uint32_t path, uint64_t count, uint64_t inside_ticks,
		      uint64_t first_ticks)
{
	if (!summing->first_ticks)
		summing->first_ticks = first_ticks;
	*map_slot(&summing->sums, path, SUM_CALLS) += count;
	add(summing, path, SUM_TICKS, inside_ticks);
}

/* Ends a stretch of waiting, if any, and begins one at `path` unless that is 0. */
static void switch_wait(struct summing *summing, uint32_t path, uint64_t ticks)
{
	if (summing->wait_path && ticks > summing->wait_ticks)
		add_calls(summing, summing->wait_path, 0, ticks - summing->wait_ticks,
			  summing->wait_ticks);
	summing->wait_path = path;
	summing->wait_ticks = ticks;
}

/* Regions and tasks are only counted, since the samples inside them tell their time. */
static void sum_thread_record(struct summing *summing, const struct record *record)
{
	const uint64_t *field = record->field;
	enum record_kind kind = record->kind;

	if (kind == RECORD_SIGNAL)
		return;
	switch_wait(summing,
		    kind == RECORD_SPAN_END || kind == RECORD_TEAM_END	 ? field[2]
		    : kind == RECORD_SPAN_BEGIN && field[3] == SPAN_WAIT ? field[1]
									 : 0,
		    record->ticks);
	if (kind != RECORD_SPAN_END && kind != RECORD_FORK && field[1])
		add_calls(summing, field[1], 1, 0, record->ticks);
}

static void add_message(struct summing *summing, enum counted messages, uint64_t bytes)
{
	add(summing, summing->open_path, bytes ? messages : messages + 1, 1);
	add(summing, summing->open_path, messages + 2, bytes);
}

static void add_pair(struct summing *summing, enum counted first, const uint64_t *amounts)
{
	add(summing, summing->open_path, first, amounts[0]);
	add(summing, summing->open_path, first + 1, amounts[1]);
}

/* The sums go first, so that the samples fall into the time that they leave over. */
static void emit_sums(struct summing *summing, uint64_t ticks)
{
	for (size_t i = 0; i < summing->sums.capacity; i++) {
		const struct map_entry *sum = &summing->sums.entries[i];
		if (sum->first == MAP_VACANT)
			continue;
		const uint64_t *inside = map_find(&summing->sums, sum->first, SUM_TICKS);
		if (sum->second == SUM_CALLS)
			emit(summing, RECORD_POLLS,
			     FIELDS(ticks, sum->first, sum->value, inside ? *inside : 0,
				    ticks - MIN(summing->first_ticks, ticks)));
		else if (sum->second < COUNTED_KIND_COUNT)
			emit(summing, RECORD_COUNT, FIELDS(sum->first, sum->second, sum->value));
	}
	vector_each(sample, &summing->held_samples)
		emit(summing, RECORD_SAMPLE, *sample);
	vector_each(sum, &summing->device_sums)
		emit(summing, RECORD_DEVICE_SUM, *sum);
	summing->held_samples.count = summing->device_sums.count = summing->first_ticks = 0;
	map_release(&summing->device_sum_numbers);
	map_release(&summing->sums);
}

static void leave(struct summing *summing, uint64_t ticks)
{
	if (summing->output.open_path) {
		emit_sums(summing, ticks);
		emit(summing, RECORD_LEAVE, FIELDS(ticks));
	} else if (summing->open_path) {
		add_calls(summing, summing->open_path, 1, ticks - summing->enter_ticks,
			  summing->enter_ticks);
	}
	summing->open_path = 0;
}

/* Brings the output up to date with the input. */
static void catch_up(struct summing *summing, uint64_t ticks)
{
	bool enters = summing->open_path && !summing->output.open_path;

	switch_wait(summing, summing->wait_path, ticks);
	emit_sums(summing, enters ? summing->enter_ticks : ticks);
	if (enters)
		emit(summing, RECORD_ENTER, FIELDS(summing->enter_ticks, summing->open_path));
}

static bool sum_communication(struct summing *summing, const struct record *record)
{
	const uint64_t *field = record->field;

	switch (record->kind) {
	case RECORD_SEND:
	case RECORD_SEND_START:
		add_message(summing, COUNTED_SENDS, field[3]);
		return true;
	case RECORD_RECEIVE:
	case RECORD_RECEIVE_DONE:
		add_message(summing, COUNTED_RECEIVES,
			    field[record->kind == RECORD_RECEIVE ? 3 : 4]);
		return true;
	case RECORD_COLLECTIVE:
	case RECORD_COLLECTIVE_START:
		if (field[1] < COLLECTIVE_INIT)
			add(summing, summing->open_path,
			    COUNTED_EMPTY_COLLECTIVES + !!field[3] + 2 * !!field[4], 1);
		add_pair(summing, COUNTED_COLLECTIVE_BYTES_SENT, field + 3);
		return true;
	case RECORD_TRANSFER:
		add_pair(summing, COUNTED_BYTES_PUT, field + 2);
		return true;
	case RECORD_FILE_ACCESS:
		add_pair(summing, COUNTED_BYTES_READ, field);
		return true;
	default:
		return record->kind >= RECORD_SEND && record->kind <= RECORD_FILE_ACCESS;
	}
}

static bool sum_device_record(struct summing *summing, const struct record *record)
{
	const uint64_t *field = record->field;

	if (record->kind == RECORD_DEVICE_ALLOCATION)
		add(summing, summing->open_path, COUNTED_DEVICE_BYTES_ALLOCATED, field[0]);
	if (record->kind == RECORD_DEVICE_WORK) {
		uint64_t *number =
			map_slot(&summing->device_sum_numbers, (uint32_t)field[2], field[4]);
		if (!*number) {
			vector_push(&summing->device_sums, FIELDS(0, 0, field[2], 0, field[4]));
			*number = summing->device_sums.count;
		}
		uint64_t *sum = summing->device_sums.items[*number - 1].value;
		sum[0]++;
		sum[1] += field[1];
		sum[5] += field[5];
	}
	return record->kind >= RECORD_DEVICE_LAUNCH && record->kind <= RECORD_DEVICE_ALLOCATION;
}

static void take_record(struct summing *summing, const struct record *record)
{
	const uint64_t *field = record->field;

	if (record->kind == RECORD_ENTER) {
		summing->open_path = field[0];
		summing->enter_ticks = record->ticks;
	} else if (record->kind == RECORD_LEAVE) {
		leave(summing, record->ticks);
	} else if (record->kind == RECORD_SAMPLE) {
		vector_push(&summing->held_samples, FIELDS(record->ticks, field[0], field[1]));
	} else if (record->kind == RECORD_POLLS) {
		add_calls(summing, field[1], field[2], field[3], record->ticks - field[4]);
		summing->wait_ticks += field[3];
	} else if (is_thread_record(record->kind)) {
		sum_thread_record(summing, record);
	} else if (record->kind == RECORD_RESUME) {
		if (summing->finished_blocks)
			return;
		summing->output.history.ticks = record->ticks;
		summing->output.open_path = summing->open_path = field[2];
		switch_wait(summing, field[3], record->ticks);
		emit(summing, RECORD_TRACE_ENDS, FIELDS(0));
	} else if (record->kind == RECORD_THREAD_END) {
		catch_up(summing, record->ticks);
		copy(summing, record);
		summing->thread_ended = field[2] == THREAD_RETURNED;
	} else if (!sum_communication(summing, record) && !sum_device_record(summing, record)) {
		copy(summing, record);
	}
}

static void summing_free(struct summing *summing)
{
	map_release(&summing->sums);
	vector_release(&summing->held_samples);
	vector_release(&summing->device_sums);
	map_release(&summing->device_sum_numbers);
	free(summing);
}

static struct summing *summing_for(struct summings *summings, struct file_writer *file,
				   const struct block_slot *slot)
{
	uint64_t *entry = map_slot(&summings->by_stream, slot->process, slot->thread);

	if (!*entry) {
		struct summing *summing = allocate(1, sizeof *summing);
		summing->output.file = file;
		summing->output.process = slot->process;
		summing->output.thread = slot->thread;
		summing->output.sequence = slot->sequence + 1 - slot->summed;
		*entry = (uintptr_t)summing;
	}
	return (struct summing *)(uintptr_t)*entry;
}

bool summings_add(struct summings *summings, struct file_writer *file,
		  const struct block_slot *slot, struct cursor piece, bool is_last)
{
	struct summing *summing = summing_for(summings, file, slot);
	struct record record;

	if (slot->summed > summing->finished_blocks + 1)
		return false;
	while (decode_record(&summing->decoder, &piece, &record))
		take_record(summing, &record);
	catch_up(summing, summing->decoder.history.ticks);
	stream_writer_flush(&summing->output);
	if (!is_last)
		return true;

	summing->finished_blocks++;
	memset(&summing->decoder, 0, sizeof summing->decoder);
	if (summing->thread_ended) {
		map_remove(&summings->by_stream, slot->process, slot->thread);
		summing_free(summing);
	}
	return true;
}

void summings_release(struct summings *summings)
{
	for (size_t i = 0; i < summings->by_stream.capacity; i++)
		if (summings->by_stream.entries[i].first != MAP_VACANT)
			summing_free(
				(struct summing *)(uintptr_t)summings->by_stream.entries[i].value);
	map_release(&summings->by_stream);
}
