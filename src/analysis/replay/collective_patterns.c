#include "analysis/replay/collective_patterns.h"

#include "base/bisect.h"

static const struct {
	uint8_t pattern, classic_pattern;
	bool causal, classic_causal;
} collective_kinds[] = {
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
_Static_assert(COUNT_OF(collective_kinds) == COLLECTIVE_KIND_COUNT, "row missing");

static uint64_t begin_of(const struct collective *collective, uint32_t member)
{
	return collective->members[member].start.ticks;
}

/* Of two members, either of which may be NO_MEMBER. A tie goes to the first. */
static uint32_t later(const struct collective *collective, uint32_t first, uint32_t second)
{
	if (first == NO_MEMBER || second == NO_MEMBER)
		return MIN(first, second);
	return begin_of(collective, second) > begin_of(collective, first) ? second : first;
}

static uint32_t last_giver(const struct collective *collective, uint32_t from, uint32_t to)
{
	uint32_t last = NO_MEMBER;

	for (uint32_t i = from; i < to; i++)
		if (member_gives(collective, &collective->members[i]))
			last = later(collective, last, i);
	return last;
}

static void take_part(struct collective *collective, uint32_t index)
{
	collective->takers += !collective->members[index].takes_part;
	collective->members[index].takes_part = true;
}

static void depend(struct collective *collective, uint32_t index, uint32_t cause)
{
	struct member *member = &collective->members[index];

	if (cause == NO_MEMBER || !member_is_here(&collective->members[cause]) ||
	    begin_of(collective, cause) <= member->start.ticks)
		return;
	member->cause = cause;
	take_part(collective, index);
	take_part(collective, cause);
}

static void takers_depend(struct collective *collective, uint32_t from, uint32_t to, uint32_t cause)
{
	for (uint32_t i = from; i < to; i++)
		if (member_takes(collective, &collective->members[i]))
			depend(collective, i, cause);
}

static void all_depend_on_last(struct collective *collective)
{
	collective->held = true;
	for (uint32_t i = 0; i < collective->size; i++)
		if (member_is_here(&collective->members[i])) {
			take_part(collective, i);
			depend(collective, i, collective->last);
		}
}

static bool held_everyone(const struct collective *collective)
{
	for (uint32_t i = 0; i < collective->size; i++)
		if (member_is_here(&collective->members[i]) &&
		    collective->members[i].end <= begin_of(collective, collective->last))
			return false;
	return true;
}

static void judge_everyone(struct collective *collective, uint32_t first_half)
{
	uint32_t size = collective->size, giver = last_giver(collective, 0, size);

	if (first_half && first_half < size) {
		collective->causal = false;
		takers_depend(collective, 0, first_half, last_giver(collective, first_half, size));
		takers_depend(collective, first_half, size, last_giver(collective, 0, first_half));
	} else if (collective->kind == COLLECTIVE_ALL_TO_ALL && !held_everyone(collective)) {
		takers_depend(collective, 0, size, giver);
	} else if (giver != NO_MEMBER) {
		all_depend_on_last(collective);
	}
}

static void judge_prefix(struct collective *collective)
{
	uint32_t last = NO_MEMBER;

	for (uint32_t i = 0; i < collective->size; i++) {
		if (member_gives(collective, &collective->members[i]))
			last = later(collective, last, i);
		if (member_is_here(&collective->members[i]))
			depend(collective, i, last);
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

/* Lets each member depend on the last that came before it left, unless a surer cause stands. */
static void depend_on_present(struct collective *collective)
{
	scoped(vector_release) VECTOR(struct arrival) arrivals = { 0 };

	for (uint32_t i = 0; i < collective->size; i++)
		if (member_is_here(&collective->members[i]))
			vector_push(&arrivals, (struct arrival){ begin_of(collective, i), i });
	vector_sort(&arrivals, compare_arrivals);
	vector_each(arrival, &arrivals) {
		struct member *member = &collective->members[arrival->member];
		struct arrival last = arrivals.items[bisect(i, 1, arrivals.count,
							    arrivals.items[i].ticks < member->end) -
						     1];
		uint64_t sure_until = member->cause == NO_MEMBER
					      ? arrival->ticks
					      : begin_of(collective, member->cause);
		if (last.ticks <= sure_until ||
		    !outweighs_sure_wait(last.ticks - arrival->ticks, sure_until - arrival->ticks))
			continue;
		depend(collective, arrival->member, last.member);
		member->is_held_up = collective->causal;
	}
}

static void judge_present(struct collective *collective)
{
	if (held_everyone(collective))
		all_depend_on_last(collective);
	else
		depend_on_present(collective);
}

static void judge_neighbours(struct collective *collective, struct groups *groups)
{
	for (uint32_t i = 0; i < collective->size; i++) {
		const struct member *member = &collective->members[i];
		uint32_t last = NO_MEMBER;
		if (!member_is_here(member))
			continue;
		for (uint32_t k = 0; k < group_size(groups, member->root); k++) {
			uint32_t source = group_index(groups, collective->group,
						      group_rank(groups, member->root, k));
			if (source != NO_MEMBER && member_is_here(&collective->members[source]) &&
			    begin_of(collective, source) < member->end)
				last = later(collective, last, source);
		}
		depend(collective, i, last);
	}
}

static void survey(struct collective *collective, struct groups *groups)
{
	uint32_t root_rank = NO_ROOT;

	collective->last = NO_MEMBER;
	collective->takers = 0;
	collective->held = false;
	for (uint32_t i = 0; i < collective->size; i++) {
		struct member *member = &collective->members[i];
		member->cause = NO_MEMBER;
		member->takes_part = member->is_held_up = false;
		if (member_is_here(member)) {
			collective->last = later(collective, collective->last, i);
			root_rank = MIN(root_rank, member->root);
		}
	}
	collective->root = NO_MEMBER;
	if (collective->pattern != PATTERN_FROM_ROOT && collective->pattern != PATTERN_TO_ROOT)
		return;
	collective->root = group_index(groups, collective->group, root_rank);
	if (collective->root == NO_MEMBER ||
	    !member_is_here(&collective->members[collective->root]))
		collective->pattern = PATTERN_NONE;
}

/* A root that broadcasts may leave before anyone has its data, so it does not count. */
static uint64_t first_end(const struct collective *collective)
{
	uint64_t first = UINT64_MAX;

	for (uint32_t i = 0; i < collective->size; i++)
		if (collective->members[i].takes_part &&
		    (collective->pattern != PATTERN_FROM_ROOT || i != collective->root))
			first = MIN(first, collective->members[i].end);
	return first;
}

void collective_judge(struct collective *collective, struct groups *groups)
{
	bool classic = groups->study->options->classic;
	__typeof__(collective_kinds[0]) row = collective_kinds[collective->kind];

	if (collective->judged_arrivals == collective->arrivals)
		return;
	collective->judged_arrivals = collective->arrivals;
	collective->pattern = classic ? row.classic_pattern : row.pattern;
	collective->causal = classic ? row.classic_causal : row.causal;
	if (collective->size == 1 || collective->confused)
		collective->pattern = PATTERN_NONE;
	survey(collective, groups);

	switch (collective->pattern) {
	case PATTERN_EVERYONE:
		judge_everyone(collective, group_first_half(groups, collective->group));
		break;
	case PATTERN_EVERYONE_IF_HELD:
		if (held_everyone(collective))
			all_depend_on_last(collective);
		break;
	case PATTERN_FROM_ROOT:
		takers_depend(collective, 0, collective->size, collective->root);
		break;
	case PATTERN_TO_ROOT:
		depend(collective, collective->root, last_giver(collective, 0, collective->size));
		break;
	case PATTERN_PREFIX:
		judge_prefix(collective);
		break;
	case PATTERN_PRESENT:
		judge_present(collective);
		break;
	case PATTERN_NEIGHBOURS:
		judge_neighbours(collective, groups);
		break;
	default:
		collective->causal = false;
	}
	if (!classic && collective->pattern >= PATTERN_FROM_ROOT &&
	    collective->pattern <= PATTERN_PREFIX)
		depend_on_present(collective);
	collective->first_end = first_end(collective);
}

uint32_t collective_source_count(const struct collective *collective, uint32_t member)
{
	if (!collective->causal)
		return collective->held ? collective->size : 0;
	if (collective->pattern == PATTERN_PREFIX)
		return member;
	if (collective->pattern == PATTERN_TO_ROOT)
		return member == collective->root ? collective->size : 0;
	if (collective->pattern == PATTERN_EVERYONE &&
	    member_takes(collective, &collective->members[member]))
		return collective->size;
	return 0;
}
