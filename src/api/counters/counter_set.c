/* A thread's counters. If they fit the processor they are one group, which one call reads. */
#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "api/counters/library.h"
#include "format/perf_clock.h"
#include "host/probe.h"

struct member {
	char *name;
	size_t first_term, term_count;
	double coverage;
};

struct source {
	int event;
	const volatile struct perf_event_mmap_page *page; /* if the processor can be asked itself */
	struct counter_reading zero;
};

struct tarry_counters {
	VECTOR(struct member) members;
	VECTOR(struct counter_term) terms;
	VECTOR(struct source) sources;	  /* by term */
	struct counter_reading *readings; /* likewise */
	uint64_t *group_reading;	  /* NULL unless they are a group */
	bool is_mapped;
	pthread_t owner;
	unsigned forks; /* that the process had been through when it was opened */
};

/* What a group's reading starts with. Its counts follow. */
enum {
	GROUP_ENABLED = 1,
	GROUP_RUNNING,
	GROUP_HEAD
};

/* The pages are not mapped in a forked child. */
static unsigned forks;

static void count_fork(void)
{
	forks++;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, count_fork);
}

void tarry_counters_close(struct tarry_counters *counters)
{
	if (!counters)
		return;
	vector_each(source, &counters->sources) {
		if (source->page && counters->forks == forks)
			munmap((void *)source->page, getpagesize());
		close(source->event);
	}
	vector_each(member, &counters->members)
		free(member->name);
	vector_release(&counters->members);
	vector_release(&counters->terms);
	vector_release(&counters->sources);
	free(counters->readings);
	free(counters->group_reading);
	free(counters);
}

static struct error *open_term(struct tarry_counters *set, const char *name,
			       struct counter_term term)
{
	bool follows = set->group_reading && set->sources.count;

	term.attributes.disabled = !follows;
	term.attributes.read_format |= set->group_reading ? PERF_FORMAT_GROUP : 0;
	struct source source = { perf_open_in_group(&term.attributes, 0,
						    follows ? set->sources.items->event : -1) };
	if (source.event < 0) {
		scoped(free_pointer) char *cause = probe_explain(&term.attributes, errno);
		return error_new("cannot count %s: %s", name, cause);
	}
	void *page = set->is_mapped
			     ? mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, source.event, 0)
			     : MAP_FAILED;
	source.page = page == MAP_FAILED ? NULL : page;
	set->is_mapped = source.page && source.page->cap_user_rdpmc;
	vector_push(&set->sources, source);
	vector_push(&set->terms, term);
	return NULL;
}

struct error *counter_set_open(struct tarry_counters **out, const counter_list *counters)
{
	struct tarry_counters *set = allocate(1, sizeof *set);
	size_t count = counters_term_count(counters);
	bool is_group = probe_group_size(counters, 0, false) == counters->count, is_hardware = true;
	struct error *err = NULL;

	vector_each(counter, counters)
		vector_each(term, &counter->terms) {
			is_group &= !term->joins;
			is_hardware &= term_is_hardware(&term->attributes);
		}
	*set = (struct tarry_counters){
		.readings = allocate(count, sizeof *set->readings),
		.group_reading = is_group ? allocate(GROUP_HEAD + count, sizeof(uint64_t)) : NULL,
		.is_mapped = is_group && is_hardware,
		.owner = pthread_self(),
		.forks = forks
	};
	vector_each(counter, counters) {
		vector_push(&set->members,
			    (struct member){ text_copy(counter->name), set->terms.count,
					     counter->terms.count, 1 });
		vector_each(term, &counter->terms)
			err = err ? err : open_term(set, counter->name, *term);
	}
	if (err)
		tarry_counters_close(take(&set));
	*out = set;
	return err;
}

int tarry_counters_size(const struct tarry_counters *counters)
{
	return (int)counters->members.count;
}

const char *tarry_counters_name(const struct tarry_counters *counters, int index)
{
	return (size_t)index < counters->members.count ? counters->members.items[index].name : NULL;
}

double tarry_counters_coverage(const struct tarry_counters *counters, int index)
{
	return (size_t)index < counters->members.count ? counters->members.items[index].coverage
						       : 0;
}

static int control(const struct tarry_counters *counters, unsigned long request)
{
	size_t count = counters->group_reading ? 1 : counters->sources.count;

	for (size_t i = 0; i < count; i++)
		if (ioctl(counters->sources.items[i].event, request, 0))
			return library_outcome(error_errno("cannot start or stop the counters"));
	return 0;
}

int tarry_counters_start(struct tarry_counters *counters)
{
	return control(counters, PERF_EVENT_IOC_ENABLE);
}

int tarry_counters_stop(struct tarry_counters *counters)
{
	return control(counters, PERF_EVENT_IOC_DISABLE);
}

/* Returns false unless the event is on the processor now, and always has been while enabled. */
static bool ask_processor(const struct source *source UNUSED,
			  struct counter_reading *reading UNUSED)
{
#ifdef __x86_64__
	const volatile struct perf_event_mmap_page *page = source->page;
	uint32_t version;

	do {
		version = page->lock;
		uint32_t index = page->index, unused_bits = 64 - page->pmc_width;
		*reading = (struct counter_reading){ page->offset, page->time_enabled,
						     page->time_running };
		if (!index || !page->cap_user_rdpmc || reading->running_ns != reading->enabled_ns)
			return false;
		reading->count += (int64_t)(__builtin_ia32_rdpmc((int)index - 1) << unused_bits) >>
				  unused_bits;
	} while (page->lock != version);
	return true;
#else
	return false;
#endif
}

static bool read_without_kernel(struct tarry_counters *set)
{
	if (!set->is_mapped || set->forks != forks || !pthread_equal(set->owner, pthread_self()))
		return false;
	for (size_t i = 0; i < set->sources.count; i++)
		if (!ask_processor(&set->sources.items[i], &set->readings[i]))
			return false;
	return true;
}

static ALWAYS_INLINE bool read_terms(struct tarry_counters *set)
{
	uint64_t *group = set->group_reading;
	size_t count = set->sources.count;

	if (read_without_kernel(set))
		return true;
	if (group &&
	    read(set->sources.items->event, group, (GROUP_HEAD + count) * sizeof *group) <= 0)
		return false;
	for (size_t i = 0; i < count; i++)
		if (group)
			set->readings[i] = (struct counter_reading){ group[GROUP_HEAD + i],
								     group[GROUP_ENABLED],
								     group[GROUP_RUNNING] };
		else if (read(set->sources.items[i].event, &set->readings[i],
			      sizeof *set->readings) <= 0)
			return false;
	return true;
}

int tarry_counters_reset(struct tarry_counters *counters)
{
	if (!read_terms(counters))
		return library_outcome(error_errno("cannot read the counters"));
	for (size_t i = 0; i < counters->sources.count; i++)
		counters->sources.items[i].zero = counters->readings[i];
	return 0;
}

int tarry_counters_read(struct tarry_counters *counters, long long *counts)
{
	if (!read_terms(counters))
		return library_outcome(error_errno("cannot read the counters"));
	for (size_t i = 0; i < counters->sources.count; i++)
		counters->readings[i] =
			reading_since(counters->readings[i], counters->sources.items[i].zero);
	vector_each(member, &counters->members) {
		const struct counter_term *terms = counters->terms.items + member->first_term;
		const struct counter_reading *readings = counters->readings + member->first_term;

		member->coverage = 1;
		if (member->term_count == 1 && terms->factor == 1 &&
		    readings->running_ns >= readings->enabled_ns) {
			*counts++ = (long long)readings->count;
			continue;
		}
		struct counter_value value = counter_evaluate(terms, readings, member->term_count);
		member->coverage = value.coverage;
		*counts++ = value.coverage > 0 ? (long long)value.count : TARRY_NOT_COUNTED;
	}
	return 0;
}
