/* posix SCENE: two threads meet at one of libc's primitives, and one of them is late. */
#include <semaphore.h>
#include <threads.h>

#include "threads/planted.h"

static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t the_condition = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t the_spin_lock;
static pthread_barrier_t the_barrier;
static sem_t the_semaphore;
static mtx_t the_c11_mutex;
static int published;

static struct timespec in_seconds(double delay)
{
	double then = seconds(CLOCK_REALTIME) + delay;

	return (struct timespec){ (time_t)then, (long)((then - (double)(time_t)then) * 1e9) };
}

/* Defines a scene in which both threads run the statements. */
#define DUET(name, prepare, ...)                                                  \
	FRAME static void *name##_part(void *is_late)                             \
	{                                                                         \
		__attribute__((unused)) struct timespec never = in_seconds(1000); \
		__VA_ARGS__;                                                      \
		return NULL;                                                      \
	}                                                                         \
	static void name(void)                                                    \
	{                                                                         \
		pthread_t other;                                                  \
		prepare;                                                          \
		EXPECT(!pthread_create(&other, NULL, name##_part, &published));   \
		name##_part(NULL);                                                \
		EXPECT(!pthread_join(other, NULL));                               \
	}

#define HAND_OVER(signal, wait)                         \
	for (int round = 1; round <= ROUNDS; round++) { \
		innocent();                             \
		if (is_late) {                          \
			await_turn(round);              \
			culprit();                      \
			signal;                         \
		} else {                                \
			turn++;                         \
			TIMED(wait);                    \
		}                                       \
	}

static void publish(void)
{
	pthread_mutex_lock(&the_mutex);
	published++;
	pthread_cond_signal(&the_condition);
	pthread_mutex_unlock(&the_mutex);
}

static void await_publication(int round, const struct timespec *deadline)
{
	pthread_mutex_lock(&the_mutex);
	while (published < round)
		EXPECT(!(deadline ? pthread_cond_timedwait(&the_condition, &the_mutex, deadline)
				  : pthread_cond_wait(&the_condition, &the_mutex)));
	pthread_mutex_unlock(&the_mutex);
}

DUET(mutex, , CONTEND(is_late, pthread_mutex_lock(&the_mutex), pthread_mutex_unlock(&the_mutex)))
DUET(timed_mutex, ,
     CONTEND(is_late, pthread_mutex_timedlock(&the_mutex, &never),
	     pthread_mutex_unlock(&the_mutex)))
DUET(c11_mutex, EXPECT(mtx_init(&the_c11_mutex, mtx_plain) == thrd_success),
     CONTEND(is_late, EXPECT(mtx_lock(&the_c11_mutex) == thrd_success),
	     EXPECT(mtx_unlock(&the_c11_mutex) == thrd_success)))
DUET(rwlock, ,
     CONTEND(is_late, (is_late ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&the_rwlock),
	     pthread_rwlock_unlock(&the_rwlock)))
DUET(spin_lock, pthread_spin_init(&the_spin_lock, 0),
     CONTEND(is_late, pthread_spin_lock(&the_spin_lock), pthread_spin_unlock(&the_spin_lock)))
DUET(condition, , HAND_OVER(publish(), await_publication(round, NULL)))
DUET(timed_condition, , HAND_OVER(publish(), await_publication(round, &never)))
DUET(semaphore, sem_init(&the_semaphore, 0, 0),
     HAND_OVER(sem_post(&the_semaphore), sem_wait(&the_semaphore)))
DUET(barrier, pthread_barrier_init(&the_barrier, NULL, 2),
     HAND_OVER(pthread_barrier_wait(&the_barrier), pthread_barrier_wait(&the_barrier)))

static void *returns(void *result)
{
	culprit();
	return result;
}

static void *exits(void *result)
{
	pthread_exit(returns(result));
}

static void join(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		pthread_t other;
		void *result;
		EXPECT(!pthread_create(&other, NULL, i % 2 ? exits : returns, &published));
		TIMED(EXPECT(!pthread_join(other, &result) && result == &published));
	}
}

FRAME static void cleans_up(void *mutex)
{
	pthread_mutex_unlock(mutex);
	culprit();
}

FRAME static void *sleeps_for_good(void *unused)
{
	pthread_mutex_lock(&the_mutex);
	pthread_cleanup_push(cleans_up, &the_mutex);
	turn++;
	while (!published)
		pthread_cond_wait(&the_condition, &the_mutex);
	pthread_cleanup_pop(0);
	return unused;
}

static void cancelled(void)
{
	pthread_t other;
	void *result;

	EXPECT(!pthread_create(&other, NULL, sleeps_for_good, NULL));
	await_turn(1);
	usleep(100000);
	EXPECT(!pthread_cancel(other) && !pthread_join(other, &result) &&
	       result == PTHREAD_CANCELED);
	EXPECT(!pthread_mutex_trylock(&the_mutex));
}

static void alive_at_exit(void)
{
	pthread_t other;

	EXPECT(!pthread_create(&other, NULL, sleeps_for_good, NULL) && !pthread_detach(other));
	EXPECT(!pthread_create(&other, NULL, returns, NULL) && !pthread_detach(other));
	await_turn(1);
	while (!(culprit_end > 0))
		usleep(1000);
	usleep(100000);
}

static void failures(void)
{
	pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	struct timespec soon = in_seconds(0.05);

	EXPECT(!pthread_create(&(pthread_t){ 0 }, NULL, returns, NULL));
	EXPECT(pthread_mutex_unlock(&checked) == EPERM && !pthread_mutex_lock(&checked));
	EXPECT(pthread_mutex_lock(&checked) == EDEADLK);
	EXPECT(pthread_cond_timedwait(&the_condition, &checked, &soon) == ETIMEDOUT);
	EXPECT(!sem_init(&the_semaphore, 0, 0));
	EXPECT(sem_timedwait(&the_semaphore, &soon) == -1 && errno == ETIMEDOUT);
}

static void *ends_as_owner(void *mutex)
{
	EXPECT(!pthread_mutex_lock(mutex));
	return NULL;
}

static void past_recovery(void)
{
	struct timespec later = in_seconds(5);
	pthread_mutexattr_t kind;
	pthread_mutex_t robust;
	pthread_t owner;

	EXPECT(!pthread_mutexattr_init(&kind) &&
	       !pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST) &&
	       !pthread_mutex_init(&robust, &kind));
	EXPECT(!pthread_create(&owner, NULL, ends_as_owner, &robust) && !pthread_join(owner, NULL));
	EXPECT(pthread_mutex_lock(&robust) == EOWNERDEAD && !pthread_mutex_unlock(&robust));
	EXPECT(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
	EXPECT(pthread_mutex_timedlock(&robust, &later) == ENOTRECOVERABLE);
}

static void *locks_often(void *unused)
{
	for (int i = 0; i < 2000000; i++) {
		pthread_mutex_lock(&the_mutex);
		published++;
		pthread_mutex_unlock(&the_mutex);
	}
	return unused;
}

static void uncontended(void)
{
	run_threads(1, locks_often, NULL);
}

static void contended(void)
{
	run_threads(2, locks_often, NULL);
	EXPECT(published == 4000000);
}

PLAY_ONE_OF(SCENE(mutex), SCENE(timed_mutex), SCENE(c11_mutex), SCENE(rwlock), SCENE(spin_lock),
	    SCENE(condition), SCENE(timed_condition), SCENE(semaphore), SCENE(barrier), SCENE(join),
	    SCENE(cancelled), SCENE(alive_at_exit), SCENE(failures), SCENE(past_recovery),
	    SCENE(uncontended), SCENE(contended))
