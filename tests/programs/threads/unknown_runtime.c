/* As much of an OpenMP runtime as plugin.c needs, for teams of two. */
#include <pthread.h>

struct start {
	void (*body)(void *);
	void *data;
};

static __thread int number;
static pthread_mutex_t critical = PTHREAD_MUTEX_INITIALIZER;

static void *work(void *argument)
{
	const struct start *start = argument;

	number = 1;
	start->body(start->data);
	return NULL;
}

void GOMP_parallel(void (*body)(void *), void *data)
{
	pthread_t worker;

	pthread_create(&worker, NULL, work, &(struct start){ body, data });
	body(data);
	pthread_join(worker, NULL);
}

void GOMP_critical_start(void)
{
	pthread_mutex_lock(&critical);
}

void GOMP_critical_end(void)
{
	pthread_mutex_unlock(&critical);
}

void GOMP_barrier(void)
{
}

int omp_get_thread_num(void)
{
	return number;
}

int omp_get_num_threads(void)
{
	return 2;
}
