#include "analysis/contrast.h"

#include <math.h>

/*
 * Intervals are alike if the same location was late, its greatest excess was in the same segment,
 * and that excess was of a similar proportion. The last keeps jitter apart from real delays.
 */
struct contrast {
	location_id location;
	activity_id segment;
	uint32_t proportion;
	struct evidence evidence;
	share_list shares;
	double sure; /* the fraction of the shares that is beyond doubt; negative until explained */
};

enum {
	PROPORTION_COUNT = 4,
	ANY_PROPORTION = PROPORTION_COUNT,
	/* A segment is the same on both sides if it differs by less than this part of the excess.
	 */
	NEGLIGIBLE_PART = 16,
	TRUSTED_SAMPLE_COUNT = 25,
};

static const double SURE_ENOUGH = 0.5, OFF_CPU_MAJORITY = 0.6, DEVIATIONS = 3;

static struct contrast *pool_of(struct contrasts *contrasts, location_id location,
				activity_id segment, uint32_t proportion)
{
	return table_row(&contrasts->pools, map_pair(proportion, location), segment,
			 (struct contrast){ location, segment, proportion, .sure = -1 });
}

static void add_samples(struct evidence *evidence, node_id node, enum role role, double ns)
{
	evidence->sampled_ns[role] += ns;
	table_row(&evidence->nodes, node, 0, (struct node_evidence){ node })->sampled_ns[role] +=
		ns;
}

/* Segments that took the same time on both sides would only add noise. */
static bool differs(const struct workload *const sides[ROLE_COUNT], activity_id segment,
		    uint64_t excess)
{
	uint64_t difference =
		llabs(sides[ROLE_CAUSE]->ticks[segment] - sides[ROLE_WAITER]->ticks[segment]);

	return difference >= excess / (NEGLIGIBLE_PART + sides[ROLE_CAUSE]->activities.count);
}

uint32_t contrasts_add(struct contrasts *contrasts, const struct workload *cause,
		       const struct workload *waiter, uint64_t excess, uint32_t sharers)
{
	const struct study *study = contrasts->study;
	const struct workload *const sides[ROLE_COUNT] = { cause, waiter };
	uint64_t ticks[ROLE_COUNT] = { 0 };
	activity_id chief = ROOT_NODE;
	int64_t chief_excess = 0;

	for (int role = 0; role < ROLE_COUNT; role++)
		vector_each(activity, &sides[role]->activities) {
			if (!is_segment(study, *activity) || !differs(sides, *activity, excess))
				continue;
			ticks[role] += sides[role]->ticks[*activity];
			if (cause->ticks[*activity] - waiter->ticks[*activity] > chief_excess) {
				chief = *activity;
				chief_excess = cause->ticks[chief] - waiter->ticks[chief];
			}
		}

	uint32_t proportion = 0; /* from a half up, from an eighth, ... */
	for (uint64_t bound = ticks[ROLE_CAUSE] / 2;
	     excess < bound && proportion + 1 < PROPORTION_COUNT; bound /= 4)
		proportion++;
	struct contrast *pool = pool_of(contrasts, cause->interval.location, chief, proportion);
	for (int role = 0; role < ROLE_COUNT; role++) {
		/* The cause's samples come again with each of its waiters, but tell nothing new. */
		double weight_ns = study->tracks[sides[role]->interval.location].sample_period_ns *
				   (role == ROLE_CAUSE ? MAX(sharers, 1.0) : 1);
		pool->evidence.wall_ns[role] += study_seconds(study, ticks[role]) * NS_PER_SECOND;
		vector_each(sample, &sides[role]->samples)
			if (differs(sides, sample->segment, excess)) {
				add_samples(&pool->evidence, sample->node, role, sample->cpu_ns);
				pool->evidence.variance[role] += sample->cpu_ns * weight_ns;
			}
	}
	return pool - contrasts->pools.items;
}

static void merge(struct evidence *sum, const struct evidence *part)
{
	for (int role = 0; role < ROLE_COUNT; role++) {
		sum->wall_ns[role] += part->wall_ns[role];
		sum->variance[role] += part->variance[role];
		vector_each(sampled, &part->nodes)
			add_samples(sum, sampled->node, role, sampled->sampled_ns[role]);
	}
}

/* A culprit that moves leaves few samples on each rank, so there are wider pools to fall back on.
 */
static size_t wider_pool(struct contrasts *contrasts, size_t index, bool widest)
{
	const struct contrast *own = &contrasts->pools.items[index];
	struct contrast *wider = pool_of(contrasts, NO_LOCATION, own->segment,
					 widest ? ANY_PROPORTION : own->proportion);

	return wider - contrasts->pools.items;
}

/*
 * The fraction of the excess in which the cause did not compute. If the waiters lack a core as
 * often, then more work takes more time without one, and the work is to blame.
 */
static double off_cpu_fraction(const struct evidence *evidence, double period_ns)
{
	const double *wall = evidence->wall_ns, *sampled = evidence->sampled_ns;
	double waiter_samples = evidence_sample_count(evidence, ROLE_WAITER);
	double stretch = 1, relative_variance = period_ns / wall[ROLE_CAUSE];

	if (sampled[ROLE_CAUSE] > 0)
		relative_variance *=
			evidence->variance[ROLE_CAUSE] / sampled[ROLE_CAUSE] / period_ns;
	if (waiter_samples >= TRUSTED_SAMPLE_COUNT) {
		stretch = MAX(wall[ROLE_WAITER] / sampled[ROLE_WAITER], 1);
		relative_variance += 1 / waiter_samples;
	}
	double off = wall[ROLE_CAUSE] - stretch * sampled[ROLE_CAUSE];
	double fraction = off / (wall[ROLE_CAUSE] - wall[ROLE_WAITER]);
	bool clear = off > DEVIATIONS * wall[ROLE_CAUSE] * sqrt(relative_variance);

	return clear && fraction > OFF_CPU_MAJORITY ? MIN(fraction, 1) : 0;
}

static const struct contrast *explained(struct contrasts *contrasts, size_t index,
					const struct outline *functions)
{
	struct contrast *pool = &contrasts->pools.items[index];

	if (pool->sure < 0)
		pool->sure = difference_find(&pool->evidence, &contrasts->study->result->tree,
					     functions, &pool->shares);
	return pool;
}

/* Whether the cause's own samples allow it to have spent its excess as the shares say. */
static bool could_have_run(const struct evidence *own, const share_list *shares,
			   const struct outline *functions)
{
	scoped(map_release) struct map blamed = { 0 };
	double count = evidence_sample_count(own, ROLE_CAUSE), found = 0;
	double expected = count * (1 - own->wall_ns[ROLE_WAITER] / own->wall_ns[ROLE_CAUSE]);

	vector_each(share, shares)
		map_slot(&blamed, functions->node_of[share->node], 0);
	vector_each(sampled, &own->nodes)
		if (count && map_find(&blamed, functions->node_of[sampled->node], 0))
			found += count * sampled->sampled_ns[ROLE_CAUSE] /
				 own->sampled_ns[ROLE_CAUSE];
	return expected <= 0 || found >= expected - 2 * sqrt(expected);
}

static void explain(struct contrasts *contrasts, size_t index, const struct outline *functions)
{
	struct study *study = contrasts->study;
	size_t wider[] = { wider_pool(contrasts, index, false),
			   wider_pool(contrasts, index, true) };
	struct contrast *own = &contrasts->pools.items[index];
	const struct contrast *best = explained(contrasts, index, functions);

	for (size_t i = 0; i < COUNT_OF(wider) && best->sure < SURE_ENOUGH; i++) {
		const struct contrast *other = explained(contrasts, wider[i], functions);
		if ((other->sure > best->sure || !best->shares.count) &&
		    could_have_run(&own->evidence, &other->shares, functions))
			best = other;
	}
	if (best != own) {
		own->shares.count = 0;
		vector_each(share, &best->shares)
			vector_push(&own->shares, *share);
	}
	shares_complete(&own->shares, study, own->segment,
			1 - off_cpu_fraction(&own->evidence,
					     study->tracks[own->location].sample_period_ns));
}

void contrasts_explain(struct contrasts *contrasts)
{
	size_t own_count = contrasts->pools.count;
	struct outline functions;

	if (!own_count)
		return;
	for (size_t i = 0; i < own_count; i++)
		for (int widest = 0; widest < 2; widest++) {
			size_t wider = wider_pool(contrasts, i, widest);
			merge(&contrasts->pools.items[wider].evidence,
			      &contrasts->pools.items[i].evidence);
		}
	outline_build(&functions, &contrasts->study->result->tree, DETAIL_FUNCTIONS,
		      NAMESAKES_APART);
	for (size_t i = 0; i < own_count; i++)
		explain(contrasts, i, &functions);
	outline_release(&functions);
}

const share_list *contrast_shares(const struct contrasts *contrasts, uint32_t pool)
{
	return &contrasts->pools.items[pool].shares;
}

void contrasts_release(struct contrasts *contrasts)
{
	vector_each(pool, &contrasts->pools) {
		table_release(&pool->evidence.nodes);
		vector_release(&pool->shares);
	}
	table_release(&contrasts->pools);
}
