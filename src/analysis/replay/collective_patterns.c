#include "analysis/replay/collective_patterns.h"

static const struct {
	uint8_t pattern, classic_pattern;
	bool causal, classic_causal;
} collectives[] = {
	[COLLECTIVE_BARRIER] = { PATTERN_EVERYONE, PATTERN_EVERYONE, true, true },
	[COLLECTIVE_ALL_TO_ALL] = { PATTERN_EVERYONE, PATTERN_EVERYONE, true, true },
	[COLLECTIVE_ALL_TO_ALL_VARYING] = { PATTERN_PRESENT },
	[COLLECTIVE_ONE_TO_ALL] = { PATTERN_FROM_ROOT, PATTERN_FROM_ROOT, true, true },
	[COLLECTIVE_ALL_TO_ONE] = { PATTERN_TO_ROOT, PATTERN_TO_ROOT, true, true },
	[COLLECTIVE_SCAN] = { PATTERN_PREFIX, PATTERN_PREFIX, true, true },
	[COLLECTIVE_NEIGHBOURS] = { PATTERN_NEIGHBOURS },
	[COLLECTIVE_INIT] = { PATTERN_EVERYONE_IF_HELD, PATTERN_EVERYONE, false, true },
	[COLLECTIVE_FINALIZE] = { PATTERN_PRESENT, PATTERN_EVERYONE, false, true },
	[COLLECTIVE_MANAGEMENT] = { PATTERN_PRESENT },
	[COLLECTIVE_WINDOW_CREATE] = { PATTERN_EVERYONE_IF_HELD, PATTERN_EVERYONE_IF_HELD },
	[COLLECTIVE_WINDOW_FENCE] = { PATTERN_EVERYONE_IF_HELD, PATTERN_EVERYONE_IF_HELD },
	[COLLECTIVE_WINDOW_FREE] = { PATTERN_EVERYONE_IF_HELD, PATTERN_EVERYONE_IF_HELD },
};
_Static_assert(COUNT_OF(collectives) == COLLECTIVE_KIND_COUNT, "row missing");

static uint64_t begin_of(const struct gathering *gathering, uint32_t member)
{
	return gathering->members[member].start.ticks;
}

/* Of two members, either of which may be NO_MEMBER. A tie goes to the first. */
static uint32_t later(const struct gathering *gathering, uint32_t first, uint32_t second)
{
	if (first == NO_MEMBER || second == NO_MEMBER)
		return MIN(first, second);
	return begin_of(gathering, second) > begin_of(gathering, first) ? second : first;
}

static uint32_t last_giver(const struct gathering *gathering, uint32_t from, uint32_t to)
{
	uint32_t last = NO_MEMBER;

	for (uint32_t i = from; i < to; i++)
		if (member_gives(gathering, &gathering->members[i]))
			last = later(gathering, last, i);
	return last;
}

static void take_part(struct gathering *gathering, uint32_t index)
{
	gathering->takers += !gathering->members[index].takes_part;
	gathering->members[index].takes_part = true;
}

static void depend(struct gathering *gathering, uint32_t index, uint32_t cause)
{
	struct member *member = &gathering->members[index];

	if (cause == NO_MEMBER || !member_is_here(&gathering->members[cause]) ||
	    begin_of(gathering, cause) <= member->start.ticks)
		return;
	member->cause = cause;
	take_part(gathering, index);
	take_part(gathering, cause);
}

static void takers_depend(struct gathering *gathering, uint32_t from, uint32_t to, uint32_t cause)
{
	for (uint32_t i = from; i < to; i++)
		if (member_takes(gathering, &gathering->members[i]))
			depend(gathering, i, cause);
}

static void all_depend_on_last(struct gathering *gathering)
{
	gathering->held = true;
	for (uint32_t i = 0; i < gathering->size; i++)
		if (member_is_here(&gathering->members[i])) {
			take_part(gathering, i);
			depend(gathering, i, gathering->last);
		}
}

static bool held_everyone(const struct gathering *gathering)
{
	for (uint32_t i = 0; i < gathering->size; i++)
		if (member_is_here(&gathering->members[i]) &&
		    gathering->members[i].end <= begin_of(gathering, gathering->last))
			return false;
	return true;
}

static void judge_everyone(struct gathering *gathering, uint32_t first_half)
{
	uint32_t size = gathering->size, giver = last_giver(gathering, 0, size);

	if (first_half && first_half < size) {
		gathering->causal = false;
		takers_depend(gathering, 0, first_half, last_giver(gathering, first_half, size));
		takers_depend(gathering, first_half, size, last_giver(gathering, 0, first_half));
	} else if (gathering->kind == COLLECTIVE_ALL_TO_ALL && !held_everyone(gathering)) {
		takers_depend(gathering, 0, size, giver);
	} else if (giver != NO_MEMBER) {
		all_depend_on_last(gathering);
	}
}

static void judge_prefix(struct gathering *gathering)
{
	uint32_t last = NO_MEMBER;

	for (uint32_t i = 0; i < gathering->size; i++) {
		if (member_gives(gathering, &gathering->members[i]))
			last = later(gathering, last, i);
		if (member_is_here(&gathering->members[i]))
			depend(gathering, i, last);
	}
}

struct arrival {
	uint64_t ticks;
	uint32_t member;
};

static int compare_arrivals(const void *left, const void *right)
{
	const struct arrival *a = left, *b = right;

	return a->ticks != b->ticks ? COMPARE(a->ticks, b->ticks) : COMPARE(b->member, a->member);
}

static void judge_present(struct gathering *gathering)
{
	scoped(vector_release) VECTOR(struct arrival) arrivals = { 0 };

	if (held_everyone(gathering)) {
		all_depend_on_last(gathering);
		return;
	}
	for (uint32_t i = 0; i < gathering->size; i++)
		if (member_is_here(&gathering->members[i]))
			vector_push(&arrivals, (struct arrival){ begin_of(gathering, i), i });
	vector_sort(&arrivals, compare_arrivals);
	vector_each(arrival, &arrivals) {
		size_t low = 0, high = arrivals.count;
		while (high - low > 1) {
			size_t middle = (low + high) / 2;
			if (arrivals.items[middle].ticks < gathering->members[arrival->member].end)
				low = middle;
			else
				high = middle;
		}
		depend(gathering, arrival->member, arrivals.items[low].member);
	}
}

static void judge_neighbours(struct gathering *gathering, struct groups *groups)
{
	for (uint32_t i = 0; i < gathering->size; i++) {
		const struct member *member = &gathering->members[i];
		uint32_t last = NO_MEMBER;
		if (!member_is_here(member))
			continue;
		for (uint32_t k = 0; k < group_size(groups, member->root); k++) {
			uint32_t source = group_index(groups, gathering->group,
						      group_rank(groups, member->root, k));
			if (source != NO_MEMBER && member_is_here(&gathering->members[source]) &&
			    begin_of(gathering, source) < member->end)
				last = later(gathering, last, source);
		}
		depend(gathering, i, last);
	}
}

static void survey(struct gathering *gathering, struct groups *groups)
{
	uint32_t root_rank = NO_ROOT;

	gathering->last = NO_MEMBER;
	gathering->takers = 0;
	gathering->held = false;
	for (uint32_t i = 0; i < gathering->size; i++) {
		struct member *member = &gathering->members[i];
		member->cause = NO_MEMBER;
		member->takes_part = false;
		if (member_is_here(member)) {
			gathering->last = later(gathering, gathering->last, i);
			root_rank = MIN(root_rank, member->root);
		}
	}
	gathering->root = NO_MEMBER;
	if (gathering->pattern != PATTERN_FROM_ROOT && gathering->pattern != PATTERN_TO_ROOT)
		return;
	gathering->root = group_index(groups, gathering->group, root_rank);
	if (gathering->root == NO_MEMBER || !member_is_here(&gathering->members[gathering->root]))
		gathering->pattern = PATTERN_NONE;
}

/* A root that broadcasts may leave before anyone has its data, so it does not count. */
static uint64_t first_end(const struct gathering *gathering)
{
	uint64_t first = UINT64_MAX;

	for (uint32_t i = 0; i < gathering->size; i++)
		if (gathering->members[i].takes_part &&
		    (gathering->pattern != PATTERN_FROM_ROOT || i != gathering->root))
			first = MIN(first, gathering->members[i].end);
	return first;
}

void gathering_judge(struct gathering *gathering, struct groups *groups)
{
	bool classic = groups->study->options->classic;
	__typeof__(collectives[0]) row = collectives[gathering->kind];

	if (gathering->judged_arrivals == gathering->arrivals)
		return;
	gathering->judged_arrivals = gathering->arrivals;
	gathering->pattern = classic ? row.classic_pattern : row.pattern;
	gathering->causal = classic ? row.classic_causal : row.causal;
	if (gathering->size == 1 || gathering->confused)
		gathering->pattern = PATTERN_NONE;
	survey(gathering, groups);

	switch (gathering->pattern) {
	case PATTERN_EVERYONE:
		judge_everyone(gathering, group_first_half(groups, gathering->group));
		break;
	case PATTERN_EVERYONE_IF_HELD:
		if (held_everyone(gathering))
			all_depend_on_last(gathering);
		break;
	case PATTERN_FROM_ROOT:
		takers_depend(gathering, 0, gathering->size, gathering->root);
		break;
	case PATTERN_TO_ROOT:
		depend(gathering, gathering->root, last_giver(gathering, 0, gathering->size));
		break;
	case PATTERN_PREFIX:
		judge_prefix(gathering);
		break;
	case PATTERN_PRESENT:
		judge_present(gathering);
		break;
	case PATTERN_NEIGHBOURS:
		judge_neighbours(gathering, groups);
		break;
	default:
		gathering->causal = false;
	}
	gathering->first_end = first_end(gathering);
}

uint32_t gathering_source_count(const struct gathering *gathering, uint32_t member)
{
	if (!gathering->causal)
		return gathering->held ? gathering->size : 0;
	if (gathering->pattern == PATTERN_PREFIX)
		return member;
	if (gathering->pattern == PATTERN_TO_ROOT)
		return member == gathering->root ? gathering->size : 0;
	if (gathering->pattern == PATTERN_EVERYONE &&
	    member_takes(gathering, &gathering->members[member]))
		return gathering->size;
	return 0;
}
