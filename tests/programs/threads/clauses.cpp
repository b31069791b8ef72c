// Tasks whose data libgomp copies, writes into or reads, and C++'s own threads. All must go on as
// they do unmeasured.
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <future>
#include <mutex>
#include <numeric>
#include <omp.h>
#include <thread>
#include <vector>

struct alignas(128) Aligned {
	long value;
};

__attribute__((noinline)) static long culprit()
{
	timespec now = {};

	while (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0 && now.tv_nsec < 50000000)
		for (volatile int i = 0; i < 20000; i = i + 1)
			continue;
	return 1;
}

static void tasks()
{
	std::vector<long> numbers(100, 3);
	Aligned aligned = { 7 };
	long copied = 0, last = 0, reduced = 0, detached = 0, wide = 0;
	omp_event_handle_t event = {};

#pragma omp task firstprivate(numbers, aligned) shared(copied)
	copied = std::accumulate(numbers.begin(), numbers.end(), aligned.value) +
		 static_cast<long>(reinterpret_cast<uintptr_t>(&aligned) % alignof(long));
#pragma omp taskloop firstprivate(numbers) lastprivate(last) num_tasks(7)
	for (long i = 0; i < 100; i++)
		last = i * numbers[i];
#pragma omp taskloop reduction(+ : reduced) grainsize(10)
	for (int i = 0; i < 100; i++)
		reduced += i;
#pragma omp taskloop shared(wide) nogroup
	for (unsigned long long i = UINT64_MAX - 10; i < UINT64_MAX; i++)
		__atomic_fetch_add(&wide, 1, __ATOMIC_RELAXED);
#pragma omp task detach(event) shared(detached)
	{
		__atomic_fetch_add(&detached, 1, __ATOMIC_RELAXED);
		omp_fulfill_event(event);
	}
#pragma omp task detach(event) shared(detached) firstprivate(numbers)
	{
		__atomic_fetch_add(&detached, numbers[0], __ATOMIC_RELAXED);
		omp_fulfill_event(event);
	}
#pragma omp taskwait
	printf("%ld %ld %ld %ld %ld\n", copied, last, reduced, wide, detached);
}

static void regions()
{
	long reduced = 0, sections = 0, broadcast = 0;

#pragma omp parallel num_threads(2) reduction(task, + : reduced)
#pragma omp task in_reduction(+ : reduced)
	reduced += 5;
#pragma omp parallel sections num_threads(2) reduction(+ : sections)
	{
		sections += 1;
#pragma omp section
		sections += 2;
	}
#pragma omp parallel num_threads(2) reduction(+ : broadcast)
	{
		long value = 0;
#pragma omp single copyprivate(value)
		value = 21;
		broadcast += value;
	}
	printf("%ld %ld %ld\n", reduced, sections, broadcast);
}

__attribute__((noinline)) static long awaits_future()
{
	std::promise<long> promise;
	std::thread other([&] { promise.set_value(culprit()); });
	long value = promise.get_future().get();

	other.join();
	return value;
}

__attribute__((noinline)) static long awaits_condition()
{
	std::mutex mutex;
	std::condition_variable condition;
	std::unique_lock<std::mutex> lock(mutex);
	long value = 0;
	std::thread other([&] {
		long result = culprit();
		std::lock_guard<std::mutex> guard(mutex);
		value = result;
		condition.notify_all();
	});

	condition.wait(lock, [&] { return value != 0; });
	lock.unlock();
	other.join();
	return value;
}

int main()
{
#pragma omp parallel num_threads(2)
#pragma omp single
	tasks();
	regions();
	printf("%ld\n", awaits_future() + awaits_condition());
}
