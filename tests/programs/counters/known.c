/*
 * Programs whose counts are known. Built without PIE, so that a breakpoint can watch `cells`.
 * A store is one hit of a breakpoint, and a touched page is one fault.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

volatile long cells[6];
static sem_t stored;

static inline __attribute__((always_inline)) void store(long times)
{
	for (long i = 0; i < times; i++) /* the loop of stores */
		cells[0] = i;
}

static APART void store_300(void)
{
	store(300);
}

static APART void store_100(void)
{
	store(100);
}

static APART void touch(size_t pages)
{
	size_t size = pages * getpagesize();
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += getpagesize())
		memory[at] = 1;
}

static APART void spin(long ms)
{
	for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
		for (volatile int i = 0; i < 50000; i++)
			continue;
}

static APART void in_kernel(void)
{
	size_t size = 4 << 20;

	munmap(mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
	       size);
}

static void alternate(void)
{
	while (clock() < CLOCKS_PER_SEC / 2) {
		in_kernel();
		spin(1);
	}
}

static APART int nap(int times)
{
	int interrupted = 0;

	while (times--)
		interrupted += nanosleep(&(struct timespec){ 0, 2000000 }, NULL) != 0;
	return interrupted;
}

static void *store_and_end(void *times)
{
	store((long)times);
	return NULL;
}

static void *store_and_stay(void *times)
{
	store((long)times);
	sem_post(&stored);
	for (;;)
		pause();
}

/* The main thread stores 100 times, three threads 10, 20 and 30 times, and a child 300 times. */
static void family(void)
{
	pthread_t thread;

	store_100();
	for (long times = 10; times <= 20; times += 10) {
		pthread_create(&thread, NULL, store_and_end, (void *)times);
		pthread_join(thread, NULL);
	}
	pthread_create(&thread, NULL, store_and_stay, (void *)30);
	sem_wait(&stored);
	if (fork() == 0) {
		store_300();
		_exit(0);
	}
	wait(NULL);
}

/* Thread n of 200 stores n times, and all end together. */
static void crowd(void)
{
	pthread_t thread;

	for (long n = 1; n <= 200; n++)
		pthread_create(&thread, NULL, store_and_stay, (void *)n);
	for (long n = 1; n <= 200; n++)
		sem_wait(&stored);
}

static void *work_30_ms(void *unused)
{
	for (struct timespec used = { 0 }; used.tv_nsec < 30000000;)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return unused;
}

static void team(void)
{
	pthread_t threads[8];

	for (int i = 0; i < 8; i++)
		pthread_create(&threads[i], NULL, work_30_ms, NULL);
	for (int i = 0; i < 8; i++)
		pthread_join(threads[i], NULL);
}

static void move_to(const char *core)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(strtol(core, NULL, 10), &set);
	sched_setaffinity(0, sizeof set, &set);
}

/* Returns nonzero if something read from or closed the pipes that took the freed numbers. */
static int reuse_descriptors(void)
{
	int ends[2], last = 2100;
	char byte = 0;

	syscall(SYS_close_range, 3, ~0U, 0);
	if (pipe(ends) || write(ends[1], "x", 1) != 1)
		return 1;
	for (int number = 500; number < last; number++)
		last = dup2(ends[0], number) < 0 ? number : last;
	spin(30);
	return read(ends[0], &byte, 1) != 1 || byte != 'x';
}

/* In each of libc's ways. Returns nonzero if one of the program's own stays open. */
static int close_all(void)
{
	int survivors = 0;

	for (int way = 0; way < 3; way++) {
		int low = dup(0), high = dup2(0, 3000);
		for (int number = 3; way == 0 && number < 4000; number++)
			close(number);
		if (way == 1)
			closefrom(3);
		if (way == 2)
			close_range(3, ~0U, 0);
		survivors += (close(low) == 0) + (close(high) == 0);
		store_100();
	}
	return survivors;
}

static void print_spare_descriptors(void)
{
	int count = 0;

	while (dup(0) >= 0)
		count++;
	printf("%d of %ld\n", count, sysconf(_SC_OPEN_MAX));
}

int main(int argc, char **argv)
{
	const char *rank = getenv("OMPI_COMM_WORLD_RANK");
	int status = 0;

	sem_init(&stored, 0, 0);
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "stores") == 0) {
			store_300();
			store_100();
		} else if (strcmp(argv[i], "cells") == 0) {
			for (int cell = 0; cell < 6; cell++)
				for (int n = 0; n <= cell; n++)
					cells[cell] = n;
		} else if (strcmp(argv[i], "rank") == 0) {
			store(100 * (1 + strtol(rank ? rank : "0", NULL, 10)));
		} else if (strcmp(argv[i], "touch") == 0) {
			touch(10000);
		} else if (strcmp(argv[i], "spin") == 0) {
			spin(200);
		} else if (strcmp(argv[i], "alternate") == 0) {
			alternate();
		} else if (strcmp(argv[i], "nap") == 0) {
			status += nap(50);
		} else if (strcmp(argv[i], "family") == 0) {
			family();
		} else if (strcmp(argv[i], "team") == 0) {
			team();
		} else if (strcmp(argv[i], "crowd") == 0) {
			crowd();
		} else if (strcmp(argv[i], "reuse") == 0) {
			status += reuse_descriptors();
		} else if (strcmp(argv[i], "close") == 0) {
			status += close_all();
		} else if (strcmp(argv[i], "spare") == 0) {
			print_spare_descriptors();
		} else if (strcmp(argv[i], "exec") == 0) {
			argv[i] = argv[0];
			execv(argv[0], argv + i);
		} else if (strcmp(argv[i], "on") == 0 && i + 1 < argc) {
			move_to(argv[++i]);
		} else if (strcmp(argv[i], "fork") == 0) {
			if (fork() > 0)
				return wait(&status) < 0 || status;
		} else if (strcmp(argv[i], "abort") == 0) {
			abort();
		}
	}
	return status;
}
