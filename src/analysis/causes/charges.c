#include "analysis/causes/charges.h"

typedef KEYED(struct blame) blame_table;

static void publish_charge(struct ledger *ledger, blame_table *blames, const struct charge *row,
			   struct share share)
{
	struct study *study = ledger->study;
	const struct origin *origin = &ledger->origins.items[row->origin];
	const struct wait_kind_row *kind = &wait_kinds[origin->kind];
	const location_id *runner =
		table_find(&study->tracks[row->location].runners, share.node, 0);
	location_id cause = share.node && runner ? *runner : row->location;

	if (share.node != ROOT_NODE) {
		track_count(&study->tracks[cause], kind->delay, share.node,
			    row->direct * share.fraction);
		track_count(&study->tracks[cause], kind->long_term_delay, share.node,
			    row->long_term * share.fraction);
		track_count(&study->tracks[row->location], kind->idleness, share.node,
			    row->idleness * share.fraction);
	}
	table_row(blames, map_pair(cause, row->origin), share.node,
		  (struct blame){ kind->idleness ?: kind->metric, origin->node, cause, share.node })
		->seconds += study_seconds(study, (row->direct + row->long_term) * share.fraction);
}

void charges_publish(const charge_table *charges, struct ledger *ledger,
		     struct contrasts *contrasts)
{
	struct study *study = ledger->study;
	scoped(table_release) blame_table blames = { 0 };

	contrasts_explain(contrasts);
	vector_each(row, charges)
		if (is_segment(study, row->activity))
			vector_each(share, contrast_shares(contrasts,
							   row->activity - study->first_segment))
				publish_charge(ledger, &blames, row, *share);
		else
			publish_charge(ledger, &blames, row, (struct share){ row->activity, 1 });
	vector_each(blame, &blames)
		if (blame->seconds > 0)
			vector_push(&study->result->blames, *blame);
}
