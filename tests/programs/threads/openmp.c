/* openmp SCENE: OpenMP's constructs, most with a planted delay. */
#include <omp.h>

#include "threads/planted.h"

#define IS_WORKER (omp_get_thread_num() == 1)

static void barrier(void)
{
#pragma omp parallel num_threads(2) /* line of the barrier's region */
	for (int i = 0; i < ROUNDS; i++) {
		innocent();
		if (IS_WORKER)
			culprit();
		double begin = wait_begins();
#pragma omp barrier /* line of the barrier */
		if (!IS_WORKER)
			wait_ends(begin);
	}
}

static void closing_barrier(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		double begin = 0;
#pragma omp parallel num_threads(2)
		{
			innocent();
			if (omp_get_thread_num() == i % 2)
				culprit();
			else
				begin = wait_begins();
		}
		wait_ends(begin);
	}
}

static void loop_barrier(void)
{
#pragma omp parallel num_threads(2)
	for (int i = 0; i < ROUNDS; i++) {
		double begin = 0;
#pragma omp for schedule(dynamic)
		for (int j = 0; j < 2; j++) {
			turn++;
			await_turn(2 * i + 2);
			if (j)
				culprit();
			else
				begin = wait_begins();
		}
		if (begin > 0)
			wait_ends(begin);
	}
}

static void nested(void)
{
	omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) /* line of the outer region */
	if (IS_WORKER) {
#pragma omp parallel num_threads(2) /* line of the inner region */
		for (int i = 0; i < ROUNDS; i++) {
			if (IS_WORKER)
				culprit();
			double begin = wait_begins();
#pragma omp barrier
			if (!IS_WORKER)
				wait_ends(begin);
		}
	}
}

static void critical(void)
{
#pragma omp parallel num_threads(2)
	for (int i = 0; i < ROUNDS; i++) {
		innocent();
		await_turn(2 * i + !IS_WORKER);
		double begin = wait_begins();
#pragma omp critical(named)
		{
			turn++;
			if (IS_WORKER)
				culprit();
			else
				wait_ends(begin);
		}
	}
}

static void ordered(void)
{
#pragma omp parallel num_threads(2)
	for (int i = 0; i < ROUNDS; i++) {
#pragma omp for ordered schedule(static, 1)
		for (int j = 0; j < 2; j++) {
			double begin = wait_begins();
#pragma omp ordered
			if (j)
				wait_ends(begin);
			else
				culprit();
		}
	}
}

/* The first thread keeps its turn through a whole chunk, though its sections are empty. */
static void ordered_chunks(void)
{
#pragma omp parallel num_threads(2)
	for (int i = 0; i < ROUNDS; i++) {
#pragma omp for ordered schedule(static, 2)
		for (int j = 0; j < 4; j++) {
			if (j == 1)
				culprit();
			double begin = wait_begins();
#pragma omp ordered
			if (j == 2)
				wait_ends(begin);
		}
	}
}

static void doacross(void)
{
#pragma omp parallel num_threads(2)
	for (int i = 0; i < ROUNDS; i++) {
#pragma omp for ordered(1) schedule(static, 1)
		for (int j = 0; j < 2; j++) {
			double begin = wait_begins();
#pragma omp ordered depend(sink : j - 1)
			if (j)
				wait_ends(begin);
			else
				culprit();
#pragma omp ordered depend(source)
		}
	}
}

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);

FRAME static void old_body(void *begin)
{
	if (IS_WORKER)
		culprit();
	else
		*(double *)begin = wait_begins();
}

/* What GCC before 4.9 made of a region. */
static void old_interface(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		double begin = 0;
		GOMP_parallel_start(old_body, &begin, 2);
		old_body(&begin);
		GOMP_parallel_end();
		wait_ends(begin);
	}
}

static void lock(void)
{
	omp_lock_t lock;

	omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
	CONTEND(IS_WORKER, omp_set_lock(&lock), omp_unset_lock(&lock))
}

static void nest_lock(void)
{
	omp_nest_lock_t lock;

	omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(2)
	CONTEND(IS_WORKER, (omp_set_nest_lock(&lock), omp_set_nest_lock(&lock)),
		(omp_unset_nest_lock(&lock), omp_unset_nest_lock(&lock)))
}

static void failed_test(void)
{
	omp_lock_t lock;

	omp_init_lock(&lock);
	omp_set_lock(&lock);
#pragma omp parallel num_threads(2)
	if (IS_WORKER && !omp_test_lock(&lock))
		culprit();
}

static void stolen_culprit(void)
{
	turn++;
	culprit();
}

static void taskwait(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
	for (int i = 0; i < ROUNDS; i++) {
#pragma omp task /* line of the task */
		stolen_culprit();
		await_turn(i + 1);
		double begin = wait_begins();
#pragma omp taskwait
		wait_ends(begin);
	}
}

static void taskgroup(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
	for (int i = 0; i < ROUNDS; i++) {
		double begin = 0;
#pragma omp taskgroup
		{
#pragma omp task untied
			{
				turn = i + 1;
				culprit();
			}
			await_turn(i + 1);
			begin = wait_begins();
		}
		wait_ends(begin);
	}
}

static void dependence(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
	for (int i = 0; i < ROUNDS; i++) {
#pragma omp task depend(out : turn)
		{
			turn++;
			culprit();
		}
		await_turn(i + 1);
		double begin = wait_begins();
#pragma omp task depend(in : turn) if (0)
		wait_ends(begin);
	}
}

/* The master runs one task in the barrier, which is no waiting, and then waits for the other. */
static void tasks_in_barrier(void)
{
	double begin = 0;

#pragma omp parallel num_threads(2)
	for (int i = 0; i < ROUNDS; i++) {
		if (IS_WORKER) {
			await_turn(3 * i);
#pragma omp task shared(begin)
			{
				turn++;
				burn(0.01);
				begin = wait_begins();
				turn++;
			}
			await_turn(3 * i + 2);
			culprit();
		}
#pragma omp barrier
		if (!IS_WORKER) {
			wait_ends(begin);
			turn++;
		}
	}
}

static void serial_code(void)
{
	for (int i = 0; i <= ROUNDS; i++) {
#pragma omp parallel num_threads(2)
		innocent();
		if (i < ROUNDS)
			TIMED(culprit());
	}
}

static void changing_teams(void)
{
	static const int sizes[] = { 3, 1, 2, 4, 2 };

	for (int i = 0; i < ROUNDS; i++) {
#pragma omp parallel num_threads(sizes[i]) if (sizes[i] > 1) /* line of the changing region */
		{
			burn(0.01);
#pragma omp barrier
		}
	}
}

static void count_member(void)
{
	turn++;
	burn(0.01);
}

void GOMP_barrier_ext(int kind) __attribute__((weak));

/* What GCC after 16 makes of a barrier at the end of a loop, and of the directive. */
static void barriers_of_kinds(void)
{
	EXPECT(GOMP_barrier_ext);
#pragma omp parallel num_threads(2)
	for (int i = 0; i < ROUNDS; i++) {
		if (IS_WORKER)
			culprit();
		double begin = wait_begins();
		GOMP_barrier_ext(1);
		if (!IS_WORKER)
			wait_ends(begin);
		GOMP_barrier_ext(2);
	}
}

static void league(void)
{
	for (int i = 0; i < ROUNDS; i++) {
#pragma omp teams num_teams(1 + i % 2) thread_limit(2) /* line of the league */
		{
			innocent();
#pragma omp parallel num_threads(2) /* line of the region in a team */
			count_member();
			if (omp_get_team_num() == 1)
				culprit();
		}
	}
	printf("%d\n", turn);
}

static void deferred_target(void)
{
	int done = 0;

#pragma omp target nowait map(tofrom : done)
	done = 1;
#pragma omp taskwait
	EXPECT(done);
	burn(0.1);
}

FRAME static long fibonacci(int n)
{
	long a, b;

	if (n < 2)
		return n;
#pragma omp task shared(a) untied /* line of the first recursive task */
	a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 5) /* line of the second recursive task */
	b = fibonacci(n - 2);
#pragma omp taskwait
	return a + b;
}

static void recursion(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
	EXPECT(fibonacci(24) == 46368);
}

FRAME static void stir(void)
{
	for (volatile int i = 0; i < 500; i++)
		;
}

FRAME static void divide(int depth)
{
	stir();
	for (int half = 0; depth && half < 2; half++) {
#pragma omp task
		divide(depth - 1);
	}
#pragma omp taskwait
	stir();
}

static void brief_work(void)
{
#pragma omp parallel num_threads(1)
	divide(17);
}

static void tiny_things(void)
{
	enum {
		COUNT = 1000000
	};
	long tasks = 0, entries = 0;

#pragma omp parallel num_threads(2)
	{
#pragma omp single
		for (int i = 0; i < COUNT; i++) {
#pragma omp task shared(tasks) /* line of the tiny task */
			__atomic_fetch_add(&tasks, 1, __ATOMIC_RELAXED);
		}
#pragma omp single
		for (int i = 0; i < COUNT; i++) {
#pragma omp critical
			entries++;
		}
	}
	EXPECT(tasks == COUNT && entries == COUNT);
}

/* Enough barriers to spend a small trace budget, and then a known amount of each kind of time. */
static void outlasts_the_budget(void)
{
	for (int i = 0; i < 300000; i++) {
#pragma omp parallel num_threads(1)
		{
#pragma omp barrier
		}
	}
	usleep(600000);
	for (int i = 0; i < 30000; i++) {
#pragma omp parallel num_threads(1)
		turn++;
	}
	barrier();
	burn(0.1);
}

static void forks_inside(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
#pragma omp task
	{
		pid_t child = fork();
		if (!child) {
			culprit();
			_exit(7);
		}
		expect_exit(child, 7);
	}
}

PLAY_ONE_OF(SCENE(barrier), SCENE(closing_barrier), SCENE(loop_barrier), SCENE(nested),
	    SCENE(critical), SCENE(ordered), SCENE(ordered_chunks), SCENE(doacross),
	    SCENE(old_interface), SCENE(lock), SCENE(nest_lock), SCENE(failed_test),
	    SCENE(taskwait), SCENE(taskgroup), SCENE(dependence), SCENE(tasks_in_barrier),
	    SCENE(serial_code), SCENE(changing_teams), SCENE(barriers_of_kinds), SCENE(league),
	    SCENE(deferred_target), SCENE(recursion), SCENE(brief_work), SCENE(tiny_things),
	    SCENE(outlasts_the_budget), SCENE(forks_inside))
