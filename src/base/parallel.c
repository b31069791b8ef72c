#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/memory.h"

struct loop {
	void (*work)(void *context, size_t index, unsigned worker);
	void *context;
	size_t count;
	atomic_size_t next_index;
	atomic_uint next_worker;
};

unsigned parallel_jobs(unsigned jobs)
{
	cpu_set_t allowed;

	if (jobs)
		return jobs;
	if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
		return CPU_COUNT(&allowed);
	return MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

static void *take_part(void *argument)
{
	struct loop *loop = argument;
	unsigned worker = loop->next_worker++;

	for (size_t index; (index = loop->next_index++) < loop->count;)
		loop->work(loop->context, index, worker);
	return NULL;
}

void parallel_for(size_t count, unsigned jobs,
		  void (*work)(void *context, size_t index, unsigned worker), void *context)
{
	struct loop loop = { .work = work, .context = context, .count = count };
	size_t wanted = MIN(count, parallel_jobs(jobs)), started = 0;
	scoped(free_pointer) pthread_t *helpers = allocate(wanted, sizeof *helpers);

	/* If a thread is refused, those that exist do its share. */
	while (started + 1 < wanted && !pthread_create(&helpers[started], NULL, take_part, &loop))
		started++;
	take_part(&loop);
	while (started--)
		pthread_join(helpers[started], NULL);
}

void background_start(struct background *background, unsigned jobs, void *(*work)(void *context),
		      void *context)
{
	background_finish(background);
	background->is_running = parallel_jobs(jobs) > 1 &&
				 !pthread_create(&background->thread, NULL, work, context);
	if (!background->is_running)
		work(context);
}

void background_finish(struct background *background)
{
	if (background->is_running)
		pthread_join(background->thread, NULL);
	background->is_running = false;
}
