#include "analysis/profile/segment_shares.h"

#include <math.h>

/* Wall time beyond CPU time counts as off the CPU only if chance and clock errors cannot be it. */
static const double OFF_CPU_DEVIATIONS = 4, OFF_CPU_LEAST_FRACTION = 0.1;

static node_id code_at_end(const struct tree *tree, node_id end)
{
	return end & SEGMENT_INSIDE ? end & ~SEGMENT_INSIDE : node_parent(tree, end);
}

node_id segment_scope(const struct tree *tree, struct segment segment)
{
	if (segment.to & SEGMENT_INSIDE) /* it lies wholly in a task or timed region */
		return code_at_end(tree, segment.to) ?: code_at_end(tree, segment.from);
	return node_common_ancestor(tree, code_at_end(tree, segment.from),
				    code_at_end(tree, segment.to));
}

static node_id marker_below(struct tree *tree, node_id parent, const char *name)
{
	struct frame marker = { .name = tree_string(tree, name), .kind = FRAME_MARKER };

	return tree_child(tree, parent, tree_frame(tree, marker));
}

void shares_complete(share_list *shares, struct tree *tree, struct segment segment, double on_cpu)
{
	node_id scope = segment_scope(tree, segment);
	double sum = 0;

	vector_each(share, shares)
		sum += share->fraction;
	vector_each(share, shares)
		share->fraction *= on_cpu / sum;
	if (!shares->count && on_cpu > 0)
		vector_push(shares,
			    (struct share){ scope ?: marker_below(tree, ROOT_NODE, "<unsampled>"),
					    on_cpu });
	if (on_cpu < 1)
		vector_push(shares, (struct share){ marker_below(tree, scope, OFF_CPU_MARKER),
						    1 - on_cpu });
}

/*
 * Samples miss or overshoot each visit by up to a period, and short visits are hit at random. The
 * smaller of those two errors holds. A loop that keeps step with the sampling can miss any number,
 * but then the thread as a whole has had its CPU time.
 */
static double on_cpu_fraction(double wall_ns, double cpu_ns, uint64_t visits,
			      const struct track *track)
{
	double period_ns = track->sample_period_ns;
	double deviation = sqrt(period_ns * MIN(wall_ns, period_ns * visits));
	double doubt = OFF_CPU_DEVIATIONS * deviation + OFF_CPU_LEAST_FRACTION * wall_ns;
	double off_ns = MIN(wall_ns - cpu_ns, track->unaccounted_ns);

	return off_ns > doubt ? 1 - off_ns / wall_ns : 1;
}

/* What a segment's samples found, with nanoseconds in place of fractions. */
struct sampled {
	share_list on_cpu, off_cpu;
	double on_cpu_ns, off_cpu_ns;
};

static void note(share_list *shares, double *sum_ns, node_id node, uint64_t ns)
{
	if (ns)
		vector_push(shares, (struct share){ node, ns });
	*sum_ns += ns;
}

/* Time that was measured off the CPU is exact, so it goes first, and samples share the rest. */
static share_list share_out(struct study *study, const struct usage *usage, struct sampled *found,
			    const struct track *track)
{
	double wall_ns = study_ns(study, usage->ticks);
	double rest_ns = MAX(wall_ns - found->off_cpu_ns, 0);
	share_list shares = found->on_cpu;

	found->on_cpu = (share_list){ 0 };
	shares_complete(&shares, &study->result->tree, study_segment_ends(study, usage->activity),
			on_cpu_fraction(rest_ns, found->on_cpu_ns, usage->visits, track));
	vector_each(share, &shares)
		share->fraction *= rest_ns / wall_ns;
	vector_each(off, &found->off_cpu)
		vector_push(&shares,
			    (struct share){ off->node,
					    off->fraction / MAX(wall_ns, found->off_cpu_ns) });
	return shares;
}

typedef KEYED(struct sampled) sampled_table;

/* The part of a sum's CPU time for which its own segment or call has no wall time. */
static double surplus_ns(const struct study *study, const usage_table *usages,
			 const sampled_table *segments, const struct sample_sum *sum)
{
	const struct usage *usage = table_find(usages, sum->segment ?: sum->node, 0);
	const struct sampled *found = sum->segment ? table_find(segments, sum->segment, 0) : NULL;
	double cpu_ns = found ? found->on_cpu_ns : (double)sum->cpu_ns;
	double wall_ns = usage ? study_ns(study, usage->ticks) : 0;

	return cpu_ns > wall_ns ? sum->cpu_ns * (1 - wall_ns / cpu_ns) : 0;
}

/*
 * Brief tasks come summed, as one stretch without calls. But the few that a sample hits come
 * singly, in segments and calls that then have more samples than time. That surplus belongs to the
 * sums.
 */
static struct sampled with_surplus(const struct study *study, const usage_table *usages,
				   const sample_table *samples, const sampled_table *segments,
				   node_id task, struct sampled found)
{
	vector_each(sum, samples)
		if (node_common_ancestor(&study->result->tree, sum->node, task) == task)
			note(&found.on_cpu, &found.on_cpu_ns, sum->node,
			     (uint64_t)surplus_ns(study, usages, segments, sum));
	return found;
}

static bool lacks_samples(const struct study *study, const struct usage *usage,
			  const struct sampled *found, const struct track *track)
{
	struct segment ends = study_segment_ends(study, usage->activity);
	double rest_ns = study_ns(study, usage->ticks) - found->off_cpu_ns;

	return ends.from == ends.to && ends.from & SEGMENT_INSIDE &&
	       rest_ns > 2 * (found->on_cpu_ns + track->sample_period_ns);
}

void segment_shares_build(struct segment_shares *spread, struct study *study,
			  const usage_table *usages, const sample_table *samples,
			  const struct track *track, const struct segment_shares *fallback)
{
	scoped(table_release) sampled_table segments = { 0 };

	*spread = (struct segment_shares){ .fallback = fallback };
	vector_each(sum, samples) {
		struct sampled *found =
			table_row(&segments, sum->segment, 0, (struct sampled){ 0 });
		note(&found->on_cpu, &found->on_cpu_ns, sum->node, sum->cpu_ns);
		note(&found->off_cpu, &found->off_cpu_ns, sum->node,
		     sum->blocked_ns + sum->starved_ns);
	}
	vector_each(usage, usages) {
		struct sampled none = { 0 }, *found = table_find(&segments, usage->activity, 0);
		if (!is_segment(study, usage->activity) || !usage->ticks || (!found && fallback))
			continue;
		found = found ?: &none;
		if (lacks_samples(study, usage, found, track))
			*found = with_surplus(
				study, usages, samples, &segments,
				segment_scope(&study->result->tree,
					      study_segment_ends(study, usage->activity)),
				*found);
		(void)table_index(&spread->segments, usage->activity, 0,
				  share_out(study, usage, found, track));
	}
	vector_each(found, &segments) {
		vector_release(&found->on_cpu);
		vector_release(&found->off_cpu);
	}
}

void segment_shares_release(struct segment_shares *spread)
{
	vector_each(shares, &spread->segments)
		vector_release(shares);
	table_release(&spread->segments);
}

void segment_shares_count(const struct segment_shares *spread, struct track *track,
			  metric_id metric, activity_id activity, double ticks)
{
	const share_list *shares = table_find(&spread->segments, activity, 0);

	if (!ticks || activity == ROOT_NODE)
		return;
	if (!shares && spread->fallback)
		segment_shares_count(spread->fallback, track, metric, activity, ticks);
	else if (!shares)
		track_count(track, metric, activity, ticks);
	else
		vector_each(share, shares)
			track_count(track, metric, share->node, ticks * share->fraction);
}
