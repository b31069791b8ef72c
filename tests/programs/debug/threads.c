/* threads SCENE: threads that stand still in many ways. Most scenes end when standard input does.
 */
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static pthread_mutex_t locks[3] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
				    PTHREAD_MUTEX_INITIALIZER };
static pthread_barrier_t all_there;
static volatile int sink, signals_taken;

static KEPT void await_input(void)
{
	pthread_barrier_wait(&all_there);
	puts("ready");
	fflush(stdout);
	sink = getchar(); /* mark: input */
}

static void start(unsigned count, void *(*routine)(void *), pthread_t *last)
{
	pthread_barrier_init(&all_there, NULL, count + 1);
	for (size_t i = 0; i < count; i++)
		pthread_create(last, NULL, routine, (void *)i);
}

static KEPT void usual(void)
{
	sink = pause(); /* mark: usual */
}

static KEPT void odd(void)
{
	while (!signals_taken)
		sink++;
}

static KEPT void descend(int depth) /* NOLINT(misc-no-recursion) */
{
	volatile int room[250] = { 1 };

	if (depth)
		descend(depth - 1);
	else
		usual();
	sink = room[depth % 2];
}

static void *work(void *index)
{
	pthread_barrier_wait(&all_there);
	if ((size_t)index == 2)
		odd();
	else
		usual();
	return NULL;
}

static void *work_deep(void *unused)
{
	pthread_barrier_wait(&all_there);
	descend(500);
	return unused;
}

static void *cross(void *index)
{
	pthread_mutex_lock(&locks[(size_t)index]);
	pthread_barrier_wait(&all_there);
	pthread_mutex_lock(&locks[((size_t)index + 1) % 3]); /* mark: cross */
	return NULL;
}

static void *queue_up(void *unused)
{
	pthread_barrier_wait(&all_there);
	pthread_mutex_lock(locks);
	pthread_mutex_unlock(locks);
	return unused;
}

static void take_signal(int number)
{
	signals_taken += number > 0;
}

/* Exits with 1 if a call fails for no reason. */
static void *be_fragile(void *unused)
{
	int queue = epoll_create1(0);
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	pthread_barrier_wait(&all_there);
	epoll_wait(queue, &(struct epoll_event){ 0 }, 1, -1);
	exit(1);
	return unused;
}

/* Exits with 1 if a transfer is cut short. */
static void *transfer(void *index)
{
	static char bytes[16 << 20];
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || write(ends[1], "half", 4) != 4)
		exit(2);
	pthread_barrier_wait(&all_there);
	sink = (int)(index ? recv(ends[0], bytes, 8, MSG_WAITALL)
			   : write(ends[0], bytes, sizeof bytes));
	exit(1);
	return NULL;
}

static void cross_openmp_locks(void)
{
	omp_lock_t pair[2];

	omp_init_lock(&pair[0]);
	omp_init_lock(&pair[1]);
#pragma omp parallel num_threads(2)
	{
		omp_set_lock(&pair[omp_get_thread_num()]);
#pragma omp barrier
		omp_set_lock(&pair[1 - omp_get_thread_num()]); /* mark: openmp */
		sink++;
	}
}

int main(int argc, char **argv)
{
	const char *scene = argv[argc - 1];
	pthread_t last = pthread_self();

	if (strcmp(scene, "odd") == 0) {
		start(5, work, &last);
	} else if (strcmp(scene, "deep") == 0) {
		start(1, work_deep, &last);
	} else if (strcmp(scene, "fragile") == 0) {
		signal(SIGRTMIN, take_signal);
		start(1, be_fragile, &last);
	} else if (strcmp(scene, "transfers") == 0) {
		start(2, transfer, &last);
	} else if (strcmp(scene, "held") == 0) {
		pthread_mutex_lock(locks);
		start(2, queue_up, &last);
	} else if (strcmp(scene, "openmp") == 0) {
		cross_openmp_locks();
	} else if (strcmp(scene, "again") == 0) {
		pthread_mutex_lock(locks);
		pthread_mutex_lock(locks);
	} else {
		start(3, cross, &last);
	}
	if (strcmp(scene, "joined") == 0) {
		pthread_barrier_wait(&all_there);
		pthread_join(last, NULL);
	}
	if (strcmp(scene, "orphans") == 0) {
		pthread_barrier_wait(&all_there);
		pthread_exit(NULL);
	}
	await_input();
	printf("%d signals\n", signals_taken);
	return 0;
}
