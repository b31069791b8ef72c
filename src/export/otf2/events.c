/* Regions and samples, and the attributes that make any record exact. */
#include "export/otf2/events.h"

#include <string.h>

#include "export/slices.h"
#include "import/mpi_names.h"

/* A copy with zeros in the fields that its kind does not have, which may hold anything. */
static struct event tidy(const struct event *event)
{
	struct event copy;

	memset(&copy, 0, sizeof copy);
	copy.ticks = event->ticks;
	copy.kind = event->kind;
	copy.role = event->role;
	copy.node = event->node;
	switch ((enum event_kind)event->kind) {
	case EVENT_ENTER:
	case EVENT_TEAM_END:
	case EVENT_TASK_BEGIN:
	case EVENT_REGION_ENTER:
	case EVENT_REGION_LEAVE:
		break;
	case EVENT_REGION_TIME:
		copy.duration = event->duration;
		break;
	case EVENT_LEAVE:
	case EVENT_JOIN:
	case EVENT_LAUNCH:
	case EVENT_TASK_END:
		copy.role = copy.node = 0;
		break;
	case EVENT_SAMPLE:
		copy.sample = event->sample;
		break;
	case EVENT_POLLS:
	case EVENT_BRIEF_WAITS:
		copy.polls = event->polls;
		break;
	case EVENT_SEND:
	case EVENT_SEND_DONE:
	case EVENT_RECEIVE_POST:
	case EVENT_RECEIVE:
	case EVENT_REQUEST_DROP:
	case EVENT_PROBE:
	case EVENT_WINDOW_ACCESS:
		copy.message = event->message;
		break;
	case EVENT_COLLECTIVE_END:
		copy.collective.root = event->collective.root;
		copy.collective.sent = event->collective.sent;
		copy.collective.received = event->collective.received;
		__attribute__((fallthrough));
	case EVENT_COLLECTIVE_BEGIN:
		copy.collective.request = event->collective.request;
		break;
	case EVENT_WINDOW_EPOCH:
		copy.epoch = event->epoch;
		break;
	case EVENT_FILE_ACCESS:
		copy.file = event->file;
		break;
	case EVENT_COUNT:
		copy.count.metric = event->count.metric;
		copy.count.amount = event->count.amount;
		break;
	case EVENT_FORK:
	case EVENT_TEAM_BEGIN:
	case EVENT_SIGNAL:
	case EVENT_AWAIT:
		copy.object = event->object;
		break;
	case EVENT_DEVICE_WAIT:
	case EVENT_WORK_BEGIN:
	case EVENT_WORK_END:
		copy.work = event->work;
		break;
	}
	return copy;
}

static void note(struct recorder *recorder, unsigned attribute, uint64_t value, uint64_t implied)
{
	if (value != implied)
		OTF2_AttributeList_AddUint64(recorder->attributes, attribute, value);
}

void note_differences(struct recorder *recorder, const struct event *event, struct event implied)
{
	uint64_t words[EVENT_WORDS], implied_words[EVENT_WORDS];
	struct event wanted = tidy(event);

	if (wanted.kind == EVENT_COUNT)
		wanted.count.metric =
			recorder->archive->result->metrics.items[wanted.count.metric].id;
	note(recorder, EXACT_KIND, exact_kind_number(wanted.kind), exact_kind_number(implied.kind));
	implied = tidy(wanted.kind == implied.kind ? &implied
						   : &(struct event){ .kind = EVENT_LEAVE });
	note(recorder, EXACT_ROLE, wanted.role, implied.role);
	note(recorder, EXACT_SUBJECT, wanted.node, implied.node);
	memcpy(words, &wanted.message, sizeof words);
	memcpy(implied_words, &implied.message, sizeof words);
	for (unsigned i = 0; i < EVENT_WORDS; i++)
		note(recorder, EXACT_FIRST_WORD + i, words[i], implied_words[i]);
}

void record_as_parameter(struct recorder *recorder, const struct event *event)
{
	struct event implied;

	memset(&implied, 0, sizeof implied);
	implied.kind = event->kind;
	note_differences(recorder, event, implied);
	RECORD(ParameterUnsignedInt, 0, exact_kind_number(event->kind));
}

/* One more than the regions that were entered since the latest context. */
static uint32_t unwind_to(struct recorder *recorder, node_id node)
{
	node_id known = recorder->context;
	uint32_t distance = 1;

	for (recorder->context = node; node != known;)
		if (node > known) {
			distance += !is_position(recorder->tree, node);
			node = node_parent(recorder->tree, node);
		} else {
			known = node_parent(recorder->tree, known);
		}
	return distance;
}

static frame_id frame_at(const struct recorder *recorder, node_id node)
{
	return recorder->tree->nodes.items[node].frame;
}

static void write_enter(struct recorder *recorder, const struct event *event)
{
	vector_push(&recorder->entered, event->node);
	if (!recorder->archive->trace->sampled) {
		RECORD(Enter, frame_at(recorder, event->node) - 1);
		return;
	}
	uint32_t distance = unwind_to(recorder, node_parent(recorder->tree, event->node)) + 1;
	recorder->context = event->node;
	RECORD(CallingContextEnter, event->node - 1, distance);
}

static void write_leave(struct recorder *recorder, const struct event *event)
{
	node_id node = recorder->entered.items[--recorder->entered.count];

	recorder->context = node_parent(recorder->tree, node);
	if (recorder->archive->trace->sampled)
		RECORD(CallingContextLeave, node - 1);
	else
		RECORD(Leave, frame_at(recorder, node) - 1);
}

void record_enter(struct recorder *recorder, const struct event *event)
{
	static const OTF2_RegionRole constructs[] = {
		[CALL_TEAM_BARRIER] = OTF2_REGION_ROLE_BARRIER,
		[CALL_IMPLICIT_BARRIER] = OTF2_REGION_ROLE_IMPLICIT_BARRIER,
		[CALL_TASKWAIT] = OTF2_REGION_ROLE_TASK_WAIT,
	};
	const node_path *entered = &recorder->entered;
	node_id open = entered->count ? entered->items[entered->count - 1] : ROOT_NODE;
	bool sampled = recorder->archive->trace->sampled;
	node_id implied = sampled || node_parent(recorder->tree, event->node) == open ? event->node
										      : ROOT_NODE;
	uint8_t role = recorder->usual_roles[frame_at(recorder, implied)];

	if (unlikely(event->kind != EVENT_ENTER || implied != event->node || role != event->role))
		note_differences(recorder, event,
				 (struct event){ 0, EVENT_ENTER, role, { implied } });
	if ((event->kind == EVENT_ENTER || event->kind == EVENT_TEAM_END) &&
	    event->role < COUNT_OF(constructs) && constructs[event->role])
		note_construct(recorder, event->node, constructs[event->role]);
	write_enter(recorder, event);
}

void record_leave(struct recorder *recorder, const struct event *event)
{
	if (unlikely(!recorder->entered.count)) {
		record_as_parameter(recorder, event);
		return;
	}
	if (unlikely(event->kind != EVENT_LEAVE))
		note_differences(recorder, event, (struct event){ .kind = EVENT_LEAVE });
	write_leave(recorder, event);
}

void echo_enter(struct recorder *recorder, const struct event *event)
{
	note(recorder, EXACT_KIND, EXACT_ECHO, 0);
	write_enter(recorder, event);
}

void echo_leave(struct recorder *recorder, const struct event *event)
{
	note(recorder, EXACT_KIND, EXACT_ECHO, 0);
	write_leave(recorder, event);
}

static void record_sample(struct recorder *recorder, const struct event *event)
{
	note_differences(recorder, event,
			 (struct event){ .kind = EVENT_SAMPLE, .node = event->node });
	RECORD(CallingContextSample, event->node - 1, unwind_to(recorder, event->node), 0);
	recorder->archive->samples++;
	recorder->archive->sampled_ns += event->sample.cpu_ns;
}

static void record(void *context, const struct event *event)
{
	struct recorder *recorder = context;

	if (unlikely(recorder->teams.count))
		end_joined_team(recorder, event->ticks);
	recorder->now = event->ticks;
	recorder->archive->last_ticks = MAX(recorder->archive->last_ticks, event->ticks);
	if (event->kind == EVENT_ENTER || event->kind == EVENT_REGION_ENTER)
		record_enter(recorder, event);
	else if (event->kind == EVENT_LEAVE || event->kind == EVENT_REGION_LEAVE)
		record_leave(recorder, event);
	else if (event->kind >= EVENT_SEND && event->kind <= EVENT_WINDOW_EPOCH)
		record_communication(recorder, event);
	else if (event->kind >= EVENT_FORK && event->kind <= EVENT_AWAIT)
		record_threading(recorder, event);
	else if (event->kind == EVENT_SAMPLE && event->role == SAMPLE_TAKEN && event->node &&
		 recorder->archive->trace->sampled)
		record_sample(recorder, event);
	else
		record_as_parameter(recorder, event);
}

static void write_location(struct recorder *recorder, location_id location)
{
	recorder->location = location;
	recorder->rank = recorder->archive->result->locations.items[location].rank;
	recorder->entered.count = recorder->teams.count = 0;
	recorder->context = ROOT_NODE;
	map_release(&recorder->operations);
	events_walk(recorder->archive->trace, location, record, recorder);
	end_joined_team(recorder, NEVER_JOINED);
	end_all_teams(recorder, recorder->now);
}

static void recorder_release(struct recorder *recorder)
{
	OTF2_AttributeList_Delete(recorder->attributes);
	free(recorder->usual_roles);
	map_release(&recorder->positions);
	map_release(&recorder->window_ids);
	map_release(&recorder->created_ids);
	rendezvous_release(&recorder->rendezvous);
	map_release(&recorder->lock_ids);
	map_release(&recorder->operations);
	vector_release(&recorder->entered);
	vector_release(&recorder->teams);
}

void write_events(struct archive *archive)
{
	const struct tree *tree = &archive->result->tree;
	scoped(recorder_release) struct recorder recorder = { archive, tree,
							      OTF2_AttributeList_New(),
							      allocate(tree->frames.count, 1) };

	for (frame_id id = 1; id < tree->frames.count; id++)
		recorder.usual_roles[id] =
			mpi_call_role(tree_text(tree, tree->frames.items[id].name));
	for (location_id id = 0; id < archive->event_counts.count; id++) {
		if (!(recorder.file = OTF2_Archive_GetEvtWriter(archive->handle, id)))
			return;
		if (id < archive->result->locations.count)
			write_location(&recorder, id);
		OTF2_EvtWriter_GetNumberOfEvents(recorder.file, &archive->event_counts.items[id]);
		OTF2_Archive_CloseEvtWriter(archive->handle, recorder.file);
	}
}
