/* Each call of `outer` faults on 3 pages itself and on 5 in `inner`: far fewer than a period. */
#include <sys/mman.h>
#include <unistd.h>

static volatile char *next;

static __attribute__((noinline)) void inner(void)
{
	for (int i = 0; i < 5; i++, next += 4096)
		*next = 1;
}

static __attribute__((noinline)) void outer(void)
{
	for (int i = 0; i < 3; i++, next += 4096)
		*next = 1;
	inner();
}

int main(void)
{
	size_t size = (size_t)1000 * 8 * 4096;

	next = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)next, size, MADV_NOHUGEPAGE);
	for (int i = 0; i < 1000; i++)
		outer();
	return 0;
}
