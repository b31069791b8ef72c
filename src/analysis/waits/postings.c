#include "analysis/waits/postings.h"

enum {
	POSTINGS_PER_WAIT = 2 /* roughly */
};

static void deliver_wait(struct postings *postings, location_id waiter, const struct posting *wait)
{
	struct track *track = &postings->study->tracks[waiter];
	struct wait_link *link = table_row(
		&postings->links, map_pair(wait->metric, wait->node), map_pair(waiter, wait->cause),
		(struct wait_link){ wait->metric, waiter, wait->cause, wait->node });

	link->seconds += wait->amount;
	overview_add(&track->overviews[LAYER_WAITS],
		     (struct stretch){ false, wait->metric, wait->node, wait->cause,
				       (float)wait->amount / wait->length, wait->begin,
				       wait->begin + wait->length });
	if (wait->whole_ticks) {
		link->count++;
		histogram_add(&postings->histograms[wait->metric], wait->whole_ticks);
	}
	if (wait->tally != METRIC_NONE)
		track_count(track, wait->tally, wait->node, 1);
}

static void deliver(struct postings *postings, location_id location, const struct posting *posting)
{
	struct track *track = &postings->study->tracks[location];

	if (posting->kind == POSTING_POINT)
		points_add(&track->points, posting->point);
	else if (posting->kind == POSTING_WAIT)
		deliver_wait(postings, location, posting);
	else
		track_count(track, posting->metric, posting->node, posting->amount);
	if (posting->kind == POSTING_PART)
		histogram_add(&postings->histograms[posting->metric], posting->amount);
}

static void *deliver_batch(void *context)
{
	struct postings *postings = context;
	const struct study *study = postings->study;
	const struct posting_batch *batch = &postings->closed;
	scoped(vector_release) index_list order = { 0 };

	order_by_location(&order, batch->locations.items, batch->postings.count,
			  study->location_count);
	for (size_t i = 0; i < order.count; i++)
		deliver(postings, batch->locations.items[order.items[i]],
			ordered_item(batch->postings.items, &order, i));
	for (location_id id = 0; id < study->location_count; id++)
		spool_narrow(&study->tracks[id].points, study->tracks[id].points.count - 1);
	return NULL;
}

static void close_batch(struct postings *postings)
{
	background_finish(&postings->delivery);

	struct posting_batch spare = postings->closed;
	postings->closed = postings->open;
	postings->open = spare;
	postings->open.postings.count = 0;
}

void postings_send(struct postings *postings)
{
	size_t size = POSTINGS_PER_WAIT * batch_size(postings->study->location_count);

	close_batch(postings);
	vector_reserve(&postings->open.postings, size);
	vector_reserve(&postings->open.locations, size);
	if (postings->closed.postings.count)
		background_start(&postings->delivery, postings->study->options->jobs, deliver_batch,
				 postings);
}

static void batch_release(struct posting_batch *batch)
{
	vector_release(&batch->postings);
	vector_release(&batch->locations);
}

void postings_flush(struct postings *postings)
{
	close_batch(postings);
	deliver_batch(postings);
	batch_release(&postings->open);
	batch_release(&postings->closed);
}

void postings_publish(struct postings *postings)
{
	struct study *study = postings->study;

	vector_each(link, &postings->links) {
		track_count(&study->tracks[link->waiter], link->metric, link->node, link->seconds);
		link->seconds = study_seconds(study, link->seconds);
		vector_push(&study->result->wait_links, *link);
	}
	for (metric_id metric = 0; metric < BUILTIN_METRIC_COUNT; metric++)
		if (postings->histograms[metric])
			vector_push(
				&study->result->wait_statistics,
				histogram_statistics(postings->histograms[metric], study, metric));
}

void postings_release(struct postings *postings)
{
	table_release(&postings->links);
	for (size_t i = 0; i < BUILTIN_METRIC_COUNT; i++)
		free(postings->histograms[i]);
}
