#include "import/otf2/metrics.h"

#include <math.h>
#include <string.h>

#include "import/bounds.h"
#include "model/counters.h"

/* A gauge, such as a temperature, has no sum. */
static bool adds_up(OTF2_MetricMode mode)
{
	return (mode & OTF2_METRIC_VALUE_MASK) == OTF2_METRIC_VALUE_ACCUMULATED &&
	       (mode & OTF2_METRIC_TIMING_MASK) != OTF2_METRIC_TIMING_NEXT;
}

/* Integers are subtracted as they are, since a double would round large ones. */
static double gain_of(OTF2_Type type, OTF2_MetricValue now, OTF2_MetricValue before)
{
	return type == OTF2_TYPE_DOUBLE ? now.floating_point - before.floating_point
					: (double)(int64_t)(now.unsigned_int - before.unsigned_int);
}

static void take_reading(struct transcoder *transcoder, uint32_t reference, OTF2_Type type,
			 OTF2_MetricValue value)
{
	const struct metric_member *member =
		definition(&transcoder->shared->definitions->metric_members, reference);
	struct transcoded_location *location = &transcoder->location;
	OTF2_MetricValue before = { 0 };

	if (!member || !adds_up(member->mode))
		return;
	bool is_first = !map_find(&location->readings, reference, 0);
	uint64_t *latest = map_slot(&location->readings, reference, 0);
	if ((member->mode & OTF2_METRIC_TIMING_MASK) != OTF2_METRIC_TIMING_LAST)
		before.unsigned_int = is_first ? value.unsigned_int : *latest;
	*latest = value.unsigned_int;

	double gain = gain_of(type, value, before) * member->scale;
	if (fabs(gain) < 1e30)
		vector_push(&transcoder->gains.list, (struct gain){ reference, gain });
}

void charge_gains(struct transcoder *transcoder)
{
	vector_each(gain, &transcoder->gains.list)
		tally_add(&transcoder->location.counts,
			  map_pair(gain->member, transcoder->gains.place), gain->amount);
	transcoder->gains.list.count = 0;
}

static OTF2_CallbackCode on_metric(EVENT_PARAMETERS, OTF2_MetricRef reference, uint8_t count,
				   const OTF2_Type *types, const OTF2_MetricValue *values)
{
	struct transcoder *transcoder = transcoder_at(context, time);
	const struct metric_class *class =
		definition(&transcoder->shared->definitions->metric_classes, reference);

	if (transcoder->gains.ticks != transcoder->now ||
	    transcoder->gains.place != current_place(transcoder))
		charge_gains(transcoder);
	transcoder->gains.ticks = transcoder->now;
	transcoder->gains.place = current_place(transcoder);
	for (size_t i = 0; class && i < MIN(count, class->members.count); i++)
		take_reading(transcoder, class->members.items[i], types[i], values[i]);
	return OTF2_CALLBACK_SUCCESS;
}

void handle_metrics(OTF2_EvtReaderCallbacks *callbacks)
{
	HANDLE(Metric, on_metric);
}

static metric_id define_counter(struct result *result, const struct definitions *definitions,
				const struct metric_member *member)
{
	const char *unit = definitions_text(definitions, member->unit);
	metric_id metric = result_counter(result, definitions_text(definitions, member->name),
					  definitions_text(definitions, member->meaning));

	if (strcasecmp(unit, "seconds") == 0 || strcmp(unit, "s") == 0)
		result->metrics.items[metric].unit = UNIT_SECONDS;
	else if (strcasecmp(unit, "bytes") == 0)
		result->metrics.items[metric].unit = UNIT_BYTES;
	return metric;
}

struct error *publish_metrics(struct result *result, const struct definitions *definitions,
			      const struct transcoded_location *location)
{
	scoped(map_release) struct map metrics = { 0 }; /* (member, 0) -> metric */
	const location_id id = result->locations.count - 1;

	vector_each(sum, &location->counts.entries) {
		uint64_t *metric = map_slot(&metrics, key_high(sum->key), 0);
		if (!*metric) {
			const struct metric_member *member =
				definition(&definitions->metric_members, key_high(sum->key));
			if (result->metrics.count >= METRIC_LIMIT)
				return too_many("metrics", METRIC_LIMIT);
			*metric = define_counter(result, definitions, member);
			vector_push(&result->coverage,
				    (struct coverage){ *metric, id, 1,
						       result->locations.items[id].end -
							       result->locations.items[id].begin });
		}
		place_id place = key_low(sum->key);
		result_add(result, *metric, id,
			   place ? location->stream.places[place].node : ROOT_NODE, sum->sum);
	}
	return NULL;
}
