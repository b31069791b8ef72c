/* Reads a trace that tarry exported. Its places are the nodes of the tree that came with it. */
#include "import/otf2/exact.h"

#include <string.h>
#include <unistd.h>

#include "import/mpi_names.h"
#include "import/otf2/transcoder.h"
#include "model/store.h"

static bool describes(const struct result *stored, const struct definitions *all, uint32_t ranks)
{
	if (stored->facts.rank_count != ranks || stored->facts.is_profile ||
	    stored->tree.frames.count != all->regions.count + 1)
		return false;
	vector_each(location, &stored->locations) {
		const struct location_definition *defined =
			definition(&all->locations, location - stored->locations.items);
		if (!defined || defined->rank != location->rank || location->begin < 0 ||
		    location->end < location->begin ||
		    location->end * all->ticks_per_second > (double)TAPE_TICKS_LIMIT)
			return false;
	}
	vector_each(communicator, &all->communicators)
		if (communicator->is_self)
			return false;
	return stored->locations.count && all->first_ticks <= TAPE_TICKS_LIMIT;
}

/* Gives each group the number of its communicator. */
static void renumber_groups(struct trace *trace, struct definitions *all)
{
	__typeof__(trace->groups) groups = { 0 };

	vector_extend(&groups, all->communicators.count);
	vector_each(communicator, &all->communicators) {
		group_id id = communicator - all->communicators.items;
		if (communicator->group == NO_GROUP)
			continue;
		groups.items[id] = trace->groups.items[communicator->group];
		trace->groups.items[communicator->group] = (struct group){ 0 };
		communicator->group = id;
	}
	vector_each(group, &trace->groups)
		vector_release(&group->ranks);
	vector_release(&trace->groups);
	trace->groups = groups;
}

static struct tape_place *places_of(struct tree *tree)
{
	struct tape_place *places = allocate(tree->nodes.count, sizeof *places);
	scoped(free_pointer) uint8_t *roles = allocate(tree->frames.count, sizeof *roles);

	vector_each(frame, &tree->frames)
		roles[frame - tree->frames.items] = mpi_call_role(tree_text(tree, frame->name));
	for (node_id node = 1; node < tree->nodes.count; node++) {
		places[node] = (struct tape_place){ node, roles[tree->nodes.items[node].frame] };
		*map_slot(&tree->node_ids, node_parent(tree, node), tree->nodes.items[node].frame) =
			node;
	}
	return places;
}

struct tape_place *exact_prepare(struct trace *trace, const struct archive *archive,
				 struct definitions *all)
{
	scoped(free_pointer) char *path = text_format("%s/" EXACT_FILE, archive->stem);
	scoped(result_release) struct result stored;
	struct provenance provenance;

	result_init(&stored);
	if (access(path, F_OK))
		return NULL;
	struct error *err = store_read(path, &stored, &provenance);
	error_free(err);
	if (err || provenance.recipe != EXACT_VERSION ||
	    !describes(&stored, all, trace->result->facts.rank_count)) {
		result_warn(trace->result,
			    "%s is damaged or from a later tarry, so only OTF2's own records are "
			    "read. Waits in polls, for threads and for devices may be missing.",
			    path);
		return NULL;
	}

	struct result plain = *trace->result;
	*trace->result = stored;
	stored = plain;
	trace->start_ticks = all->first_ticks;
	trace->clock_per_host = provenance.data_stamp;
	renumber_groups(trace, all);
	return places_of(&trace->result->tree);
}

/* One that only a later tarry knows is TAPE_KIND_LIMIT. */
static uint8_t kind_numbered(uint64_t number)
{
	static const uint8_t kinds[] = {
#define EXACT_KIND_NUMBER(kind, number) [number] = (kind),
#include "import/otf2/exact_kinds.def"
#undef EXACT_KIND_NUMBER
	};

	if (number == EXACT_ECHO)
		return EXACT_ECHO;
	return number < COUNT_OF(kinds) ? kinds[number] : TAPE_KIND_LIMIT;
}

static metric_id metric_named(const struct result *result, string_id id)
{
	vector_each(metric, &result->metrics)
		if (metric->id == id)
			return metric - result->metrics.items;
	return METRIC_NONE;
}

static void apply_attributes(const OTF2_AttributeList *attributes, struct event *event)
{
	uint32_t count = attributes ? OTF2_AttributeList_GetNumberOfElements(attributes) : 0;

	for (uint32_t i = 0; i < MIN(count, EXACT_ATTRIBUTE_COUNT); i++) {
		OTF2_AttributeRef attribute;
		OTF2_AttributeValue value;
		OTF2_Type type;

		if (OTF2_AttributeList_GetAttributeByIndex(attributes, i, &attribute, &type,
							   &value) ||
		    type != OTF2_TYPE_UINT64)
			continue;
		if (attribute == EXACT_KIND)
			*event = (struct event){ event->ticks, kind_numbered(value.uint64) };
		else if (attribute == EXACT_ROLE)
			event->role = value.uint64;
		else if (attribute == EXACT_SUBJECT)
			event->node = value.uint64;
		else if (attribute < EXACT_ATTRIBUTE_COUNT)
			memcpy((uint64_t *)&event->message + (attribute - EXACT_FIRST_WORD),
			       &value.uint64, sizeof value.uint64);
	}
}

/* Analysis copes with any peer, group and location, but trusts nodes and metrics. */
static bool is_sound(const struct result *result, const struct event *event)
{
	size_t nodes = result->tree.nodes.count;

	if (event->kind >= EVENT_SEND && event->kind <= EVENT_FILE_ACCESS)
		return true;
	if (event->kind == EVENT_COUNT && event->count.metric == METRIC_NONE)
		return false;
	return event->kind < TAPE_KIND_LIMIT && event->node < nodes;
}

void exact_write(struct transcoder *transcoder, struct event *event)
{
	const struct transcoding *shared = transcoder->shared;

	event->ticks = transcoder->now;
	apply_attributes(transcoder->attributes, event);
	if (event->kind == EXACT_ECHO)
		return;
	if (event->kind == EVENT_COUNT)
		event->count.metric = metric_named(shared->trace->result, event->count.metric);
	if (!is_sound(shared->trace->result, event))
		note_flaw(transcoder, FLAW_UNKNOWN_EVENT);
	else if (event->kind == EVENT_LEAVE)
		tape_leave(&transcoder->writer, event->ticks);
	else if (event->kind == EVENT_ENTER && event->role == shared->exact[event->node].call_role)
		tape_enter(&transcoder->writer, event->ticks, event->node);
	else
		tape_event(&transcoder->writer, event);
}

static OTF2_CallbackCode enter(struct transcoder *transcoder, node_id node)
{
	const struct transcoding *shared = transcoder->shared;
	size_t nodes = shared->trace->result->tree.nodes.count;
	struct event event = { .kind = EVENT_ENTER, .node = node };

	event.role = node < nodes ? shared->exact[node].call_role : CALL_OTHER;
	exact_write(transcoder, &event);
	vector_push(&transcoder->stack, (struct open_region){ event.node });
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context_enter(EVENT_PARAMETERS, OTF2_CallingContextRef reference,
					  uint32_t unwind_distance UNUSED)
{
	return enter(transcoder_with(context, time, attributes), reference + 1);
}

/* If it is no child of the open region, an attribute names the node. */
static OTF2_CallbackCode on_enter(EVENT_PARAMETERS, OTF2_RegionRef region)
{
	struct transcoder *transcoder = transcoder_with(context, time, attributes);
	const uint64_t *child = map_find(&transcoder->shared->trace->result->tree.node_ids,
					 current_place(transcoder), region + 1);

	return enter(transcoder, child ? *child : ROOT_NODE);
}

static OTF2_CallbackCode on_leave(EVENT_PARAMETERS, uint32_t reference UNUSED)
{
	struct transcoder *transcoder = transcoder_with(context, time, attributes);

	transcoder->stack.count -= transcoder->stack.count > 0;
	exact_write(transcoder, &(struct event){ .kind = EVENT_LEAVE });
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_sample(EVENT_PARAMETERS, OTF2_CallingContextRef reference,
				   uint32_t unwind_distance UNUSED,
				   OTF2_InterruptGeneratorRef sampler UNUSED)
{
	exact_write(transcoder_with(context, time, attributes),
		    &(struct event){ .kind = EVENT_SAMPLE, .node = reference + 1 });
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_parameter(EVENT_PARAMETERS, OTF2_ParameterRef parameter UNUSED,
				      uint64_t kind)
{
	exact_write(transcoder_with(context, time, attributes),
		    &(struct event){ .kind = kind_numbered(kind) });
	return OTF2_CALLBACK_SUCCESS;
}

void handle_exactly(OTF2_EvtReaderCallbacks *callbacks)
{
	HANDLE(Enter, on_enter);
	HANDLE(Leave, on_leave);
	HANDLE(CallingContextEnter, on_context_enter);
	HANDLE(CallingContextLeave, on_leave);
	HANDLE(CallingContextSample, on_sample);
	HANDLE(ParameterUnsignedInt, on_parameter);
}
