/* Bound, as an old binary is, to the first version of the condition variables. */
#include "runtime/work.h"

#ifdef __x86_64__
__asm__(".symver pthread_cond_init, pthread_cond_init@GLIBC_2.2.5");
__asm__(".symver pthread_cond_wait, pthread_cond_wait@GLIBC_2.2.5");
__asm__(".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5");
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static int ready;

static void *announce(void *unused)
{
	pthread_mutex_lock(&mutex);
	ready = 1;
	pthread_cond_signal(&changed);
	pthread_mutex_unlock(&mutex);
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_cond_init(&changed, NULL);
	pthread_mutex_lock(&mutex);
	EXPECT(pthread_create(&thread, NULL, announce, NULL) == 0);
	while (!ready)
		pthread_cond_wait(&changed, &mutex);
	puts("woke");
	return 0;
}
