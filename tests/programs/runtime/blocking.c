/* Each scene prints `function seconds` by its own clock. */
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <setjmp.h>
#include <sys/syscall.h>

#include "runtime/work.h"

#define TIMED(name, ...)                                                 \
	FRAME static void name(void)                                     \
	{                                                                \
		double start = seconds(CLOCK_MONOTONIC);                 \
		__VA_ARGS__;                                             \
		printf(#name " %f\n", seconds(CLOCK_MONOTONIC) - start); \
	}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int ends[2], word;

static void *release_slowly(void *unused)
{
	pthread_mutex_lock(&mutex);
	EXPECT(write(ends[1], "x", 1) == 1);
	usleep(150000);
	pthread_mutex_unlock(&mutex);
	usleep(100000);
	EXPECT(write(ends[1], "y", 1) == 1);
	return unused;
}

TIMED(dozes, for (int i = 0; i < 100; i++) usleep(1000))
TIMED(polls, poll(NULL, 0, 200))
TIMED(locks, pthread_mutex_lock(&mutex))
TIMED(reads_pipe, EXPECT(read(ends[0], &(char){ 0 }, 1) == 1))
TIMED(waits_on_futex, syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){ 0, 120000000 }))

FRAME static void sleeps(void)
{
	pthread_t thread;

	dozes();
	burn(0.1);
	polls();
	EXPECT(pipe(ends) == 0 && pthread_create(&thread, NULL, release_slowly, NULL) == 0);
	EXPECT(read(ends[0], &(char){ 0 }, 1) == 1);
	locks();
	reads_pipe();
	waits_on_futex();
	pthread_join(thread, NULL);
}

FRAME static void files(void)
{
	static char bytes[1000];
	int file = open("data", O_RDWR | O_CREAT, 0600);
	FILE *stream = fopen("data", "r");

	for (int i = 0; i < 5000; i++)
		EXPECT(write(file, bytes, sizeof bytes) == sizeof bytes);
	EXPECT(pread(file, bytes, 123, 0) == 123);
	while (fread(bytes, 4, 2, stream))
		;
	fclose(stream);
}

/* With _FORTIFY_SOURCE, a size that the compiler cannot know leads to other functions of libc. */
FRAME static void fortified(void)
{
	char bytes[1000] = "";
	volatile size_t size = 100;
	FILE *stream = fopen("data", "w+");

	EXPECT(fwrite_unlocked(bytes, size, 10, stream) == 10 && fseek(stream, 0, SEEK_SET) == 0);
	EXPECT(fread(bytes, size, 3, stream) == 3 && fread_unlocked(bytes, size, 2, stream) == 2);
	EXPECT(pread(fileno(stream), bytes, size / 2, 0) == 50);
	EXPECT(read(fileno(stream), bytes, size) == 0);
	fclose(stream);
}

FRAME static void *idles(void *unused)
{
	pause();
	return unused;
}

FRAME static void never_wakes(void)
{
	pthread_t thread;

	EXPECT(pthread_create(&thread, NULL, idles, NULL) == 0);
	usleep(400000);
}

/* One call that sleeps and works, for as long as the command makes it. */
FRAME static void *reads_from(void *command)
{
	static char bytes[100 << 20];
	FILE *stream = popen(command, "r");

	EXPECT(stream && fread(bytes, sizeof bytes, 1, stream) == 1);
	return NULL;
}

FRAME static void sleeps_then_works(void)
{
	reads_from("sleep 0.3; head -c 100M /dev/zero");
}

FRAME static void works_then_never_wakes(void)
{
	pthread_t thread;
	char *command = "head -c 99M /dev/zero; touch sent; while echo; do sleep 0.7; done";

	EXPECT(pthread_create(&thread, NULL, reads_from, command) == 0);
	while (access("sent", F_OK))
		usleep(1000);
	usleep(400000);
}

/* As stdio does for fgets(), it sleeps where no hook sees it. Then a call follows that does not. */
FRAME static void sleeps_unseen(int times, long ns)
{
	static char bytes[1 << 21];
	int zeros = open("/dev/zero", O_RDONLY);
	double asleep = 0;

	for (int i = 0; i < times; i++) {
		double start = seconds(CLOCK_MONOTONIC);
		syscall(SYS_nanosleep, &(struct timespec){ 0, ns }, NULL);
		asleep += seconds(CLOCK_MONOTONIC) - start;
		EXPECT(read(zeros, bytes, sizeof bytes) == sizeof bytes);
		burn((double)ns * 0.2e-9);
	}
	printf("%f\n", asleep);
}

FRAME static void long_unseen_sleeps(void)
{
	sleeps_unseen(5, 80000000);
}

FRAME static void short_unseen_sleeps(void)
{
	sleeps_unseen(2000, 100000);
}

static sigjmp_buf timed_out;

static void gives_up(int number)
{
	siglongjmp(timed_out, number);
}

FRAME static void jumps_out_of_a_sleep(void)
{
	signal(SIGALRM, gives_up);
	if (!sigsetjmp(timed_out, 1)) {
		ualarm(200000, 0);
		pause();
	}
	burn(0.05);
	waits_on_futex();
	burn(0.05);
}

FRAME static void *competes(void *unused)
{
	burn(0.25);
	return unused;
}

FRAME static void shares_a_core(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
	run_threads(3, competes, NULL);
}

static volatile int finished;

static void *hogs(void *unused)
{
	while (!finished)
		;
	return unused;
}

TIMED(sleeps_long, usleep(500000))

/* Naps of an idle-class thread end in a long wait for the core; one long sleep adds only one. */
FRAME static void wakes_to_no_core(void)
{
	pthread_t hog;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
	EXPECT(pthread_create(&hog, NULL, hogs, NULL) == 0);
	EXPECT(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 }) == 0);
	dozes();
	finished = 1;
	pthread_join(hog, NULL);
	sleeps_long();
}

FRAME static void in_the_kernel(void)
{
	static char bytes[1 << 18];
	int zeros = open("/dev/zero", O_RDONLY);
	double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.0015;

	while (seconds(CLOCK_THREAD_CPUTIME_ID) < end)
		EXPECT(read(zeros, bytes, sizeof bytes) == sizeof bytes);
	close(zeros);
}

FRAME static void half_in_the_kernel(void)
{
	for (int i = 0; i < 400; i++) {
		in_the_kernel();
		burn(0.0015);
	}
}

PLAY_ONE_OF(SCENE(wakes_to_no_core), SCENE(half_in_the_kernel), SCENE(sleeps), SCENE(files),
	    SCENE(fortified), SCENE(never_wakes), SCENE(shares_a_core), SCENE(sleeps_then_works),
	    SCENE(works_then_never_wakes), SCENE(jumps_out_of_a_sleep), SCENE(long_unseen_sleeps),
	    SCENE(short_unseen_sleeps))
