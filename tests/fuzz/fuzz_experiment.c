/*
 * The reader of experiments, and the promises that its streams make. An input is a sequence of
 * pieces: a byte that picks file and stream, a byte of flags, a length, and that many bytes. Most
 * pieces become chunks with right checksums, since damage would otherwise hide all behind it.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "format/chunk.h"
#include "format/experiment.h"
#include "import/import.h"

enum {
	FILE_COUNT = 2,
	STREAMS_PER_FILE = 16,
	NEW_BLOCK = 1,
	SKIP_BLOCK = 2,
	RAW_BYTES = 4,
};

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static char directory[] = "/tmp/tarry-fuzz-XXXXXX";
static char *paths[FILE_COUNT + 1];

static void clean_up(void)
{
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		unlink(paths[i]);
	rmdir(directory);
}

static void set_up(void)
{
	struct manifest manifest = { "launch", "./app", "" };

	REQUIRE(mkdtemp(directory) && !manifest_write(&manifest, directory));
	for (int i = 0; i < FILE_COUNT; i++)
		paths[i] = text_format("%s/%d" EXPERIMENT_DATA_SUFFIX, directory, i);
	paths[FILE_COUNT] = text_format("%s/" EXPERIMENT_MANIFEST, directory);
	atexit(clean_up);
}

static void write_chunk(FILE *file, struct chunk_header *header, unsigned flags,
			const uint8_t *payload)
{
	if (flags & NEW_BLOCK) {
		header->block += flags & SKIP_BLOCK ? 2 : 1;
		header->offset = 0;
	}
	header->magic = CHUNK_MAGIC;
	header->checksum = chunk_checksum(header, payload);
	fwrite(header, sizeof *header, 1, file);
	fwrite(payload, 1, header->size, file);
	fwrite("\0\0\0", 1, chunk_padding(header), file);
	header->offset += header->size;
}

static void write_file(unsigned number, struct cursor input)
{
	struct chunk_header headers[STREAMS_PER_FILE] = { 0 };

	unlink(paths[number]);
	FILE *file = fopen(paths[number], "w");
	REQUIRE(file);
	while (cursor_left(&input)) {
		unsigned choice = cursor_u8(&input), flags = cursor_u8(&input),
			 size = cursor_u8(&input);
		struct chunk_header *header = &headers[choice % STREAMS_PER_FILE];

		header->process = choice / 4 % 4;
		header->thread = choice % 4;
		header->size = MIN(size, cursor_left(&input));
		const uint8_t *payload = cursor_bytes(&input, header->size);
		if (choice / STREAMS_PER_FILE % FILE_COUNT != number)
			continue;
		if (flags & RAW_BYTES)
			fwrite(payload, 1, header->size, file);
		else
			write_chunk(file, header, flags, payload);
	}
	fclose(file);
}

static void check_event(const struct trace *trace, const struct event *event, size_t *depth)
{
	uint32_t ranks = trace->result->facts.rank_count;

	switch (event->kind) {
	case EVENT_ENTER:
	case EVENT_SAMPLE:
	case EVENT_POLLS:
	case EVENT_COUNT:
	case EVENT_FORK:
	case EVENT_TEAM_END:
	case EVENT_TASK_BEGIN:
	case EVENT_BRIEF_WAITS:
		*depth += event->kind == EVENT_ENTER || event->kind == EVENT_TASK_BEGIN;
		REQUIRE(event->node != ROOT_NODE && event->node < trace->result->tree.nodes.count);
		break;
	case EVENT_TEAM_BEGIN:
	case EVENT_JOIN:
	case EVENT_SIGNAL:
	case EVENT_AWAIT:
	case EVENT_WORK_BEGIN:
	case EVENT_REGION_TIME:
	case EVENT_REGION_ENTER:
	case EVENT_REGION_LEAVE:
		REQUIRE(event->node < trace->result->tree.nodes.count);
		break;
	case EVENT_LEAVE:
	case EVENT_TASK_END:
		REQUIRE((*depth)--);
		break;
	case EVENT_WORK_END:
		break;
	case EVENT_DEVICE_WAIT:
		REQUIRE(event->work.queue < trace->result->locations.count);
		break;
	case EVENT_SEND:
	case EVENT_RECEIVE:
	case EVENT_WINDOW_ACCESS:
		REQUIRE(event->message.peer < ranks || event->message.peer == ANY_PEER);
		/* fall through */
	case EVENT_COLLECTIVE_END:
		REQUIRE(event->group < trace->groups.count);
		/* fall through */
	default:
		REQUIRE(*depth);
	}
}

static void check_stream(struct trace *trace, location_id location)
{
	struct event_stream *stream = trace->open(trace, location);
	struct event events[5];
	uint64_t now = 0;
	size_t depth = 0;

	for (size_t count; (count = trace->read(stream, events, COUNT_OF(events)));)
		for (const struct event *event = events; event < events + count; event++) {
			REQUIRE(event->ticks >= now);
			now = event->ticks;
			check_event(trace, event, &depth);
		}
	REQUIRE(!depth);
	trace->close(stream);
}

static void check_trace(struct trace *trace)
{
	const struct result *result = trace->result;

	vector_each(location, &result->locations) {
		REQUIRE(location->rank < result->facts.rank_count &&
			location->begin <= location->end);
		REQUIRE(location == result->locations.items ||
			map_pair(location[-1].rank, location[-1].thread) <
				map_pair(location->rank, location->thread));
		check_stream(trace, location - result->locations.items);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(result_release) struct result result;
	scoped(trace_release) struct trace trace;

	if (!paths[0])
		set_up();
	for (unsigned number = 0; number < FILE_COUNT; number++)
		write_file(number, cursor_over(data, size));
	result_init(&result);
	struct error *failure =
		import_trace(&trace, &result, directory, &(struct import_options){ .jobs = 1 });
	if (!failure)
		check_trace(&trace);
	error_free(failure);
	return 0;
}
