#include "analysis/causes/contrast.h"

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
	double starved_ns; /* the causes', as measured */
	share_list shares;
	double sure; /* the fraction of the shares that is beyond doubt; negative until explained */
};

enum {
	TRUSTED_SAMPLE_COUNT = 25,
	TELLING_SAMPLE_COUNT = 8,
};

static const double SURE_ENOUGH = 0.5, OFF_CPU_MAJORITY = 0.6, DEVIATIONS = 4;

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

uint32_t contrasts_add(struct contrasts *contrasts, location_id cause,
		       const struct segment_excess *excess, const struct term *samples)
{
	struct contrast *pool = pool_of(contrasts, cause, excess->chief, excess->proportion);

	pool->starved_ns += excess->starved_ns;
	for (int role = 0; role < ROLE_COUNT; role++) {
		pool->evidence.wall_ns[role] += excess->wall_ns[role];
		pool->evidence.variance[role] += excess->variance[role];
		for (uint32_t i = 0; i < excess->sample_terms[role]; i++, samples++)
			add_samples(&pool->evidence, samples->activity, role, samples->amount);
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
	struct contrast *wider =
		pool_of(contrasts, NO_LOCATION, own->segment,
			widest && own->proportion < WHOLLY ? ANY_PROPORTION : own->proportion);

	return wider - contrasts->pools.items;
}

/* Whether the cause has clearly fewer samples than its time should have brought. */
static bool lacks_samples(const struct evidence *evidence, double expected_ns, double period_ns)
{
	double found_ns = evidence->sampled_ns[ROLE_CAUSE];
	double weight_ns = found_ns > 0 ? evidence->variance[ROLE_CAUSE] / found_ns : period_ns;

	/* The root of a count of random events has a deviation of one half. */
	return 2 * (sqrt(expected_ns / weight_ns) - sqrt(found_ns / weight_ns)) > DEVIATIONS;
}

/*
 * The fraction of the excess in which the cause did not compute. If it lacks a core at other times
 * too, then more work takes more time without one, and the work is to blame for that.
 */
static double off_cpu_fraction(const struct contrast *pool, const struct track *cause)
{
	const struct evidence *evidence = &pool->evidence;
	const double *wall = evidence->wall_ns, *sampled = evidence->sampled_ns;
	double excess_ns = wall[ROLE_CAUSE] - wall[ROLE_WAITER], stretch = cause->stretch;
	double off_ns = wall[ROLE_CAUSE] - stretch * (wall[ROLE_CAUSE] - pool->starved_ns);

	if (evidence_sample_count(evidence, ROLE_WAITER) >= TRUSTED_SAMPLE_COUNT)
		stretch = MAX(wall[ROLE_WAITER] / sampled[ROLE_WAITER], stretch);
	if (cause->unaccounted_ns > cause->sample_period_ns &&
	    lacks_samples(evidence, wall[ROLE_CAUSE] / stretch, cause->sample_period_ns))
		off_ns = MAX(off_ns, wall[ROLE_CAUSE] - stretch * sampled[ROLE_CAUSE]);
	return excess_ns > 0 && off_ns > OFF_CPU_MAJORITY * excess_ns ? MIN(off_ns / excess_ns, 1)
								      : 0;
}

static double take_samples_as_shares(struct contrast *pool)
{
	vector_each(sampled, &pool->evidence.nodes)
		if (sampled->sampled_ns[ROLE_CAUSE] > 0)
			vector_push(
				&pool->shares,
				(struct share){ sampled->node, sampled->sampled_ns[ROLE_CAUSE] });
	return MIN(evidence_sample_count(&pool->evidence, ROLE_CAUSE) / TELLING_SAMPLE_COUNT, 1);
}

static const struct contrast *explained(struct contrasts *contrasts, size_t index,
					const struct outline *functions)
{
	struct contrast *pool = &contrasts->pools.items[index];

	if (pool->sure < 0 && pool->proportion >= WHOLLY)
		pool->sure = take_samples_as_shares(pool);
	else if (pool->sure < 0)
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
	/* Such a span ends with its segment, and may be far shorter. */
	struct segment ends = study_segment_ends(study, own->segment);
	if (own->proportion >= WHOLLY && ends.to)
		ends.from = ends.to;
	shares_complete(&own->shares, &study->result->tree, ends,
			1 - off_cpu_fraction(own, &study->tracks[own->location]));
}

void contrasts_explain(struct contrasts *contrasts)
{
	size_t own_count = contrasts->pools.count;
	struct outline functions;

	if (!own_count)
		return;
	for (size_t i = 0; i < own_count; i++)
		for (int widest = 0; widest < 2; widest++) {
			if (widest && contrasts->pools.items[i].proportion >= WHOLLY)
				break;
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
