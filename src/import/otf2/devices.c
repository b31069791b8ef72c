/*
 * Accelerators. A trace does not say which call launched or awaited which work, so the calls are
 * known by their names, and times tell the rest.
 */
#include <string.h>

#include "import/otf2/transcoder.h"
#include "model/device_model.h"

/* Work that follows that of its queue this closely may have been launched long before. */
static const double QUEUED_SECONDS = 10e-6;
/* An asynchronous copy that takes this long has blocked, as one to pageable memory does. */
static const double BLOCKED_SECONDS = 100e-6;

static bool is_queue(const struct transcoder *transcoder)
{
	return transcoder->location.definition->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
}

static double seconds_since(const struct transcoder *transcoder, uint64_t ticks)
{
	return (double)(transcoder->now - ticks) /
	       (double)transcoder->shared->definitions->ticks_per_second;
}

static void write_now(struct transcoder *transcoder, struct event event)
{
	event.ticks = transcoder->now;
	tape_event(&transcoder->writer, &event);
}

/* Score-P names a stream like "CUDA[0:13]", and has only lately given devices a group each. */
static uint32_t device_of(const struct transcoder *transcoder)
{
	const struct location_definition *queue = transcoder->location.definition;
	const char *number =
		strchr(definitions_text(transcoder->shared->definitions, queue->name), '[');

	return number ? strtoul(number + 1, NULL, 10) : queue->process;
}

static bool was_idle(const struct transcoder *transcoder)
{
	return seconds_since(transcoder, transcoder->work.end) > QUEUED_SECONDS;
}

static place_id launching_path(struct transcoder *transcoder, uint64_t subject)
{
	return launches_find(&transcoder->launches, &transcoder->places, subject,
			     (struct work_start){ transcoder->location.definition->reference,
						  transcoder->now, was_idle(transcoder) });
}

static void begin_work(struct transcoder *transcoder, place_id place)
{
	transcoder->work.begin = transcoder->now;
	write_now(transcoder, (struct event){ .kind = EVENT_WORK_BEGIN,
					      .node = place,
					      .work = { device_of(transcoder),
							{ was_idle(transcoder) ? ANY_LOCATION
									       : NO_LAUNCHER } } });
}

static void count(struct transcoder *transcoder, place_id place, metric_id metric, uint64_t amount)
{
	write_now(
		transcoder,
		(struct event){ .kind = EVENT_COUNT, .node = place, .count = { metric, amount } });
}

static void end_work(struct transcoder *transcoder, place_id place)
{
	transcoder->work.end = transcoder->now;
	count(transcoder, place, METRIC_GPU_TIME, transcoder->now - transcoder->work.begin);
	write_now(transcoder,
		  (struct event){ .kind = EVENT_WORK_END, .work.device = device_of(transcoder) });
}

static const struct region_definition *region_at(const struct transcoder *transcoder, size_t depth)
{
	return depth && depth <= transcoder->stack.count
		       ? definition(&transcoder->shared->definitions->regions,
				    transcoder->stack.items[depth - 1].reference)
		       : NULL;
}

/* Score-P may fill the gaps in a queue with a region of its own. */
static bool is_work(const struct transcoder *transcoder, OTF2_RegionRef reference)
{
	const struct region_definition *region =
		definition(&transcoder->shared->definitions->regions, reference);

	return !region || region->role != OTF2_REGION_ROLE_ARTIFICIAL;
}

void devices_choose_base(struct transcoder *transcoder, OTF2_RegionRef region)
{
	if (!is_queue(transcoder) || transcoder->stack.count)
		return;
	devices_end_copy(transcoder);
	transcoder->base = is_work(transcoder, region)
				   ? launching_path(transcoder, region)
					     ?: launching_path(transcoder, SOME_KERNEL)
				   : ROOT_PLACE;
}

void devices_after_leave(struct transcoder *transcoder, const struct open_region *region)
{
	if (is_queue(transcoder) && !transcoder->stack.count &&
	    is_work(transcoder, region->reference))
		end_work(transcoder, region->place);
}

struct conduct {
	bool launches, waits;
	enum device_call kind;
	const char *name;
};

static struct conduct conduct_of(struct transcoder *transcoder)
{
	const struct definitions *all = transcoder->shared->definitions;
	const struct region_definition *region = region_at(transcoder, transcoder->stack.count);

	if (!region || is_queue(transcoder))
		return (struct conduct){ 0 };
	if (region_awaits_target(all, region, region_at(transcoder, transcoder->stack.count - 1)))
		return (struct conduct){ .waits = true };
	if (region_paradigm(all, region) != PARADIGM_GPU_CALL)
		return (struct conduct){ 0 };

	const char *name = definitions_text(all, region->name);
	uint64_t *known = map_slot(&transcoder->device_calls, 0, region->name);
	*known = *known ?: 1 + device_call_kind(name);
	enum device_call kind = *known - 1;
	transcoder->work.model = region_device_model(all, region);
	bool is_asynchronous = strstr(name, "Async") || strstr(name, "emset");
	bool waits = kind == DEVICE_SYNC || transcoder->work.model == MODEL_OPENMP_TARGET ||
		     (kind == DEVICE_MEMORY && strstr(name, "Free")) ||
		     (kind == DEVICE_TRANSFER &&
		      (!is_asynchronous ||
		       seconds_since(transcoder, transcoder->work.entered) > BLOCKED_SECONDS));
	return (struct conduct){ kind == DEVICE_LAUNCH || kind == DEVICE_TRANSFER, waits, kind,
				 name };
}

/* A call may have waited before the measuring tool does its own business inside. */
void devices_before_enter(struct transcoder *transcoder, place_id place, OTF2_RegionRef region)
{
	devices_end_copy(transcoder);
	devices_before_leave(transcoder);
	if (is_queue(transcoder) && !transcoder->stack.count && is_work(transcoder, region))
		begin_work(transcoder, place);
}

/* Score-P may name a call's stream in an attribute. */
static OTF2_LocationRef named_queue(const OTF2_AttributeList *attributes)
{
	uint32_t count = attributes ? OTF2_AttributeList_GetNumberOfElements(attributes) : 0;

	for (uint32_t i = 0; i < count; i++) {
		OTF2_AttributeRef attribute;
		OTF2_AttributeValue value;
		OTF2_Type type;
		if (!OTF2_AttributeList_GetAttributeByIndex(attributes, i, &attribute, &type,
							    &value) &&
		    type == OTF2_TYPE_LOCATION)
			return value.locationRef;
	}
	return UNKNOWN_QUEUE;
}

/* Streams show no memsets or mappings, and OpenACC launches through another model's calls. */
static void log_launch(struct transcoder *transcoder, struct conduct conduct)
{
	const struct open_region *call = &transcoder->stack.items[transcoder->stack.count - 1];
	uint64_t subject = conduct.kind == DEVICE_LAUNCH ? SOME_KERNEL : SOME_COPY;

	if (transcoder->work.model == MODEL_OPENMP_TARGET)
		subject = call->reference;
	else if (transcoder->work.model == MODEL_OPENACC ||
		 (subject == SOME_COPY && !strstr(conduct.name, "Memcpy") &&
		  !strstr(conduct.name, "EnqueueRead") && !strstr(conduct.name, "EnqueueWrite")))
		return;
	launches_log(&transcoder->launches, subject, named_queue(transcoder->attributes),
		     (struct launch){ transcoder->now, transcoder->work.waited, call->place,
				      strstr(conduct.name, "Graph") != NULL },
		     transcoder->places.all.items[call->place].parent);
}

void devices_after_enter(struct transcoder *transcoder)
{
	transcoder->work.entered = transcoder->now;
	struct conduct conduct = conduct_of(transcoder);

	if (!conduct.launches)
		return;
	write_now(transcoder, (struct event){ .kind = EVENT_LAUNCH });
	log_launch(transcoder, conduct);
}

void devices_before_leave(struct transcoder *transcoder)
{
	if (!conduct_of(transcoder).waits)
		return;
	transcoder->work.waited = transcoder->now;
	write_now(transcoder,
		  (struct event){ .kind = EVENT_DEVICE_WAIT, .work.queue = ANY_LOCATION });
}

/* A copy is written as a queue's access to the host's memory. */
bool devices_begin_copy(struct transcoder *transcoder, enum window_access access, uint64_t bytes)
{
	if (!is_queue(transcoder))
		return false;
	devices_end_copy(transcoder);
	if (transcoder->stack.count)
		return true;
	place_id place = places_child(&transcoder->places, launching_path(transcoder, SOME_COPY),
				      access == ACCESS_GET ? PLACE_COPY_IN : PLACE_COPY_OUT,
				      transcoder->work.model);
	begin_work(transcoder, place);
	count(transcoder, place, access == ACCESS_GET ? METRIC_GPU_BYTES_IN : METRIC_GPU_BYTES_OUT,
	      bytes);
	tape_enter(&transcoder->writer, transcoder->now, place);
	transcoder->work.copy = place;
	return true;
}

void devices_end_copy(struct transcoder *transcoder)
{
	if (!transcoder->work.copy)
		return;
	tape_leave(&transcoder->writer, transcoder->now);
	end_work(transcoder, transcoder->work.copy);
	transcoder->work.copy = ROOT_PLACE;
}
