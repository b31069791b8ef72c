/* Perfetto's own format: a track for each thread, with slices, and flows along the messages. */
#include <perfetto.pb-c.h>

#include "base/progress.h"
#include "export/protobuf/packing.h"
#include "export/slices.h"

enum {
	PACKET_FIELD = 1,
	EVENT_SIZE_BOUND = 256,
	FLUSH_SIZE = 1 << 16,
	STATE_CLEARED = 1, /* flags of a sequence */
	NEEDS_STATE = 2,
};

enum event_type {
	SLICE_BEGIN = 1,
	SLICE_END,
	INSTANT
};

/* Interned ids start at 1. Those of frames follow the names of the two ends of a message. */
enum {
	NAME_SEND = 1,
	NAME_RECEIVE,
	FIRST_FRAME_NAME
};

static const char *const annotations[] = { "peer", "tag", "bytes" };

/* Each location is a sequence of its own, in which names are interned anew. */
struct writer {
	const struct export *export;
	const struct tree *tree;
	text_buffer bytes, text;
	uint32_t sequence, rank;
	uint32_t *named_in;  /* by frame: the latest sequence that has its name */
	struct map ordinals; /* by channel and end: the messages so far */
	double ns_per_tick;
};

static void writer_release(struct writer *writer)
{
	vector_release(&writer->bytes);
	vector_release(&writer->text);
	free(writer->named_in);
	map_release(&writer->ordinals);
}

static void flush(struct writer *writer)
{
	if (writer->bytes.count)
		fwrite(writer->bytes.items, 1, writer->bytes.count, writer->export->stream);
	writer->bytes.count = 0;
}

static void put_packet(struct writer *writer, Perfetto__Packet *packet, uint32_t flags)
{
	packet->has_sequence = packet->has_sequence_flags = true;
	packet->sequence = writer->sequence;
	packet->sequence_flags = flags;
	pack_as_field(&writer->bytes, PACKET_FIELD, &packet->base,
		      protobuf_c_message_get_packed_size(&packet->base));
}

#define INTERN(writer, field, id, text)                                        \
	({                                                                     \
		Perfetto__Packet packet_ = PERFETTO__PACKET__INIT;             \
		Perfetto__InternedData data_ = PERFETTO__INTERNED_DATA__INIT;  \
		Perfetto__Name name_ = PERFETTO__NAME__INIT, *names_ = &name_; \
		name_.iid = (id);                                              \
		name_.name = (char *)(text);                                   \
		data_.n_##field = 1;                                           \
		data_.field = &names_;                                         \
		packet_.interned = &data_;                                     \
		put_packet(writer, &packet_, NEEDS_STATE);                     \
	})

static void put_event(struct writer *writer, uint64_t ticks, Perfetto__TrackEvent *event)
{
	Perfetto__EventPacket packet = PERFETTO__EVENT_PACKET__INIT;
	uint64_t start = writer->export->trace->start_ticks;

	packet.timestamp = (MAX(ticks, start) - start) * writer->ns_per_tick;
	packet.sequence = writer->sequence;
	packet.sequence_flags = NEEDS_STATE;
	packet.event = event;
	pack_as_field(&writer->bytes, PACKET_FIELD, &packet.base, EVENT_SIZE_BOUND);
	if (writer->bytes.count >= FLUSH_SIZE)
		flush(writer);
}

static void begin_slice(void *context, uint64_t ticks, const struct frame *frame)
{
	struct writer *writer = context;
	frame_id id = frame - writer->tree->frames.items;
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;

	event.type = SLICE_BEGIN;
	event.has_name_iid = true;
	event.name_iid = FIRST_FRAME_NAME + id;
	event.n_category_iids = 1;
	event.category_iids = &(uint64_t){ frame->paradigm + 1 };
	if (writer->named_in[id] != writer->sequence)
		INTERN(writer, event_names, event.name_iid,
		       printable_text(&writer->text, writer->tree, frame->name));
	writer->named_in[id] = writer->sequence;
	put_event(writer, ticks, &event);
}

static void end_slice(void *context, uint64_t ticks)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;

	event.type = SLICE_END;
	put_event(context, ticks, &event);
}

/* Messages between two ranks with one tag and communicator arrive in the order of sending. */
static uint64_t flow_of(struct writer *writer, const struct event *message, bool sends)
{
	uint64_t ends = sends ? map_pair(writer->rank, message->message.peer)
			      : map_pair(message->message.peer, writer->rank);
	uint64_t channel =
		hash_mix(hash_mix(1, ends), map_pair(message->group, message->message.tag));

	return hash_mix(channel, ++*map_slot(&writer->ordinals, sends, channel));
}

static void mark_message(void *context, const struct event *message)
{
	bool sends = message->kind == EVENT_SEND;

	if ((!sends && message->kind != EVENT_RECEIVE) || message->message.peer == ANY_PEER)
		return;

	const uint64_t values[] = { message->message.peer, message->message.tag,
				    message->message.bytes };
	Perfetto__Annotation notes[COUNT_OF(values)], *list[COUNT_OF(values)];
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	uint64_t flow = flow_of(context, message, sends);

	for (size_t i = 0; i < COUNT_OF(values); i++) {
		perfetto__annotation__init(list[i] = &notes[i]);
		notes[i].name_iid = i + 1;
		notes[i].uint_value = values[i];
	}
	event.type = INSTANT;
	event.has_name_iid = true;
	event.name_iid = sends ? NAME_SEND : NAME_RECEIVE;
	event.n_annotations = COUNT_OF(values);
	event.annotations = list;
	event.flow_ids = event.terminating_flow_ids = &flow;
	event.n_flow_ids = sends;
	event.n_terminating_flow_ids = !sends;
	put_event(context, message->ticks, &event);
}

/* To Perfetto, process 0 is the idle one, and a thread with its process's id the main one. */
static void put_tracks(struct writer *writer, location_id id)
{
	const struct result *result = writer->export->result;
	const struct location *location = &result->locations.items[id];
	scoped(free_pointer) char *process_name = text_format("rank %u", location->rank);
	scoped(free_pointer) char *thread_name = location_title(result, id);
	bool is_first = !id || location[-1].rank != location->rank;
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;
	Perfetto__Track track = PERFETTO__TRACK__INIT;
	Perfetto__Process process = PERFETTO__PROCESS__INIT;
	Perfetto__Thread thread = PERFETTO__THREAD__INIT;
	Perfetto__Defaults defaults = PERFETTO__DEFAULTS__INIT;
	Perfetto__EventDefaults on_track = PERFETTO__EVENT_DEFAULTS__INIT;

	packet.track = &track;
	thread.pid = process.pid = location->rank + 1;
	process.process_name = process_name;
	track.uuid = map_pair(1, location->rank);
	track.process = &process;
	if (is_first)
		put_packet(writer, &packet, 0);

	thread.tid = is_first ? (uint32_t)thread.pid : result->facts.rank_count + 1 + id;
	thread.thread_name = thread_name;
	track.uuid = on_track.track_uuid = id + 1;
	track.process = NULL;
	track.thread = &thread;
	defaults.event = &on_track;
	packet.defaults = &defaults;
	put_packet(writer, &packet, STATE_CLEARED);
}

static void put_common_names(struct writer *writer)
{
	INTERN(writer, event_names, NAME_SEND, "send");
	INTERN(writer, event_names, NAME_RECEIVE, "receive");
	for (size_t i = 0; i < COUNT_OF(annotations); i++)
		INTERN(writer, annotation_names, i + 1, annotations[i]);
	for (size_t i = 0; i < PARADIGM_COUNT; i++)
		INTERN(writer, categories, i + 1, paradigm_names[i]);
}

struct error *export_perfetto(const struct export *export)
{
	static const struct slice_handler handler = { begin_slice, end_slice, mark_message };
	const struct result *result = export->result;
	scoped(outline_release) struct outline outline;
	scoped(writer_release) struct writer writer = {
		export, &result->tree,
		.named_in = allocate(result->tree.frames.count, sizeof *writer.named_in),
		.ns_per_tick = (double)NS_PER_SECOND / export->trace->ticks_per_second
	};

	outline_for_export(&outline, export);
	fputs(PERFETTO_SIGNATURE, export->stream);
	progress_begin("writing events", export->trace->event_estimate);
	for (location_id id = 0; id < result->locations.count && !ferror(export->stream); id++) {
		writer.sequence = id + 2; /* 1 is the tracing service's */
		writer.rank = result->locations.items[id].rank;
		put_tracks(&writer, id);
		put_common_names(&writer);
		slices_walk(export->trace, &outline, id, &handler, &writer);
	}
	flush(&writer);
	return NULL;
}
