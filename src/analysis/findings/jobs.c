#include "analysis/findings/jobs.h"

/* Jobs take their rank numbers in order of start, so each is a range of ranks. */
void jobs_find(struct jobs *jobs, const struct result *result)
{
	double begin = 0, end = 0;

	*jobs = (struct jobs){ .index = allocate(result->locations.count, sizeof *jobs->index) };
	for (location_id id = 0; id < result->locations.count; id++) {
		const struct location *location = &result->locations.items[id];
		if (!id || location[-1].rank != location->rank) {
			if (!id || location->begin > end) {
				vector_push(&jobs->list, (struct job){ 0 });
				begin = location->begin;
			}
			begin = MIN(begin, location->begin);
			end = MAX(end, location->end);

			struct job *job = &jobs->list.items[jobs->list.count - 1];
			*job = (struct job){ job->ranks + 1, end - begin };
		}
		jobs->index[id] = jobs->list.count - 1;
	}
	if (jobs->list.count == 1)
		jobs->list.items->seconds = result->facts.wall_seconds;
}

double jobs_longest(const struct jobs *jobs, const struct tally *by_location)
{
	scoped(free_pointer) double *most = allocate(jobs->list.count, sizeof *most);
	double sum = 0;

	vector_each(entry, &by_location->entries)
		most[jobs->index[entry->key]] = MAX(most[jobs->index[entry->key]], entry->sum);
	for (size_t i = 0; i < jobs->list.count; i++)
		sum += most[i];
	return sum;
}

void jobs_release(struct jobs *jobs)
{
	vector_release(&jobs->list);
	free(take(&jobs->index));
}
