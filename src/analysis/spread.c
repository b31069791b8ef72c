#include "analysis/spread.h"

#include <math.h>

/* Wall time beyond CPU time counts as off the CPU only if chance and clock errors cannot be it. */
static const double OFF_CPU_DEVIATIONS = 4, OFF_CPU_LEAST_FRACTION = 0.1;

static node_id common_ancestor(const struct tree *tree, node_id a, node_id b)
{
	while (a != b)
		if (a > b)
			a = node_parent(tree, a);
		else
			b = node_parent(tree, b);
	return a;
}

/* The innermost code that was running at both ends. */
static node_id segment_scope(const struct study *study, activity_id activity)
{
	const struct tree *tree = &study->result->tree;
	struct segment segment = study->segments.items[activity - study->first_segment];

	return common_ancestor(tree, node_parent(tree, segment.from),
			       node_parent(tree, segment.to));
}

static node_id marker_below(struct tree *tree, node_id parent, const char *name)
{
	struct frame marker = { .name = tree_string(tree, name), .kind = FRAME_MARKER };

	return tree_child(tree, parent, tree_frame(tree, marker));
}

node_id off_cpu_node(struct study *study, activity_id segment)
{
	return marker_below(&study->result->tree, segment_scope(study, segment), "<off CPU>");
}

node_id unsampled_node(struct study *study, activity_id segment)
{
	node_id scope = segment_scope(study, segment);

	return scope ? scope : marker_below(&study->result->tree, ROOT_NODE, "<unsampled>");
}

/*
 * Samples miss or overshoot each visit by up to a period, and short visits are hit at random. The
 * smaller of those two errors holds.
 */
static double on_cpu_fraction(const struct study *study, const struct track *track,
			      const struct usage *usage, double cpu_ns)
{
	double wall_ns = study_seconds(study, usage->ticks) * NS_PER_SECOND;
	double period = track->sample_period_ns;
	double deviation = sqrt(period * MIN(wall_ns, period * usage->visits));
	double doubt = OFF_CPU_DEVIATIONS * deviation + OFF_CPU_LEAST_FRACTION * wall_ns;

	return wall_ns - cpu_ns > doubt ? cpu_ns / wall_ns : 1;
}

static share_list *shares_of(struct spread *spread, activity_id segment)
{
	return table_row(&spread->segments, segment, 0, (share_list){ 0 });
}

void spread_track(struct spread *spread, struct study *study, const struct track *track)
{
	vector_each(sum, &track->samples)
		if (sum->segment && sum->cpu_ns) {
			share_list *shares = shares_of(spread, sum->segment);
			vector_push(shares, (struct share){ sum->node, sum->cpu_ns });
		}

	vector_each(usage, &track->usages) {
		if (!is_segment(study, usage->activity) || !usage->ticks)
			continue;
		share_list *shares = shares_of(spread, usage->activity);
		double cpu_ns = 0;
		vector_each(share, shares)
			cpu_ns += share->fraction;

		double on_cpu = on_cpu_fraction(study, track, usage, cpu_ns);
		vector_each(share, shares)
			share->fraction *= on_cpu / cpu_ns;
		if (on_cpu < 1)
			vector_push(shares, (struct share){ off_cpu_node(study, usage->activity),
							    1 - on_cpu });
		else if (!shares->count)
			vector_push(shares,
				    (struct share){ unsampled_node(study, usage->activity), 1 });
	}
}

void spread_release(struct spread *spread)
{
	vector_each(shares, &spread->segments)
		vector_release(shares);
	table_release(&spread->segments);
}

void spread_count(const struct spread *spread, struct track *track, metric_id metric,
		  activity_id activity, double ticks)
{
	const share_list *shares = table_find(&spread->segments, activity, 0);

	if (!ticks || activity == ROOT_NODE)
		return;
	if (!shares)
		track_count(track, metric, activity, ticks);
	else
		vector_each(share, shares)
			track_count(track, metric, share->node, ticks * share->fraction);
}
