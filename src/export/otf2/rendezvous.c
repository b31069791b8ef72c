#include "export/otf2/rendezvous.h"

#include "base/hash.h"
#include "export/slices.h"

struct survey {
	struct rendezvous_list *list;
	location_id location;
	VECTOR(size_t) forks; /* those not joined yet, as indices */
};

static bool is_handover(uint8_t kind)
{
	return kind == EVENT_SIGNAL || kind == EVENT_AWAIT;
}

static bool is_rendezvous(const struct event *event)
{
	if (is_handover(event->kind))
		return is_lock(event->role);
	return event->kind == EVENT_FORK || (event->kind == EVENT_TEAM_BEGIN && event->object);
}

static void collect(void *context, const struct event *event)
{
	struct survey *survey = context;
	__typeof__(survey->list->all) *all = &survey->list->all;

	if (event->kind == EVENT_JOIN && survey->forks.count)
		all->items[survey->forks.items[--survey->forks.count]].team.join_ticks =
			event->ticks;
	if (!is_rendezvous(event))
		return;
	if (event->kind == EVENT_FORK)
		vector_push(&survey->forks, all->count);
	vector_push(all, (struct rendezvous){ event->object, event->ticks, survey->location,
					      event->kind, .team.join_ticks = NEVER_JOINED });
}

static int compare_by_object(const void *left, const void *right)
{
	const struct rendezvous *a = *(struct rendezvous *const *)left;
	const struct rendezvous *b = *(struct rendezvous *const *)right;

	if (is_handover(a->kind) != is_handover(b->kind))
		return COMPARE(is_handover(a->kind), is_handover(b->kind));
	if (a->object != b->object)
		return COMPARE(a->object, b->object);
	if (a->ticks != b->ticks)
		return COMPARE(a->ticks, b->ticks);
	return a->location == b->location ? COMPARE(a, b) : COMPARE(a->kind, b->kind);
}

static int compare_members(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Takes over the members. Teams of the same threads under one master are one. */
static OTF2_CommRef define_team(struct rendezvous_list *list, struct archive *archive,
				struct team team)
{
	uint64_t hash =
		hash_bytes(0, team.members.items, team.members.count * sizeof *team.members.items);
	uint64_t *id = map_slot(&list->team_ids, hash, team.members.count);

	if (*id) {
		vector_release(&team.members);
	} else {
		vector_push(&archive->teams, team);
		*id = archive->teams.count;
	}
	return archive->trace->groups.count + *id - 1;
}

/* One instance of a team: its fork, unless that was lost, and then its members as they began. */
static void arrange_team(struct rendezvous_list *list, struct archive *archive,
			 struct rendezvous **instance, size_t count)
{
	struct team team = { .is_openmp = true };
	__typeof__(instance[0]->team) facts = instance[0]->team;

	facts.master = instance[0]->kind == EVENT_FORK ? instance[0]->location : NO_MASTER;
	vector_push(&team.members, instance[0]->location);
	for (size_t i = 1; i < count; i++)
		if (instance[i]->location != instance[0]->location)
			vector_push(&team.members, instance[i]->location);
	qsort(team.members.items + 1, team.members.count - 1, sizeof *team.members.items,
	      compare_members);
	facts.size = team.members.count;
	facts.communicator = define_team(list, archive, team);
	for (size_t i = 0; i < count; i++)
		instance[i]->team = facts;
}

/* Only contended acquisitions are recorded, so they alone are counted. */
static void order_lock(struct rendezvous **uses, size_t count)
{
	uint32_t order = 0;

	for (size_t i = 0; i < count; i++)
		uses[i]->order = order += uses[i]->kind == EVENT_AWAIT;
}

static bool belong_together(const struct rendezvous *first, const struct rendezvous *later)
{
	if (later->object != first->object || is_handover(later->kind) != is_handover(first->kind))
		return false;
	return is_handover(first->kind) || (first->kind == EVENT_FORK && later->kind != EVENT_FORK);
}

static void arrange(struct rendezvous_list *list, struct archive *archive)
{
	scoped(vector_release) VECTOR(struct rendezvous *) sorted = { 0 };

	vector_each(rendezvous, &list->all)
		vector_push(&sorted, rendezvous);
	vector_sort(&sorted, compare_by_object);
	for (size_t first = 0, count; first < sorted.count; first += count) {
		struct rendezvous **run = sorted.items + first;

		for (count = 1; first + count < sorted.count && belong_together(*run, run[count]);)
			count++;
		if (is_handover((*run)->kind))
			order_lock(run, count);
		else
			arrange_team(list, archive, run, count);
	}
}

/* The rank's earlier locations have none, or it would have been surveyed then. */
static void survey_rank(struct rendezvous_list *list, struct archive *archive, location_id first)
{
	const struct result *result = archive->result;
	struct survey survey = { list, first };

	list->all.count = list->next = 0;
	for (; survey.location < result->locations.count &&
	       result->locations.items[survey.location].rank == result->locations.items[first].rank;
	     survey.location++) {
		survey.forks.count = 0;
		events_walk(archive->trace, survey.location, collect, &survey);
	}
	list->end = survey.location;
	vector_release(&survey.forks);
	arrange(list, archive);
}

const struct rendezvous *rendezvous_next(struct rendezvous_list *list, struct archive *archive,
					 location_id location, const struct event *event)
{
	if (!is_rendezvous(event))
		return NULL;
	if (location >= list->end)
		survey_rank(list, archive, location);
	return list->next < list->all.count ? &list->all.items[list->next++] : NULL;
}

void rendezvous_release(struct rendezvous_list *list)
{
	vector_release(&list->all);
	map_release(&list->team_ids);
}
