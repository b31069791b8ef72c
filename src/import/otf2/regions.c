/* The events that say where a thread is: regions and samples. */
#include <stdio.h>

#include "import/otf2/transcoder.h"

/* The reference of the root region that ProgramBegin enters. */
#define PROGRAM_REGION OTF2_UNDEFINED_REGION

/* A region that is not `entered` is left at once: it is a visit, and samples say the rest. */
static ALWAYS_INLINE void push(struct transcoder *transcoder, place_id place, uint32_t reference,
			       bool entered)
{
	bool is_team = unlikely(transcoder->opening.team || transcoder->opening.task.generation) &&
		       open_team_or_task(transcoder, place, reference);

	if (unlikely(transcoder->has_devices))
		devices_before_enter(transcoder, place, reference);
	vector_push(&transcoder->stack, (struct open_region){ place, reference, entered, is_team });
	if (unlikely(is_team && !entered))
		return; /* the team's beginning counts the visit */
	tape_enter(&transcoder->writer, transcoder->now, place);
	if (likely(entered))
		transcoder->entered_count++;
	else
		tape_leave(&transcoder->writer, transcoder->now);
	transcoder->location.calls++;
	if (unlikely(transcoder->has_devices))
		devices_after_enter(transcoder);
}

static ALWAYS_INLINE void pop(struct transcoder *transcoder)
{
	if (unlikely(transcoder->has_devices))
		devices_before_leave(transcoder);
	const struct open_region *region = &transcoder->stack.items[--transcoder->stack.count];

	if (likely(region->entered)) {
		transcoder->entered_count--;
		tape_leave(&transcoder->writer, transcoder->now);
	}
	if (unlikely(region->is_team))
		close_team(transcoder, region->place);
	if (unlikely(transcoder->has_devices))
		devices_after_leave(transcoder, region);
}

void close_regions(struct transcoder *transcoder, size_t kept)
{
	while (transcoder->stack.count > kept)
		pop(transcoder);
}

/* Leaves the regions inside the one that is meant as well. A leave of nothing open is dropped. */
static void leave_out_of_order(struct transcoder *transcoder, uint32_t reference)
{
	enum {
		SEARCH_LIMIT = 1024
	};
	size_t count = transcoder->stack.count;

	note_flaw(transcoder, FLAW_BAD_NESTING);
	for (size_t inner = 0; inner < MIN(count, SEARCH_LIMIT); inner++)
		if (transcoder->stack.items[count - 1 - inner].reference == reference) {
			while (transcoder->stack.count >= count - inner)
				pop(transcoder);
			return;
		}
}

static ALWAYS_INLINE OTF2_CallbackCode leave(struct transcoder *transcoder, uint32_t reference)
{
	size_t depth = transcoder->stack.count;

	if (likely(depth && transcoder->stack.items[depth - 1].reference == reference))
		pop(transcoder);
	else
		leave_out_of_order(transcoder, reference);
	return OTF2_CALLBACK_SUCCESS;
}

/* In a sampled trace, analysis sees only the regions inside which none of the user's code runs. */
static bool is_entered(const struct transcoder *transcoder, OTF2_RegionRef reference)
{
	const struct definitions *all = transcoder->shared->definitions;
	const struct region_definition *region = definition(&all->regions, reference);

	if (transcoder->location.definition->type != OTF2_LOCATION_TYPE_CPU_THREAD)
		return true;
	if (!region || region_paradigm(all, region) == PARADIGM_USER)
		return false;
	return region_paradigm(all, region) != PARADIGM_OPENMP ||
	       region_call_role(region) != CALL_OTHER || region->role == OTF2_REGION_ROLE_WRAPPER ||
	       region->role == OTF2_REGION_ROLE_CRITICAL ||
	       region->role == OTF2_REGION_ROLE_ORDERED;
}

void begin_guarded_code(struct transcoder *transcoder)
{
	struct open_region *region = &transcoder->stack.items[transcoder->stack.count - 1];

	if (!transcoder->shared->trace->sampled || !region->entered)
		return;
	region->entered = false;
	transcoder->entered_count--;
	tape_leave(&transcoder->writer, transcoder->now);
}

static OTF2_CallbackCode on_enter(EVENT_PARAMETERS, OTF2_RegionRef region)
{
	struct transcoder *transcoder = transcoder_with(context, time, attributes);

	if (unlikely(transcoder->has_devices))
		devices_choose_base(transcoder, region);
	place_id place =
		places_child(&transcoder->places, current_place(transcoder), PLACE_REGION, region);

	push(transcoder, place, region,
	     likely(!transcoder->shared->trace->sampled) || is_entered(transcoder, region));
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(EVENT_PARAMETERS, OTF2_RegionRef region)
{
	return leave(transcoder_at(context, time), region);
}

/* A region may be left from another of its lines, which is another context. */
static OTF2_RegionRef context_region(const struct transcoder *transcoder,
				     OTF2_CallingContextRef reference)
{
	const struct context_definition *context =
		definition(&transcoder->shared->definitions->contexts, reference);
	return context ? context->region : OTF2_UNDEFINED_REGION;
}

static OTF2_CallbackCode on_context_enter(EVENT_PARAMETERS, OTF2_CallingContextRef reference,
					  uint32_t unwind_distance UNUSED)
{
	struct transcoder *transcoder = transcoder_with(context, time, attributes);
	OTF2_RegionRef region = context_region(transcoder, reference);

	if (unlikely(transcoder->has_devices))
		devices_choose_base(transcoder, region);
	push(transcoder, places_context(&transcoder->places, transcoder->base, reference), region,
	     !transcoder->shared->trace->sampled || is_entered(transcoder, region));
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context_leave(EVENT_PARAMETERS, OTF2_CallingContextRef reference)
{
	return leave(transcoder_at(context, time), context_region(context, reference));
}

static uint64_t sample_weight_ns(struct transcoder *transcoder, OTF2_InterruptGeneratorRef sampler)
{
	const struct definitions *all = transcoder->shared->definitions;
	const uint64_t *period = definition(&all->sample_periods, sampler);
	uint64_t since = MAX(transcoder->previous_sample, transcoder->location.first_ticks);

	transcoder->previous_sample = transcoder->now;
	if (period && *period)
		return *period;
	note_flaw(transcoder, FLAW_COUNTED_SAMPLES);
	return (unsigned __int128)(transcoder->now - since) * NS_PER_SECOND / all->ticks_per_second;
}

static OTF2_CallbackCode on_sample(EVENT_PARAMETERS, OTF2_CallingContextRef reference,
				   uint32_t unwind_distance UNUSED,
				   OTF2_InterruptGeneratorRef sampler)
{
	struct transcoder *transcoder = transcoder_at(context, time);
	struct event event = { .ticks = transcoder->now, .kind = EVENT_SAMPLE };

	/* The fork is written once its region is known, and must still precede the workers. */
	if (unlikely(transcoder->opening.forked))
		event.ticks = MAX(transcoder->opening.ticks, transcoder->writer.history.ticks);
	event.node = transcoder->entered_count ? current_place(transcoder)
					       : places_context_line(&transcoder->places,
								     transcoder->base, reference);
	if (transcoder->gains.ticks == transcoder->now)
		transcoder->gains.place = event.node;
	event.sample.cpu_ns = sample_weight_ns(transcoder, sampler);
	tape_event(&transcoder->writer, &event);
	transcoder->location.samples++;
	return OTF2_CALLBACK_SUCCESS;
}

void write_in_call(struct transcoder *transcoder, struct event *event)
{
	bool homeless = unlikely(!transcoder->entered_count);

	if (transcoder->shared->exact) {
		exact_write(transcoder, event);
		return;
	}
	event->ticks = transcoder->now;
	if (homeless)
		tape_enter(&transcoder->writer, event->ticks,
			   places_child(&transcoder->places, current_place(transcoder),
					PLACE_MARKER, MARKER_NO_REGION));
	tape_event(&transcoder->writer, event);
	if (homeless)
		tape_leave(&transcoder->writer, event->ticks);
}

static char *spell_command(const struct definitions *all, OTF2_StringRef name, uint32_t count,
			   const OTF2_StringRef *arguments)
{
	char *command = NULL;
	size_t size;
	FILE *stream = memory_stream(&command, &size);

	fputs(definitions_text(all, name), stream);
	for (uint32_t i = 0; i < count; i++)
		fprintf(stream, " %s", definitions_text(all, arguments[i]));
	fclose(stream);
	return command;
}

static OTF2_CallbackCode on_program_begin(EVENT_PARAMETERS, OTF2_StringRef name, uint32_t count,
					  const OTF2_StringRef *arguments)
{
	struct transcoder *transcoder = transcoder_at(context, time);
	place_id program = places_child(&transcoder->places, ROOT_PLACE, PLACE_PROGRAM, name);

	transcoder->base = transcoder->places.program = program;
	push(transcoder, program, PROGRAM_REGION, !transcoder->shared->trace->sampled);
	if (!transcoder->rank->command)
		transcoder->rank->command =
			spell_command(transcoder->shared->definitions, name, count, arguments);
	return OTF2_CALLBACK_SUCCESS;
}

/* exit() may end the program inside any number of regions. */
static OTF2_CallbackCode on_program_end(EVENT_PARAMETERS, int64_t status)
{
	struct transcoder *transcoder = transcoder_at(context, time);

	close_regions(transcoder, 0);
	transcoder->location.exit_status = status == OTF2_UNDEFINED_INT64 ? 0 : status;
	return OTF2_CALLBACK_SUCCESS;
}

void handle_regions(OTF2_EvtReaderCallbacks *callbacks)
{
	HANDLE(Enter, on_enter);
	HANDLE(Leave, on_leave);
	HANDLE(CallingContextEnter, on_context_enter);
	HANDLE(CallingContextLeave, on_context_leave);
	HANDLE(CallingContextSample, on_sample);
	HANDLE(ProgramBegin, on_program_begin);
	HANDLE(ProgramEnd, on_program_end);
}
