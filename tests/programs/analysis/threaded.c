/* Two threads with a planted flaw. `threaded SCENE STEPS MICROSECONDS` runs steps of that unit. */
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef HYBRID
#include <mpi.h>
#endif

#define FRAME __attribute__((noinline, used))

static int steps;
static double unit;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static int jobs, closed;

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}

static inline __attribute__((always_inline)) void burn(double units)
{
	for (double end = cpu_seconds() + units * unit; cpu_seconds() < end;)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

FRAME static void culprit(void)
{
	burn(2);
}

FRAME static void balanced(void)
{
	burn(1);
}

static void uneven(void)
{
#pragma omp parallel num_threads(2)
	for (int step = 0; step < steps; step++) {
		if (omp_get_thread_num() == 1)
			culprit();
		balanced();
#pragma omp barrier
	}
}

static void moving(void)
{
	for (int step = 0; step < steps; step++) {
#pragma omp parallel for num_threads(2)
		for (int i = 0; i < 2; i++) {
			if (i == step % 2)
				culprit();
			balanced();
		}
	}
}

static void even(void)
{
	for (int step = 0; step < steps; step++) {
#pragma omp parallel num_threads(2)
		balanced();
	}
}

static void serial(void)
{
	for (int step = 0; step < steps; step++) {
		culprit();
#pragma omp parallel num_threads(2)
		balanced();
	}
}

static void small_team(void)
{
	for (int step = 0; step < steps; step++) {
#pragma omp parallel num_threads(2)
		balanced();
#pragma omp parallel num_threads(1)
		culprit();
	}
}

static void critical(void)
{
#pragma omp parallel num_threads(2)
	for (int step = 0; step < steps; step++) {
		balanced();
#pragma omp critical
		culprit();
	}
}

static void task_chain(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
	for (int step = 0; step < steps; step++) {
#pragma omp task depend(inout : jobs)
		culprit();
#pragma omp task depend(in : jobs)
		balanced();
#pragma omp task depend(in : jobs)
		balanced();
#pragma omp taskwait
	}
}

static void *locks(void *unused)
{
	for (int step = 0; step < steps; step++) {
		balanced();
		pthread_mutex_lock(&mutex);
		culprit();
		pthread_mutex_unlock(&mutex);
	}
	return unused;
}

static void *works(void *is_late)
{
	for (int step = 0; step < steps; step++) {
		if (is_late)
			culprit();
		balanced();
	}
	return NULL;
}

static void *meets(void *is_late)
{
	for (int step = 0; step < steps; step++) {
		if (is_late)
			culprit();
		balanced();
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static void *spins(void *is_late)
{
	static atomic_int steps_done;

	for (int step = 0; step < steps; step++) {
		if (is_late)
			culprit();
		balanced();
		if (is_late)
			steps_done++;
		while (steps_done <= step)
			continue;
	}
	return NULL;
}

static void run_pair(void *(*body)(void *), void *second_argument)
{
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, body, i ? second_argument : NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void lock(void)
{
	run_pair(locks, NULL);
}

static void straggler(void)
{
	run_pair(works, &steps);
}

static void spinning(void)
{
	run_pair(spins, &steps);
}

static void even_threads(void)
{
	run_pair(works, NULL);
}

static void even_after_set_up(void)
{
	burn(4);
	run_pair(works, NULL);
}

static void posix_barrier(void)
{
	pthread_barrier_init(&barrier, NULL, 2);
	run_pair(meets, &steps);
}

static void *serves(void *unused)
{
	pthread_mutex_lock(&mutex);
	while (!closed || jobs) {
		if (!jobs) {
			pthread_cond_wait(&condition, &mutex);
			continue;
		}
		jobs--;
		pthread_mutex_unlock(&mutex);
		burn(0.1);
		pthread_mutex_lock(&mutex);
	}
	pthread_mutex_unlock(&mutex);
	return unused;
}

/* A pool that has little to do. */
static void pool(void)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, serves, NULL);
	for (int step = 1; step <= steps; step++) {
		balanced();
		pthread_mutex_lock(&mutex);
		jobs++;
		closed = step == steps;
		pthread_cond_broadcast(&condition);
		pthread_mutex_unlock(&mutex);
	}
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

#ifdef HYBRID
/* Only one thread of one rank has work of any length, so two cores are enough. */
static void hybrid(void)
{
	int rank, provided;

	MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int step = 0; step < steps; step++) {
#pragma omp parallel num_threads(2)
		if (rank == 1 && omp_get_thread_num() == 1)
			culprit();
		MPI_Barrier(MPI_COMM_WORLD);
	}
	MPI_Finalize();
}
#endif

#define SCENE(name)         \
	{                   \
#name, name \
	}

int main(int count, char **arguments)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		SCENE(uneven),	      SCENE(moving),
		SCENE(even),	      SCENE(serial),
		SCENE(small_team),    SCENE(critical),
		SCENE(task_chain),    SCENE(lock),
		SCENE(straggler),     SCENE(even_threads),
		SCENE(posix_barrier), SCENE(pool),
		SCENE(spinning),      SCENE(even_after_set_up),
#ifdef HYBRID
		SCENE(hybrid),
#endif
	};

	for (size_t i = 0; count == 4 && i < sizeof scenes / sizeof *scenes; i++)
		if (strcmp(arguments[1], scenes[i].name) == 0) {
			steps = (int)strtol(arguments[2], NULL, 10);
			unit = strtod(arguments[3], NULL) * 1e-6;
			scenes[i].play();
			return 0;
		}
	fputs("usage: threaded SCENE STEPS MICROSECONDS\n", stderr);
	return 2;
}
