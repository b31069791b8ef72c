#include "debug/examination.h"

#include <unistd.h>

enum {
	GAP_US = 500 * 1000,
	LONG_GAP_US = 4 * GAP_US
};

void examination_release(struct examination *examination)
{
	waits_release(&examination->waits);
	job_release(&examination->first);
	job_release(&examination->second);
	job_release(&examination->third);
}

static size_t count_stuck(const struct waits *waits)
{
	size_t count = 0;

	for (size_t i = 0; i < waits->job->threads.count; i++)
		count += waits->parties.items[i].is_stuck;
	return count;
}

/* A deadlock is told only once, so those who came late to it or had no core get more time. */
static void add_latecomers(struct examination *it, const struct subject *subject,
			   const char *request, const struct import_options *options)
{
	uint64_t gap_ns = LONG_GAP_US * UINT64_C(1000);
	scoped(waits_release) struct waits suspected = waits_find(&it->second, NULL, gap_ns);

	if (count_stuck(&suspected) <= count_stuck(&it->waits))
		return;
	usleep(LONG_GAP_US);
	struct error *err = subject_take(&it->third, subject, request, options);
	if (err) {
		error_free(err);
		return;
	}
	struct waits later = waits_find(&it->third, &it->second, gap_ns);
	bool has_more = count_stuck(&later) > count_stuck(&it->waits);
	waits_release(has_more ? &it->waits : &later);
	if (has_more)
		it->waits = later;
}

struct error *examine(struct examination *it, const struct subject *subject, const char *request,
		      const struct import_options *options)
{
	uint64_t gap_ns = GAP_US * UINT64_C(1000);

	TRY(subject_take(&it->first, subject, request, options));
	it->waits = waits_find(&it->first, NULL, gap_ns);
	if (!it->waits.has_deadlock)
		return NULL;
	waits_release(&it->waits);
	usleep(GAP_US);
	struct error *err = subject_take(&it->second, subject, request, options);
	/* If the job has ended meanwhile, nobody has stayed. */
	it->waits = err ? waits_find(&it->first, &(struct job){ 0 }, gap_ns)
			: waits_find(&it->second, &it->first, gap_ns);
	if (!err && it->waits.has_deadlock)
		add_latecomers(it, subject, request, options);
	error_free(err);
	return NULL;
}
