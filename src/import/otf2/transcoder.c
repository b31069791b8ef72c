#include "import/otf2/transcoder.h"

#include "base/progress.h"
#include "import/otf2/metrics.h"

enum {
	EVENTS_PER_STEP = 1 << 18
};

static OTF2_CallbackCode on_unknown(EVENT_PARAMETERS)
{
	note_flaw(transcoder_at(context, time), FLAW_UNKNOWN_EVENT);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_pause(EVENT_PARAMETERS, OTF2_MeasurementMode mode)
{
	struct transcoder *transcoder = transcoder_at(context, time);

	if (mode == OTF2_MEASUREMENT_OFF)
		note_flaw(transcoder, FLAW_PAUSED);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_flush(EVENT_PARAMETERS, OTF2_TimeStamp until)
{
	transcoder_at(context, time)->location.flush_ticks += until > time ? until - time : 0;
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_EvtReaderCallbacks *make_callbacks(bool exact)
{
	OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();

	HANDLE(Unknown, on_unknown);
	HANDLE(MeasurementOnOff, on_pause);
	HANDLE(BufferFlush, on_flush);
	handle_communication(callbacks);
	if (exact) {
		handle_exactly(callbacks);
		return callbacks;
	}
	handle_regions(callbacks);
	handle_threads(callbacks);
	handle_one_sided(callbacks);
	handle_metrics(callbacks);
	return callbacks;
}

/* They hold the clock offsets and mapping tables, without which events would get wrong names. */
static bool read_local_definitions(const struct archive *archive, OTF2_Reader *reader,
				   OTF2_LocationRef location)
{
	scoped(free_pointer) char *path = archive_location_path(archive, location, "def");
	OTF2_DefReader *file = archive_file_state(path) == FILE_WHOLE
				       ? OTF2_Reader_GetDefReader(reader, location)
				       : NULL;
	uint64_t count;

	if (!file)
		return false;
	OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalDefinitions(reader, file, &count);
	OTF2_Reader_CloseDefReader(reader, file);
	return code == OTF2_SUCCESS;
}

/* Reads at most `limit` events, and returns how many it read before the end or a failure. */
static uint64_t read_events(struct transcoder *transcoder, OTF2_Reader *reader,
			    OTF2_EvtReader *file, uint64_t limit)
{
	OTF2_EvtReaderCallbacks *callbacks = make_callbacks(transcoder->shared->exact);
	OTF2_ErrorCode code = OTF2_Reader_RegisterEvtCallbacks(reader, file, callbacks, transcoder);
	uint64_t total = 0;

	OTF2_EvtReaderCallbacks_Delete(callbacks);
	for (uint64_t count = EVENTS_PER_STEP; !code && count == EVENTS_PER_STEP && total < limit;
	     total += count) {
		count = 0;
		code = OTF2_Reader_ReadLocalEvents(reader, file,
						   MIN(limit - total, EVENTS_PER_STEP), &count);
		progress_advance(count);
	}
	return total;
}

static OTF2_EvtReader *open_events(const struct transcoding *shared, OTF2_Reader *reader,
				   OTF2_LocationRef location)
{
	if (shared->has_local_definitions &&
	    !read_local_definitions(shared->archive, reader, location))
		return NULL;
	return OTF2_Reader_GetEvtReader(reader, location);
}

static void read_location(struct transcoder *transcoder, OTF2_Reader *reader)
{
	const struct location_definition *definition = transcoder->location.definition;
	scoped(free_pointer) char *path =
		archive_location_path(transcoder->shared->archive, definition->reference, "evt");
	enum file_state state = archive_file_state(path);
	uint64_t chunk_size = 0, definition_chunk_size;
	bool whole = state == FILE_WHOLE;

	if (state == FILE_MISSING && !definition->event_count)
		return;
	OTF2_Reader_GetChunkSize(reader, &chunk_size, &definition_chunk_size);
	uint64_t count = archive_count_events(path, state, chunk_size);
	OTF2_EvtReader *file =
		count || whole ? open_events(transcoder->shared, reader, definition->reference)
			       : NULL;
	if (!file) {
		note_flaw(transcoder, FLAW_NO_DATA);
		return;
	}
	/* Asking a whole file for one more shows that it ends where it says. */
	if (read_events(transcoder, reader, file, count + whole) != count || !whole)
		note_flaw(transcoder, FLAW_TRUNCATED);
	else if (transcoder->stack.count && !transcoder->shared->exact)
		note_flaw(transcoder, FLAW_LEFT_OPEN);
	OTF2_Reader_CloseEvtReader(reader, file);
}

static void transcode_location(struct transcoder *transcoder, OTF2_Reader *reader,
			       struct transcoded_location *location)
{
	transcoder->location = *location;
	transcoder->now = transcoder->previous_sample = transcoder->work.end = 0;
	transcoder->work.waited = 0;
	transcoder->opening = (struct opening){ 0 };
	transcoder->tasks.count = 0;
	transcoder->base = location->definition->type == OTF2_LOCATION_TYPE_CPU_THREAD
				   ? transcoder->places.program
				   : ROOT_PLACE;
	vector_each(team, &transcoder->teams)
		team->worker_run = team->worker_instances = team->depth = 0;
	tape_writer_start(&transcoder->writer, transcoder->shared->tape,
			  &transcoder->location.stream);
	read_location(transcoder, reader);
	charge_gains(transcoder);
	close_regions(transcoder, 0);
	devices_end_copy(transcoder);
	tape_writer_flush(&transcoder->writer);
	transcoder->location.last_ticks = transcoder->now;
	*location = transcoder->location;
}

static void transcoder_release(struct transcoder *transcoder)
{
	vector_each(team, &transcoder->teams)
		vector_release(&team->runs);
	vector_release(&transcoder->teams);
	map_release(&transcoder->team_indices);
	map_release(&transcoder->sides);
	map_release(&transcoder->device_calls);
	launches_release(&transcoder->launches);
	map_release(&transcoder->file_operations);
	vector_release(&transcoder->stack);
	vector_release(&transcoder->gains.list);
	vector_release(&transcoder->tasks);
}

static size_t count_queues(const struct transcoded_rank *rank)
{
	size_t count = 0;

	for (size_t i = 0; i < rank->location_count; i++)
		count += rank->locations[i].definition->type ==
			 OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
	return count;
}

void transcode_rank(const struct transcoding *transcoding, struct transcoded_rank *rank)
{
	scoped(archive_close_reader) OTF2_Reader *reader = NULL;
	scoped(transcoder_release) struct transcoder transcoder = {
		transcoding, rank, .peers = { OTF2_UNDEFINED_COMM, NO_GROUP }
	};

	if ((rank->failure = archive_open_reader(transcoding->archive, &reader)))
		return;
	for (size_t i = 0; i < rank->location_count; i++)
		OTF2_Reader_SelectLocation(reader, rank->locations[i].definition->reference);
	OTF2_Reader_OpenDefFiles(reader);
	OTF2_Reader_OpenEvtFiles(reader);

	size_t queues = count_queues(rank);
	transcoder.has_devices = queues;
	transcoder.launches.has_one_queue = queues == 1;
	places_init(&transcoder.places, transcoding->definitions);
	for (size_t i = 0; i < rank->location_count; i++)
		transcode_location(&transcoder, reader, &rank->locations[i]);
	places_close(&transcoder.places);
	rank->places = transcoder.places;
}

static void ship_location(struct transcoded_location *location, struct parcel *parcel)
{
	const struct location_definition *definition = location->definition;

	parcel_value(parcel, location);
	location->definition = definition;
	parcel_vector(parcel, &location->stream.blocks);
	parcel_map(parcel, &location->readings);
	parcel_vector(parcel, &location->counts.entries);
	parcel_map(parcel, &location->counts.positions);
}

void transcoded_rank_ship(const struct transcoding *transcoding, struct transcoded_rank *rank,
			  struct parcel *parcel)
{
	for (size_t i = 0; i < rank->location_count; i++)
		ship_location(&rank->locations[i], parcel);
	rank->places.definitions = transcoding->definitions;
	parcel_value(parcel, &rank->places.program);
	parcel_vector(parcel, &rank->places.all);
	parcel_text(parcel, &rank->command);
	parcel_error(parcel, &rank->failure);
}
