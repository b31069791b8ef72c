#include "analysis/waits/ledger.h"

void ledger_init(struct ledger *ledger, struct study *study)
{
	*ledger = (struct ledger){ study, .postings = { study }, .last_finalizer = NO_LOCATION };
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
	postings_release(&ledger->postings);
	*ledger = (struct ledger){ 0 };
}

uint32_t ledger_origin(struct ledger *ledger, enum wait_kind kind, node_id node)
{
	return table_index(&ledger->origins, kind, node, (struct origin){ kind, node });
}

void ledger_add(struct ledger *ledger, const struct wait *wait, uint64_t whole_ticks,
		metric_id tally)
{
	const struct origin *origin = &ledger->origins.items[wait->origin];

	*postings_add(&ledger->postings, wait->waiter) =
		(struct posting){ POSTING_WAIT,
				  wait_kinds[origin->kind].metric,
				  tally,
				  .node = origin->node,
				  .cause = wait->cause,
				  .amount = wait->ticks,
				  .begin = wait->begin,
				  .length = MAX(wait->ticks, wait->span),
				  .whole_ticks = whole_ticks };
}

void ledger_count(struct ledger *ledger, metric_id metric, location_id location, node_id node,
		  uint64_t amount)
{
	*postings_add(&ledger->postings, location) =
		(struct posting){ POSTING_AMOUNT, metric, .node = node, .amount = amount };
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
	if (ticks && metric != METRIC_NONE)
		*postings_add(&ledger->postings, location) =
			(struct posting){ POSTING_PART, metric, .node = node, .amount = ticks };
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

void ledger_publish(struct ledger *ledger)
{
	struct study *study = ledger->study;
	struct result *result = study->result;

	postings_publish(&ledger->postings);
	vector_each(origin, &ledger->origins) {
		struct wait_instance worst = origin->worst;
		worst.begin = study_seconds(study, worst.begin);
		worst.seconds = study_seconds(study, worst.seconds);
		if (worst.seconds > 0)
			vector_push(&result->worst_waits, worst);
	}
	result->facts.ideal_seconds = study_seconds(study, ledger->ideal_end);
}
