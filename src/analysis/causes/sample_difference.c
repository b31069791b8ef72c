#include "analysis/causes/sample_difference.h"

#include <math.h>

/* A difference of this many standard deviations is taken to be real. */
static const double SIGNIFICANT = 3;

/*
 * Profiles are compared along functions, so that it does not matter from which line or loop each
 * side calls them. Below a function come its own loops, and below those the sampled nodes.
 */
enum part_kind {
	PART_FUNCTION,
	PART_OWN_CODE,
	PART_LOOP,
	PART_NODE,
};

/* The first is the whole. A parent comes before its children. Times are fractions of a role's. */
struct part {
	enum part_kind kind;
	node_id node;
	uint32_t parent, first_child, next_sibling; /* 0: none */
	double share[ROLE_COUNT];

	double excess, variance;
	double signal; /* the excess that is beyond doubt, in it or below it */

	double blame, sure_blame;
	double likelihood; /* its logarithm, that this part alone holds a doubtful excess */
};

struct comparison {
	const struct evidence *evidence;
	const struct tree *tree;
	const struct outline *functions;
	KEYED(struct part) parts;
	double sample_ns[ROLE_COUNT]; /* what one sample stands for */
};

#define each_child(child, comparison, part)                                           \
	for (struct part * (child) = (comparison)->parts.items + (part)->first_child; \
	     (child) != (comparison)->parts.items;                                    \
	     (child) = (comparison)->parts.items + (child)->next_sibling)

static uint32_t part_below(struct comparison *comparison, uint32_t parent, enum part_kind kind,
			   uint32_t id)
{
	size_t count = comparison->parts.count;
	uint32_t index = table_index(&comparison->parts, map_pair(parent, kind), id,
				     (struct part){ kind, id, parent });

	if (index == count) {
		struct part *parts = comparison->parts.items;
		parts[index].next_sibling = parts[parent].first_child;
		parts[parent].first_child = index;
	}
	return index;
}

static frame_id innermost_loop(const struct tree *tree, node_id node)
{
	if (node_frame(tree, node)->kind == FRAME_LINE)
		node = node_parent(tree, node);
	return node_frame(tree, node)->kind == FRAME_LOOP ? tree->nodes.items[node].frame : 0;
}

static void add_parts(struct comparison *comparison)
{
	const struct evidence *evidence = comparison->evidence;
	const struct outline *functions = comparison->functions;
	scoped(vector_release) VECTOR(node_id) path = { 0 };

	vector_extend(&comparison->parts, 1);
	vector_each(sampled, &evidence->nodes) {
		uint32_t index = 0;
		for (node_id at = functions->node_of[sampled->node]; at;
		     at = node_parent(&functions->tree, at))
			vector_push(&path, at);
		while (path.count)
			index = part_below(comparison, index, PART_FUNCTION,
					   path.items[--path.count]);
		index = part_below(comparison, index, PART_OWN_CODE, 0);
		index = part_below(comparison, index, PART_LOOP,
				   innermost_loop(comparison->tree, sampled->node));
		index = part_below(comparison, index, PART_NODE, sampled->node);
		for (int role = 0; role < ROLE_COUNT; role++)
			if (sampled->sampled_ns[role] > 0)
				comparison->parts.items[index].share[role] =
					sampled->sampled_ns[role] / evidence->sampled_ns[role];
	}
}

/* Binomial, and never below one sample's worth. */
static void estimate(const struct comparison *comparison, struct part *part)
{
	const double *wall_ns = comparison->evidence->wall_ns;

	if (!comparison->evidence->sampled_ns[ROLE_WAITER])
		part->share[ROLE_WAITER] = part->share[ROLE_CAUSE];
	part->excess = part->share[ROLE_CAUSE] * wall_ns[ROLE_CAUSE] -
		       part->share[ROLE_WAITER] * wall_ns[ROLE_WAITER];
	for (int role = 0; role < ROLE_COUNT; role++) {
		double sample_ns = comparison->sample_ns[role], share = MIN(part->share[role], 1);
		part->variance += sample_ns * (wall_ns[role] * share * (1 - share) + sample_ns);
	}
	if (part->excess > SIGNIFICANT * sqrt(part->variance) && part->share[ROLE_CAUSE] > 0)
		part->signal = MAX(part->signal, part->excess);
}

/* A clear excess in a callee counts even if it drowns in its caller's noise. One in a line does
 * not. */
static void estimate_all(struct comparison *comparison)
{
	struct part *parts = comparison->parts.items;

	for (size_t i = comparison->parts.count; i--;) {
		struct part *part = &parts[i], *parent = &parts[part->parent];
		estimate(comparison, part);
		if (!i)
			break;
		for (int role = 0; role < ROLE_COUNT; role++)
			parent->share[role] += part->share[role];
		parent->signal += part->kind == PART_NODE ? 0 : part->signal;
	}
}

/* The logarithm of how much likelier the part's samples are with this excess than with none. */
static double support(const struct comparison *comparison, const struct part *part, double excess)
{
	double variance = MAX(part->variance, excess * comparison->sample_ns[ROLE_CAUSE]);

	return (part->excess - excess / 2) * excess / variance;
}

static bool is_doubtful(const struct part *part)
{
	return !part->signal && part->share[ROLE_CAUSE] > 0;
}

/*
 * Shares out an excess that no child shows clearly. It may lie in all of them by their size, or in
 * any one, and each possibility counts by how well it fits the samples.
 */
static void blame_doubtful(struct comparison *comparison, const struct part *part, double size,
			   double excess, double blame)
{
	double for_all = 0, best, sum;

	each_child(child, comparison, part)
		if (is_doubtful(child))
			for_all += support(comparison, child,
					   excess * child->share[ROLE_CAUSE] / size);
	best = for_all;
	each_child(child, comparison, part)
		if (is_doubtful(child)) {
			child->likelihood = child->kind == PART_NODE
						    ? for_all
						    : support(comparison, child, excess);
			best = MAX(best, child->likelihood);
		}
	sum = 0;
	each_child(child, comparison, part)
		if (is_doubtful(child)) {
			child->blame = child->share[ROLE_CAUSE] *
				       (exp(for_all - best) + exp(child->likelihood - best));
			sum += child->blame;
		}
	each_child(child, comparison, part)
		if (is_doubtful(child))
			child->blame *= blame / sum;
}

/* The clear children take everything, unless what they leave is itself beyond doubt. */
static void pass_blame_down(struct comparison *comparison, const struct part *part,
			    double whole_excess)
{
	double signal = 0, signal_variance = 0, doubtful_size = 0, doubtful_variance = 0;

	each_child(child, comparison, part) {
		signal += child->signal;
		doubtful_size += child->signal ? 0 : child->share[ROLE_CAUSE];
		*(child->signal ? &signal_variance : &doubtful_variance) += child->variance;
	}

	double excess = part->signal ? MAX(part->excess, part->signal) : part->blame * whole_excess;
	double rest = excess - signal;
	double doubt = SIGNIFICANT * sqrt(MIN(signal_variance + part->variance, doubtful_variance));
	if (signal && (rest <= doubt || !doubtful_size))
		excess = signal;
	else if (doubtful_size)
		blame_doubtful(comparison, part, doubtful_size, rest,
			       signal ? part->blame * rest / excess : part->blame);
	each_child(child, comparison, part)
		if (child->signal) {
			child->blame = part->blame * child->signal / excess;
			child->sure_blame = part->sure_blame * child->signal / excess;
		}
}

double difference_find(const struct evidence *evidence, const struct tree *tree,
		       const struct outline *functions, share_list *shares)
{
	struct comparison comparison = { evidence, tree, functions };
	double sure = 0;

	if (!evidence->sampled_ns[ROLE_CAUSE])
		return 0;
	for (int role = 0; role < ROLE_COUNT; role++)
		comparison.sample_ns[role] =
			evidence->wall_ns[role] / MAX(evidence_sample_count(evidence, role), 1);
	add_parts(&comparison);
	estimate_all(&comparison);
	comparison.parts.items[0].blame = comparison.parts.items[0].sure_blame = 1;
	vector_each(part, &comparison.parts) {
		if (part->blame <= 0)
			continue;
		if (part->kind == PART_OWN_CODE)
			sure += part->sure_blame;
		if (part->kind == PART_NODE)
			vector_push(shares, (struct share){ part->node, part->blame });
		else
			pass_blame_down(&comparison, part,
					evidence->wall_ns[ROLE_CAUSE] -
						evidence->wall_ns[ROLE_WAITER]);
	}
	table_release(&comparison.parts);
	return sure;
}
