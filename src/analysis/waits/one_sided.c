#include "analysis/waits/one_sided.h"

/* The transfers aimed at a rank between two fences. */
struct incoming {
	uint64_t latest_leave;
	uint32_t origins;
};

/* One rank's state in one window. */
struct epoch {
	struct side latest_post; /* among the targets of its access epoch */
	struct side latest_complete;
	uint64_t latest_transfer; /* into it, by the origins that have completed */
	uint32_t partners, idle_partners;
	uint32_t fences;
	struct incoming incoming[2]; /* by the parity of the origin's fences */
	uint32_t locks;		     /* held by it */
};

/* From one origin to one target. */
struct transfers {
	uint64_t latest_leave; /* in this access epoch; 0 if there was none */
	uint32_t fences;       /* the origin's at the latest transfer, plus 1 */
	bool exclusive;	       /* the lock that the origin holds or held last */
};

/* The latest unlock calls on one target. */
struct lock {
	struct side any, exclusive;
};

enum {
	RECENT_CALL_COUNT = 4
};

/* A ring. */
struct recent_calls {
	struct side calls[RECENT_CALL_COUNT];
	uint32_t count;
};

static struct epoch *epoch_of(struct one_sided *state, group_id window, uint32_t rank)
{
	return table_row(&state->epochs, window, rank, (struct epoch){ 0 });
}

static struct transfers *transfers_of(struct one_sided *state, group_id window, uint32_t origin,
				      uint32_t target)
{
	return table_row(&state->transfers, window, map_pair(origin, target),
			 (struct transfers){ 0 });
}

static struct lock *lock_of(struct one_sided *state, group_id window, uint32_t target)
{
	return table_row(&state->locks, window, target, (struct lock){ 0 });
}

static struct side side_of_call(const struct lane *lane, uint32_t step)
{
	return (struct side){ SIDE_REACHED,
			      .node = lane->node,
			      .location = lane->location,
			      .enter = lane->call.enter,
			      .leave = lane->call.leave,
			      .mark = mark_at(lane->call.position, step) };
}

void one_sided_see_enter(struct one_sided *state, const struct lane *lane)
{
	struct recent_calls *recent = &state->recent_calls[lane->rank];

	recent->calls[recent->count++ % RECENT_CALL_COUNT] = side_of_call(lane, 0);
}

void one_sided_see_create(struct one_sided *state, const struct study *study,
			  const struct lane *lane)
{
	if (!state->recent_calls)
		state->recent_calls = allocate(study->rank_count, sizeof *state->recent_calls);
	one_sided_see_enter(state, lane);
}

void one_sided_see_start(struct one_sided *state, const struct action *action)
{
	struct message *message = action->message;

	if (message->role != MESSAGE_RELEASE || action->side != &message->send)
		return;
	struct transfers *transfers =
		transfers_of(state, message->group, message->sender, message->receiver);
	struct epoch *epoch = epoch_of(state, message->group, message->sender);
	message->send.note = transfers->latest_leave;
	epoch->partners++;
	epoch->idle_partners += !transfers->latest_leave;
	transfers->latest_leave = 0;
}

static void keep_later(struct side *latest, const struct side *side)
{
	if (side->state && (!latest->state || side->enter > latest->enter))
		*latest = *side;
}

void one_sided_see_received(struct one_sided *state, const struct lane *lane,
			    const struct message *message)
{
	struct epoch *epoch = epoch_of(state, message->group, lane->rank);
	uint64_t latest_transfer = message->send.state ? message->send.note : 0;

	if (message->role == MESSAGE_EXPOSE) {
		keep_later(&epoch->latest_post, &message->send);
		return;
	}
	keep_later(&epoch->latest_complete, &message->send);
	epoch->latest_transfer = MAX(epoch->latest_transfer, latest_transfer);
	epoch->partners++;
	epoch->idle_partners += !latest_transfer;
}

/* One step on a window. */
struct occasion {
	struct one_sided *state;
	struct wait_finder *finder;
	const struct lane *lane;
	const struct action *action;
};

static struct claim *claim_if_inside(const struct occasion *at, enum wait_kind in_sync,
				     enum wait_kind in_transfer, const struct side *cause,
				     uint64_t until)
{
	if (!cause->state || until > at->lane->call.leave)
		return NULL;
	return claim_wait(at->finder, at->lane,
			  at->action->role == WINDOW_TRANSFER ? in_transfer : in_sync,
			  at->action->step, cause, at->lane->call.enter, until);
}

static void count_partners(const struct occasion *at, struct epoch *epoch)
{
	struct ledger *ledger = at->finder->ledger;

	ledger_count(ledger, METRIC_PAIR_SYNCS, at->lane->location, at->lane->node,
		     epoch->partners);
	ledger_count(ledger, METRIC_UNNEEDED_PAIR_SYNCS, at->lane->location, at->lane->node,
		     epoch->idle_partners);
	epoch->partners = epoch->idle_partners = 0;
}

static void see_wait(const struct occasion *at, struct epoch *epoch)
{
	const struct lane *lane = at->lane;
	const struct side *complete = &epoch->latest_complete;
	struct claim *claim =
		complete->state ? claim_wait(at->finder, lane, WAIT_EARLY_WAIT, at->action->step,
					     complete, lane_waiting_since(lane), complete->enter)
				: NULL;

	if (claim) {
		claim->part = METRIC_LATE_COMPLETE;
		claim->part_ticks =
			claim->until - MIN(MAX(epoch->latest_transfer, claim->since), claim->until);
	}
	count_partners(at, epoch);
	epoch->latest_complete.state = SIDE_ABSENT;
	epoch->latest_transfer = 0;
}

static void note_transfer(const struct occasion *at, uint32_t fences)
{
	struct window_target step = at->action->window;
	struct transfers *transfers =
		transfers_of(at->state, step.window, at->lane->rank, step.target);
	struct incoming *incoming =
		&epoch_of(at->state, step.window, step.target)->incoming[fences % 2];

	transfers->latest_leave = at->lane->call.leave;
	incoming->latest_leave = MAX(incoming->latest_leave, at->lane->call.leave);
	incoming->origins += transfers->fences != fences + 1;
	transfers->fences = fences + 1;
}

/* The call that the target entered next, if it was outside MPI as the lane's call began. */
static const struct side *next_call_of(const struct occasion *at, uint32_t target)
{
	if (!at->state->recent_calls || target >= at->finder->study->rank_count)
		return NULL;
	const struct recent_calls *recent = &at->state->recent_calls[target];
	const struct side *next = NULL;

	for (uint32_t age = 1; age <= MIN(recent->count, RECENT_CALL_COUNT); age++) {
		const struct side *call = &recent->calls[(recent->count - age) % RECENT_CALL_COUNT];
		if (call->enter <= at->lane->call.enter)
			return call->leave < at->lane->call.enter ? next : NULL;
		next = call;
	}
	return NULL;
}

/* A lock is taken in whichever call the library chooses, up to the unlock. */
static void see_passive_call(const struct occasion *at)
{
	struct window_target step = at->action->window;
	bool exclusive =
		transfers_of(at->state, step.window, at->lane->rank, step.target)->exclusive;
	struct lock lock = *lock_of(at->state, step.window, step.target);
	struct side holder = exclusive ? lock.any : lock.exclusive;
	const struct side *of_all = &lock_of(at->state, step.window, ANY_PEER)->any;

	if (exclusive && of_all->state && of_all->leave > holder.leave)
		holder = *of_all;
	if (claim_if_inside(at, WAIT_SYNC_LOCK, WAIT_TRANSFER_LOCK, &holder, holder.leave))
		return;
	const struct side *call = next_call_of(at, step.target);
	if (call)
		claim_if_inside(at, WAIT_SYNC_PROGRESS, WAIT_TRANSFER_PROGRESS, call, call->enter);
}

static void note_unlock(const struct occasion *at)
{
	struct window_target step = at->action->window;
	struct transfers *transfers =
		transfers_of(at->state, step.window, at->lane->rank, step.target);
	struct side unlock = side_of_call(at->lane, at->action->step);

	lock_of(at->state, step.window, step.target)->any = unlock;
	if (transfers->exclusive) {
		lock_of(at->state, step.window, step.target)->exclusive = unlock;
		lock_of(at->state, step.window, ANY_PEER)->exclusive = unlock;
	}
	transfers->exclusive = false;
	transfers->latest_leave = 0;
}

void one_sided_see_window(struct one_sided *state, struct wait_finder *finder,
			  const struct lane *lane, const struct action *action)
{
	const struct occasion *at = &(struct occasion){ state, finder, lane, action };
	struct window_target step = action->window;
	struct epoch *epoch = epoch_of(state, step.window, lane->rank);
	uint8_t role = action->role;

	if (role == EPOCH_LOCK_SHARED || role == EPOCH_LOCK_EXCLUSIVE) {
		epoch->locks++;
		transfers_of(state, step.window, lane->rank, step.target)->exclusive =
			role == EPOCH_LOCK_EXCLUSIVE;
	}
	if (role == EPOCH_START || role == EPOCH_COMPLETE || role == WINDOW_TRANSFER)
		claim_if_inside(at, WAIT_SYNC_LATE_POST, WAIT_TRANSFER_LATE_POST,
				&epoch->latest_post, epoch->latest_post.enter);
	if (role > EPOCH_WAIT && epoch->locks)
		see_passive_call(at);

	if (role == EPOCH_COMPLETE) {
		count_partners(at, epoch);
		epoch->latest_post.state = SIDE_ABSENT;
	} else if (role == EPOCH_WAIT) {
		see_wait(at, epoch);
	} else if (role == EPOCH_UNLOCK && epoch->locks) {
		epoch->locks--;
		note_unlock(at);
	} else if (role == WINDOW_TRANSFER && !epoch->locks) {
		note_transfer(at, epoch->fences);
	}
}

void one_sided_see_fence(struct one_sided *state, struct ledger *ledger, const struct lane *lane,
			 const struct collective *fence, struct claim *claim)
{
	struct epoch *epoch = epoch_of(state, fence->group, lane->rank);
	struct incoming *incoming = &epoch->incoming[epoch->fences++ % 2];

	if (claim && incoming->latest_leave > lane->call.enter &&
	    incoming->latest_leave <= lane->call.leave) {
		claim->part = METRIC_EARLY_FENCE;
		claim->part_ticks = incoming->latest_leave - lane->call.enter;
	}
	ledger_count(ledger, METRIC_PAIR_SYNCS, lane->location, lane->node, fence->size);
	ledger_count(ledger, METRIC_UNNEEDED_PAIR_SYNCS, lane->location, lane->node,
		     fence->size - MIN(incoming->origins, fence->size));
	*incoming = (struct incoming){ 0 };
}

void one_sided_release(struct one_sided *state)
{
	table_release(&state->epochs);
	table_release(&state->transfers);
	table_release(&state->locks);
	free(state->recent_calls);
}
