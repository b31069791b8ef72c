/* PerfSuite's ps_hwpc calls: one list of events for the process, and a set for each thread. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "api/counters/library.h"
#include "base/clock.h"

#include "host/perfsuite_writer.h"

enum {
	NAME_ATTEMPTS = 100000
};

struct times {
	double wall, user, system;
};

struct counting_thread {
	struct tarry_counters *set;
	uint32_t number;
	bool is_running;
	struct times sum; /* while it runs, less the times at its start */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_key;
static bool has_key, is_ready;
static struct counter_plan plan;
static VECTOR(char *) event_names;
static uint32_t thread_count;

/* Old programs seldom print the cause, and would just have no results. */
static int outcome(struct error *err)
{
	if (!library_outcome(err))
		return PS_SUCCESS;
	say("%s", tarry_counters_error());
	return PS_FAILURE;
}

static void thread_free(void *state)
{
	struct counting_thread *thread = state;

	if (thread)
		tarry_counters_close(thread->set);
	free(thread);
}

static void forget_thread(void)
{
	thread_free(pthread_getspecific(thread_key));
	pthread_setspecific(thread_key, NULL);
}

/* The set that a child inherits counts its parent. */
static void start_anew_in_child(void)
{
	pthread_mutex_init(&lock, NULL);
	thread_count = 0;
	forget_thread();
}

static struct error *make_plan(void)
{
	const char *list = getenv("PS_HWPC_CONFIG"), *domain = getenv("PS_HWPC_DOMAIN");
	scoped(free_pointer) char *left_out = NULL;

	TRY(list && *list ? plan_add_file(&plan, list) : plan_add_preset(&plan, DEFAULT_PRESET));
	if (domain && strcmp(domain, "user") != 0 && strcmp(domain, "kernel") != 0 &&
	    strcmp(domain, "all") != 0)
		return error_new("PS_HWPC_DOMAIN is user, kernel or all, not '%s'", domain);
	for (size_t i = 0; domain && i < plan.counters.count; i++) {
		plan.counters.items[i].in_user = *domain != 'k';
		plan.counters.items[i].in_kernel = *domain != 'u';
	}
	TRY(plan_complete(&plan, 0, &left_out));
	if (!plan.counters.count)
		return error_new("%s names only timers, which 'tarry run' samples on", list);
	vector_each(counter, &plan.counters)
		vector_push(&event_names, counter->name);
	vector_push(&event_names, NULL);
	return NULL;
}

int ps_hwpc_init(void)
{
	pthread_mutex_lock(&lock);
	has_key = has_key || (pthread_key_create(&thread_key, thread_free) == 0 &&
			      pthread_atfork(NULL, NULL, start_anew_in_child) == 0);
	struct error *err = is_ready  ? NULL
			    : has_key ? make_plan()
				      : error_new("no thread key is left");
	is_ready = !err;
	if (err)
		plan_release(&plan);
	pthread_mutex_unlock(&lock);
	return outcome(err);
}

int ps_hwpc_shutdown(void)
{
	pthread_mutex_lock(&lock);
	if (has_key)
		forget_thread();
	plan_release(&plan);
	vector_release(&event_names);
	is_ready = false;
	pthread_mutex_unlock(&lock);
	return PS_SUCCESS;
}

static struct error *require_init(void)
{
	return is_ready ? NULL : error_new("ps_hwpc_init has not succeeded");
}

static struct error *find_thread(struct counting_thread **out)
{
	TRY(require_init());
	*out = pthread_getspecific(thread_key);
	if (*out)
		return NULL;

	struct counting_thread *thread = allocate(1, sizeof *thread);
	pthread_mutex_lock(&lock);
	struct error *err = counter_set_open(&thread->set, &plan.counters);
	thread->number = syscall(SYS_gettid) == getpid() ? 0 : ++thread_count;
	pthread_mutex_unlock(&lock);
	if (err)
		free(take(&thread));
	pthread_setspecific(thread_key, *out = thread);
	return err;
}

static void add_times(struct times *sum, double sign)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	sum->wall += sign * (double)clock_ns(CLOCK_MONOTONIC) / NS_PER_SECOND;
	sum->user += sign * ((double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / 1e6);
	sum->system +=
		sign * ((double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec / 1e6);
}

static struct error *failure_if(int status)
{
	return status ? error_new("%s", tarry_counters_error()) : NULL;
}

static struct error *set_running(bool runs)
{
	struct counting_thread *thread;

	TRY(find_thread(&thread));
	if (thread->is_running == runs)
		return NULL;
	thread->is_running = runs;
	if (!runs)
		TRY(failure_if(tarry_counters_stop(thread->set)));
	add_times(&thread->sum, runs ? -1 : 1);
	return runs ? failure_if(tarry_counters_start(thread->set)) : NULL;
}

int ps_hwpc_start(void)
{
	return outcome(set_running(true));
}

int ps_hwpc_suspend(void)
{
	return outcome(set_running(false));
}

int ps_hwpc_reset(void)
{
	struct counting_thread *thread;
	struct error *err = find_thread(&thread);

	if (err)
		return outcome(err);
	thread->sum = (struct times){ 0 };
	if (thread->is_running)
		add_times(&thread->sum, -1);
	return outcome(failure_if(tarry_counters_reset(thread->set)));
}

int ps_hwpc_read(long long *values)
{
	struct counting_thread *thread;
	struct error *err = find_thread(&thread);

	return outcome(err ? err : failure_if(tarry_counters_read(thread->set, values)));
}

int ps_hwpc_numevents(int *count)
{
	*count = (int)plan.counters.count;
	return outcome(require_init());
}

int ps_hwpc_eventnames(char ***names)
{
	*names = event_names.items;
	return outcome(require_init());
}

/* A name that is taken gets a number, so that nothing is overwritten. */
static struct error *create_report(const char *prefix, const char *suffix, uint32_t thread,
				   FILE **stream)
{
	scoped(free_pointer) char *stem = thread ? text_format("%s.%d.%u", prefix, getpid(), thread)
						 : text_format("%s.%d", prefix, getpid());

	for (int attempt = 1;; attempt++) {
		scoped(free_pointer) char *path =
			attempt == 1 ? text_format("%s.%s", stem, suffix)
				     : text_format("%s-%d.%s", stem, attempt, suffix);
		if ((*stream = fopen(path, "wxe")))
			return NULL;
		if (errno != EEXIST || attempt == NAME_ATTEMPTS)
			return error_errno("cannot create %s", path);
	}
}

static void write_text(FILE *stream, const struct perfsuite_count *counts, size_t count,
		       double seconds)
{
	fprintf(stream, "Wall clock time (seconds): %.6f\n\n%-6s%-44s%20s\n", seconds, "Index",
		"Event", "Counter Value");
	for (size_t i = 0; i < count; i++)
		if (counts[i].coverage > 0)
			fprintf(stream, "%5zu %-44s%20.0f\n", i + 1, counts[i].name,
				counts[i].count);
		else
			fprintf(stream, "%5zu %-44s%20s\n", i + 1, counts[i].name, "not counted");
}

static void write_xml(FILE *stream, const struct perfsuite_count *counts, size_t count,
		      struct times times, uint32_t thread)
{
	struct utsname system = { 0 };
	struct perfsuite_execution execution = { system.nodename,
						 program_invocation_short_name,
						 getenv("PS_HWPC_ANNOTATION"),
						 clock_ns(CLOCK_REALTIME),
						 getpid(),
						 thread,
						 times.wall,
						 times.user,
						 times.system };

	uname(&system);
	ps_cpuspeed(&execution.clock_mhz);
	fputs(PERFSUITE_PROLOG, stream);
	perfsuite_write_counts(stream, &execution, counts, count);
}

static struct error *write_report(const char *prefix)
{
	const char *format = getenv("PS_HWPC_FORMAT"), *chosen = getenv("PS_HWPC_FILE");
	bool as_text = format && strcmp(format, "text") == 0;
	struct counting_thread *thread;
	FILE *stream;

	TRY(find_thread(&thread));
	size_t count = tarry_counters_size(thread->set);
	scoped(free_pointer) long long *values = allocate(count, sizeof *values);
	TRY(failure_if(tarry_counters_read(thread->set, values)));

	scoped(free_pointer) struct perfsuite_count *counts = allocate(count, sizeof *counts);
	struct times times = thread->sum;
	if (thread->is_running)
		add_times(&times, 1);
	for (int i = 0; i < (int)count; i++)
		counts[i] = (struct perfsuite_count){ tarry_counters_name(thread->set, i),
						      (double)values[i],
						      tarry_counters_coverage(thread->set, i) };
	prefix = chosen && *chosen   ? chosen
		 : prefix && *prefix ? prefix
				     : program_invocation_short_name;
	TRY(create_report(prefix, as_text ? "txt" : "xml", thread->number, &stream));
	if (as_text)
		write_text(stream, counts, count, times.wall);
	else
		write_xml(stream, counts, count, times, thread->number);
	return ferror(stream) | fclose(stream) ? error_errno("cannot write the report %s", prefix)
					       : NULL;
}

int ps_hwpc_xml_write(const char *prefix)
{
	return outcome(write_report(prefix));
}

int ps_hwpc_stop(const char *prefix)
{
	return ps_hwpc_suspend() ?: ps_hwpc_xml_write(prefix) ?: ps_hwpc_reset();
}
