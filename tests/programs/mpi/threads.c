/* MPI_THREAD_MULTIPLE, on one rank: each thread completes the requests that another started. */
#include <pthread.h>

#include "scenes.h"

enum {
	THREADS = 4,
	ROUNDS = 40,
	BATCH = 25
};

static pthread_barrier_t barrier;
static MPI_Request requests[2][THREADS][2 * BATCH];
static int in[2][THREADS][BATCH][THREADS], out[THREADS];

static __attribute__((noinline)) void *relay(void *argument)
{
	int own = (int)(long)argument;

	for (int round = 0; round < ROUNDS; round++) {
		MPI_Request *next = requests[round % 2][own];
		for (int i = 0; i < BATCH; i++) {
			MPI_Irecv(in[round % 2][own][i], THREADS, MPI_INT, 0, own, WORLD, next++);
			MPI_Isend(out, own + 1, MPI_INT, 0, own, WORLD, next++);
		}
		pthread_barrier_wait(&barrier);
		MPI_Waitall(2 * BATCH, requests[round % 2][(own + 1) % THREADS],
			    (MPI_Status[2 * BATCH]){ 0 });
	}
	if (own == 0) {
		EXPECT(Isend, visits, THREADS * ROUNDS * BATCH);
		EXPECT(Waitall, comms_recv, THREADS * ROUNDS * BATCH);
		EXPECT(Waitall, bytes_rcvd, (1 + 2 + 3 + 4) * 4 * ROUNDS * BATCH);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];
	int level;

	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
	CHECK(level == MPI_THREAD_MULTIPLE);
	scenes_open(WORLD);
	pthread_barrier_init(&barrier, NULL, THREADS);
	for (long i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, relay, (void *)i);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return MPI_Finalize();
}
