#include "debug/waits/waits.h"

#include "base/text.h"
#include "debug/job/frames.h"

/* Between two portraits: more than being portrayed costs a sleeper, less than a spinner's turn. */
enum {
	NOTABLE_CPU_NS = 500 * 1000
};

/* The second words of keys in `indices`, other than hashes. */
enum {
	OF_ROW,
	FIRST_THREAD_OF_PORTRAIT
};

struct builder {
	struct waits waits;
	const struct job *earlier;
	uint64_t gap_ns;
};

void waits_release(struct waits *waits)
{
	vector_each(party, &waits->parties) {
		vector_release(&party->awaited);
		vector_release(&party->outlook.partners);
	}
	vector_release(&waits->parties);
	map_release(&waits->indices);
}

static struct party *party_at(const struct waits *waits, size_t index)
{
	return &waits->parties.items[index];
}

/* It can go on, since it needs all of nothing. */
static uint32_t add_party(struct waits *waits, enum party_kind kind)
{
	vector_push(&waits->parties, (struct party){ kind, .needs_all = true });
	return waits->parties.count - 1;
}

static void await(struct waits *waits, uint32_t waiter, uint32_t awaited)
{
	vector_push(&party_at(waits, waiter)->awaited, awaited);
}

static uint32_t first_thread(const struct waits *waits, const struct portrait *portrait)
{
	const uint64_t *index =
		map_find(&waits->indices, (uintptr_t)portrait, FIRST_THREAD_OF_PORTRAIT);
	return index ? *index : 0;
}

static bool mentions(const struct job_thread *thread, const char *text)
{
	return frames_mention(thread->frames.items, thread->frames.count, text);
}

static bool is_in_openmp_runtime(const struct job_thread *thread)
{
	const char *binary =
		thread->frames.count
			? basename(thread->frames.items[thread->frames.count - 1].binary)
			: "";
	return starts_with(binary, "libgomp") || mentions(thread, "__kmp");
}

static bool only_starts(const char *call)
{
	return starts_with(call, "MPI_I") || strstr(call, "_init");
}

/* Other sleeps on futexes, as in sem_wait, may be ended by a signal handler. */
static enum wait_kind wait_of(const struct job_thread *thread)
{
	const struct portrait_thread *row = thread->row;

	if (row->call)
		return row->polls || only_starts(portrait_text(thread->portrait, row->call))
			       ? WAIT_NONE
			       : WAIT_IN_MPI;
	if (!row->futex.address)
		return WAIT_NONE;
	if (row->futex.holder &&
	    (mentions(thread, "pthread_mutex_lock") || mentions(thread, "mtx_lock")))
		return WAIT_FOR_MUTEX;
	if (mentions(thread, "pthread_join") || mentions(thread, "pthread_clockjoin") ||
	    mentions(thread, "thread::join"))
		return WAIT_FOR_END;
	if (mentions(thread, "pthread_cond_wait") || mentions(thread, "pthread_barrier_wait") ||
	    mentions(thread, "pthread_rwlock_") || is_in_openmp_runtime(thread))
		return WAIT_FOR_WAKE_UP;
	return WAIT_NONE;
}

static bool has_stayed(const struct builder *builder, const struct job_thread *thread,
		       enum wait_kind wait)
{
	const struct job_thread *earlier =
		builder->earlier ? job_find_thread(builder->earlier, thread) : thread;
	const struct portrait_thread *now = thread->row, *then = earlier ? earlier->row : NULL;

	if (!then || strchr("TtD", now->state))
		return false;
	bool has_run = now->cpu_ns - then->cpu_ns > NOTABLE_CPU_NS;
	if (wait == WAIT_IN_MPI)
		return now->call_ticks == then->call_ticks &&
		       (has_run || now->state == 'S' || !builder->earlier);
	return !has_run && memcmp(&now->futex, &then->futex, sizeof now->futex) == 0;
}

/* Any thread of the process that may run the program's code. */
static void await_threads(struct waits *waits, uint32_t waiter, const struct portrait *portrait)
{
	uint32_t first = first_thread(waits, portrait);

	party_at(waits, waiter)->needs_all = false;
	for (uint32_t i = first; i < first + portrait->threads.count; i++) {
		const struct job_thread *thread = &waits->job->threads.items[i];
		if (i != waiter && (i == first || !frames_are_mpi_helper(thread->frames.items,
									 thread->frames.count)))
			await(waits, waiter, i);
	}
}

static void describe_rank(struct builder *builder, uint32_t index, const struct portrait *asker,
			  uint32_t rank)
{
	struct waits *waits = &builder->waits;
	const struct portrait *portrait = job_find_rank(waits->job, asker, rank);
	struct party *party = party_at(waits, index);

	party->rank = rank;
	party->has_ended = job_rank_has_ended(waits->job, asker, rank) &&
			   (!builder->earlier || job_rank_has_ended(builder->earlier, asker, rank));
	if (party->has_ended || (portrait && portrait->facts.has_begun_to_finalize)) {
		party->needs_all = false;
		return;
	}
	if (!portrait)
		return;
	/* Unless threads may call MPI at once, no other may while one is inside. */
	for (uint32_t i = 0; portrait->facts.is_serial && i < portrait->threads.count; i++)
		if (portrait->threads.items[i].call) {
			await(waits, index, first_thread(waits, portrait) + i);
			return;
		}
	await_threads(waits, index, portrait);
}

static uint32_t rank_party(struct builder *builder, const struct portrait *asker, uint32_t rank)
{
	uint64_t *slot = map_slot(&builder->waits.indices, rank,
				  hash_mix(asker->facts.world, asker->facts.world_size));

	if (!*slot)
		describe_rank(builder, *slot = add_party(&builder->waits, PARTY_RANK), asker, rank);
	return *slot;
}

/* The members of a collective, who may be thousands, share its party unless they differ. */
static uint64_t operation_key(const struct job_thread *thread, const struct operation *operation)
{
	const struct portrait *portrait = thread->portrait;
	const struct portrait_group *group = group_by_number(portrait, operation->group);
	const char *name;
	uint32_t root;

	if (operation->kind != OPERATION_COLLECTIVE || !group || group->size < 2 ||
	    !group_collective(portrait, group, operation->number, &name, &root) ||
	    (root && group_peer(portrait, group, root) == portrait->facts.rank))
		return (uintptr_t)operation;
	return hash_bytes(hash_mix(hash_mix(group->id, operation->number), root), name,
			  strlen(name)) >>
	       1;
}

/* A member that has joined may hold data that is missing, and pass it on only in a later call. */
static void await_members(struct builder *builder, uint32_t index, const struct portrait *portrait,
			  uint32_t number)
{
	const struct portrait_group *group = group_by_number(portrait, number);

	for (uint64_t i = 0; i < (uint64_t)group->size + group->remote_size; i++)
		await(&builder->waits, index,
		      rank_party(builder, portrait, group_rank_at(portrait, group, i)));
}

/* A wildcard also awaits its own rank. That comes last, since a cycle is told by the first. */
static void await_partners(struct builder *builder, uint32_t index, const struct portrait *portrait,
			   const number_list *partners)
{
	bool awaits_own = false;

	vector_each(rank, partners) {
		if (*rank == portrait->facts.rank)
			awaits_own = true;
		else
			await(&builder->waits, index, rank_party(builder, portrait, *rank));
	}
	if (awaits_own)
		await(&builder->waits, index, rank_party(builder, portrait, portrait->facts.rank));
}

static uint32_t operation_party(struct builder *builder, const struct job_thread *thread,
				const struct portrait_operation *row)
{
	struct waits *waits = &builder->waits;
	const struct portrait *portrait = thread->portrait;
	uint64_t key = operation_key(thread, &row->operation), world = ~portrait->facts.world;
	uint32_t index = *map_slot(&waits->indices, key, world);

	if (!index) {
		struct outlook outlook = outlook_of(waits->job, portrait, &row->operation,
						    MAX(builder->gap_ns, portrait->facts.still_ns));
		index = *map_slot(&waits->indices, key, world) = add_party(waits, PARTY_OPERATION);
		party_at(waits, index)->outlook = outlook;
		party_at(waits, index)->needs_all = outlook.needs_all;
		await_partners(builder, index, portrait, &outlook.partners);
		if (row->operation.kind == OPERATION_COLLECTIVE &&
		    outlook.prospect == PROSPECT_MAY_BLOCK)
			await_members(builder, index, portrait, row->operation.group);
	}
	return *map_slot(&waits->indices, (uintptr_t)row, OF_ROW) = index;
}

static void await_those(struct waits *waits, uint32_t waiter, const number_list *operations,
			enum prospect prospect)
{
	vector_each(operation, operations)
		if (party_at(waits, *operation)->outlook.prospect == prospect)
			await(waits, waiter, *operation);
}

/* A call that is still blocked has at least one operation that is not complete. */
static void await_operations(struct builder *builder, uint32_t index, bool has_stayed)
{
	struct waits *waits = &builder->waits;
	const struct job_thread *thread = &waits->job->threads.items[index];
	scoped(vector_release) number_list own = { 0 };
	size_t counts[PROSPECT_BLOCKS + 1] = { 0 };

	vector_each(row, &thread->portrait->operations)
		if (row->tid == thread->row->tid) {
			uint32_t operation =
				vector_push(&own, operation_party(builder, thread, row));
			counts[party_at(waits, operation)->outlook.prospect]++;
		}
	if (!has_stayed)
		return;
	if (counts[PROSPECT_BLOCKS] && !thread->row->needs_only_one) {
		await_those(waits, index, &own, PROSPECT_BLOCKS);
	} else if (counts[PROSPECT_BLOCKS] + counts[PROSPECT_MAY_BLOCK] && !counts[PROSPECT_OPEN]) {
		party_at(waits, index)->needs_all = false;
		await_those(waits, index, &own, PROSPECT_BLOCKS);
		await_those(waits, index, &own, PROSPECT_MAY_BLOCK);
		/* A matched message may need its partner to call MPI once more. */
		await_those(waits, index, &own, PROSPECT_MET);
	}
}

const struct job_thread *waits_awaited_thread(const struct waits *waits,
					      const struct job_thread *thread)
{
	const struct job_thread *threads = waits->job->threads.items;
	const struct futex_wait *futex = &thread->row->futex;
	uint32_t tid =
		party_of(waits, thread)->wait == WAIT_FOR_MUTEX ? futex->holder : futex->value;

	vector_each(row, &thread->portrait->threads)
		if (row->tid == tid)
			return &threads[first_thread(waits, thread->portrait) +
					(row - thread->portrait->threads.items)];
	return NULL;
}

static void describe_thread(struct builder *builder, uint32_t index)
{
	struct waits *waits = &builder->waits;
	const struct job_thread *thread = &waits->job->threads.items[index];
	enum wait_kind wait = party_at(waits, index)->wait = wait_of(thread);
	bool stays = wait && has_stayed(builder, thread, wait);
	const struct job_thread *awaited = waits_awaited_thread(waits, thread);

	if (thread->row->call)
		await_operations(builder, index, stays && wait == WAIT_IN_MPI);
	if (!stays || wait == WAIT_IN_MPI)
		return;
	if (wait == WAIT_FOR_WAKE_UP || (wait == WAIT_FOR_MUTEX && !awaited))
		await_threads(waits, index, thread->portrait);
	else if (awaited)
		await(waits, index, awaited - waits->job->threads.items);
}

/* Frees whoever can go on, then whoever waits for them, and so on. */
static void find_stuck(struct waits *waits)
{
	size_t count = waits->parties.count;
	scoped(free_pointer) number_list *waiters = allocate(count + 1, sizeof *waiters);
	scoped(free_pointer) size_t *lacking = allocate(count + 1, sizeof *lacking);
	scoped(vector_release) number_list freed = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		const struct party *party = party_at(waits, i);
		lacking[i] = party->needs_all ? party->awaited.count : 1;
		vector_each(awaited, &party->awaited)
			vector_push(&waiters[*awaited], i);
		if (!lacking[i])
			vector_push(&freed, i);
	}
	while (freed.count) {
		const number_list *helped = &waiters[freed.items[--freed.count]];
		vector_each(waiter, helped)
			if (lacking[*waiter] && !--lacking[*waiter])
				vector_push(&freed, *waiter);
	}
	for (size_t i = 0; i < count; i++) {
		party_at(waits, i)->is_stuck = lacking[i];
		waits->has_deadlock |= lacking[i] && i < waits->job->threads.count;
		vector_release(&waiters[i]);
	}
}

struct waits waits_find(const struct job *job, const struct job *earlier, uint64_t gap_ns)
{
	struct builder builder = { { job }, earlier, gap_ns };

	vector_each(thread, &job->threads) {
		uint32_t index = add_party(&builder.waits, PARTY_THREAD);
		if (thread->row == thread->portrait->threads.items)
			*map_slot(&builder.waits.indices, (uintptr_t)thread->portrait,
				  FIRST_THREAD_OF_PORTRAIT) = index;
	}
	for (uint32_t i = 0; i < job->threads.count; i++)
		describe_thread(&builder, i);
	find_stuck(&builder.waits);
	return builder.waits;
}

const struct outlook *waits_outlook(const struct waits *waits, const struct portrait_operation *row)
{
	return &party_at(waits, *map_find(&waits->indices, (uintptr_t)row, OF_ROW))->outlook;
}
