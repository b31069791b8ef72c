#include "analysis/waits/ledger.h"

#include <math.h>

enum {
	STEP_BITS = 3, /* each doubling has eight buckets */
	BUCKET_COUNT = 64 << STEP_BITS,
};

struct histogram {
	uint64_t count, least, most;
	double sum;
	uint64_t buckets[BUCKET_COUNT];
};

void ledger_init(struct ledger *ledger, struct study *study)
{
	*ledger = (struct ledger){ study, .last_finalizer = NO_LOCATION };
	spool_init_large(&ledger->log, &study->spill, sizeof(struct wait));
	spool_init_large(&ledger->windows, &study->spill, sizeof(struct window));
	for (location_id id = 0; id < study->location_count; id++)
		spool_init(&study->tracks[id].points, &study->spill, sizeof(struct point));
}

void ledger_release(struct ledger *ledger)
{
	spool_release(&ledger->log);
	spool_release(&ledger->windows);
	table_release(&ledger->origins);
	table_release(&ledger->links);
	for (size_t i = 0; i < BUILTIN_METRIC_COUNT; i++)
		free(ledger->histograms[i]);
	*ledger = (struct ledger){ 0 };
}

static void measure(struct ledger *ledger, metric_id metric, uint64_t ticks)
{
	struct histogram *histogram = ledger->histograms[metric];
	int leading_zeros = __builtin_clzll(ticks);
	uint64_t step = ticks << leading_zeros << 1 >> (64 - STEP_BITS);

	if (!histogram) {
		histogram = ledger->histograms[metric] = allocate(1, sizeof *histogram);
		histogram->least = ticks;
	}
	histogram->count++;
	histogram->sum += ticks;
	histogram->least = MIN(histogram->least, ticks);
	histogram->most = MAX(histogram->most, ticks);
	histogram->buckets[(63 - leading_zeros) << STEP_BITS | step]++;
}

static double quantile(const struct histogram *histogram, double fraction)
{
	uint64_t seen = 0;
	size_t bucket = 0;

	while ((seen += histogram->buckets[bucket]) < fraction * histogram->count)
		bucket++;
	double middle = ldexp(1 + (bucket % (1 << STEP_BITS) + 0.5) / (1 << STEP_BITS),
			      bucket >> STEP_BITS);
	return fmin(fmax(middle, histogram->least), histogram->most);
}

uint32_t ledger_origin(struct ledger *ledger, enum wait_kind kind, node_id node)
{
	return table_index(&ledger->origins, kind, node, (struct origin){ kind, node });
}

static void draw_wait(struct ledger *ledger, const struct wait *wait, const struct origin *origin)
{
	uint64_t length = MAX(wait->ticks, wait->span);

	overview_add(&ledger->study->tracks[wait->waiter].overviews[LAYER_WAITS],
		     (struct stretch){ false, wait_kinds[origin->kind].metric, origin->node,
				       wait->cause, (float)wait->ticks / length, wait->begin,
				       wait->begin + length });
}

void ledger_add(struct ledger *ledger, const struct wait *wait, uint64_t whole_ticks)
{
	const struct origin *origin = &ledger->origins.items[wait->origin];
	metric_id metric = wait_kinds[origin->kind].metric;
	struct wait_link *link =
		table_row(&ledger->links, wait->origin, map_pair(wait->waiter, wait->cause),
			  (struct wait_link){ metric, wait->waiter, wait->cause, origin->node });

	draw_wait(ledger, wait, origin);
	link->seconds += wait->ticks;
	if (whole_ticks) {
		link->count++;
		measure(ledger, metric, whole_ticks);
	}
}

void ledger_log(struct ledger *ledger, const struct wait *wait, struct window window)
{
	*(struct wait *)spool_append(&ledger->log) = *wait;
	if (is_within_rank(ledger->origins.items[wait->origin].kind))
		*(struct window *)spool_append(&ledger->windows) = window;
}

void ledger_unlog(struct ledger *ledger, struct logged_wait *logged)
{
	logged->wait = *(const struct wait *)spool_read(&ledger->log, --ledger->log.count);
	logged->window = (struct window){ 0 };
	if (is_within_rank(ledger->origins.items[logged->wait.origin].kind) &&
	    ledger->windows.count)
		logged->window = *(const struct window *)spool_read(&ledger->windows,
								    --ledger->windows.count);
}

void ledger_add_part(struct ledger *ledger, metric_id metric, location_id location, node_id node,
		     uint64_t ticks)
{
	if (!ticks || metric == METRIC_NONE)
		return;
	track_count(&ledger->study->tracks[location], metric, node, ticks);
	measure(ledger, metric, ticks);
}

void ledger_offer_worst(struct ledger *ledger, uint32_t origin, struct wait_instance instance)
{
	struct origin *row = &ledger->origins.items[origin];

	if (instance.seconds <= row->worst.seconds)
		return;
	row->worst = instance;
	row->worst.metric = wait_kinds[row->kind].metric;
	row->worst.node = row->node;
}

static void publish_statistics(const struct study *study, metric_id metric,
			       const struct histogram *histogram)
{
	vector_push(&study->result->wait_statistics,
		    (struct wait_statistics){
			    metric,
			    .count = histogram->count,
			    .sum = study_seconds(study, histogram->sum),
			    .least = study_seconds(study, histogram->least),
			    .lower_quartile = study_seconds(study, quantile(histogram, 0.25)),
			    .median = study_seconds(study, quantile(histogram, 0.5)),
			    .upper_quartile = study_seconds(study, quantile(histogram, 0.75)),
			    .most = study_seconds(study, histogram->most),
		    });
}

void ledger_publish(struct ledger *ledger)
{
	struct study *study = ledger->study;
	struct result *result = study->result;

	vector_each(link, &ledger->links) {
		track_count(&study->tracks[link->waiter], link->metric, link->node, link->seconds);
		link->seconds = study_seconds(study, link->seconds);
		vector_push(&result->wait_links, *link);
	}
	vector_each(origin, &ledger->origins) {
		struct wait_instance worst = origin->worst;
		worst.begin = study_seconds(study, worst.begin);
		worst.seconds = study_seconds(study, worst.seconds);
		if (worst.seconds > 0)
			vector_push(&result->worst_waits, worst);
	}
	for (metric_id metric = 0; metric < BUILTIN_METRIC_COUNT; metric++)
		if (ledger->histograms[metric])
			publish_statistics(study, metric, ledger->histograms[metric]);
	result->facts.ideal_seconds = study_seconds(study, ledger->ideal_end);
}
