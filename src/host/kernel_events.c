#include "host/kernel_events.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <unistd.h>

#include "base/system_file.h"
#include "base/text.h"
#include "host/generic.h"

/* No real PMU: its terms are the fields of perf_event_attr. */
#define PLAIN_PMU "perf"

enum {
	CONFIG_TYPE_SHIFT = 32
};

static const char *const tracing_roots[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

static PRINTF_LIKE(1, 2) glob_t find_files(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	scoped(free_pointer) char *pattern = text_vformat(format, arguments);
	va_end(arguments);

	glob_t found = { 0 };
	glob(pattern, 0, NULL, &found);
	return found;
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && !*end && !errno;
}

static char *pmu_file(const char *pmu, const char *folder, const char *name)
{
	scoped(free_pointer) char *path = text_format(PMU_DIRECTORY "/%s/%s%s", pmu, folder, name);
	return system_file_line(path);
}

/* A processor with several types of core has a PMU for each, which lists its cores. */
static void add_on_all_cores(struct counter *counter, struct counter_term term)
{
	bool is_hardware = term.attributes.type == PERF_TYPE_HARDWARE ||
			   term.attributes.type == PERF_TYPE_HW_CACHE;
	scoped(globfree) glob_t pmus =
		is_hardware ? find_files(PMU_DIRECTORY "/*/cpus") : (glob_t){ 0 };

	if (pmus.gl_pathc < 2) {
		vector_push(&counter->terms, term);
		return;
	}
	for (size_t i = 0; i < pmus.gl_pathc; i++) {
		struct counter_term part = term;
		memcpy(strrchr(pmus.gl_pathv[i], '/'), "/type", sizeof "/type");
		scoped(free_pointer) char *type = system_file_line(pmus.gl_pathv[i]);
		part.attributes.config |= strtoull(type, NULL, 10) << CONFIG_TYPE_SHIFT;
		part.joins = i;
		vector_push(&counter->terms, part);
	}
}

static __u64 *config_field(struct perf_event_attr *attributes, const char *name)
{
	return strcmp(name, "config") == 0    ? &attributes->config
	       : strcmp(name, "config1") == 0 ? &attributes->config1
	       : strcmp(name, "config2") == 0 ? &attributes->config2
					      : NULL;
}

/* `format` is like "config:0-7,32-35". Returns false if the value does not fit. */
static bool deposit(struct perf_event_attr *attributes, char *format, uint64_t value)
{
	__u64 *field = config_field(attributes, strsep(&format, ":"));

	for (char *range; field && (range = strsep(&format, ","));) {
		unsigned long first = strtoul(range, &range, 10);
		unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;
		for (unsigned long bit = first; bit <= MIN(last, 63); bit++, value >>= 1)
			*field = (*field & ~(1ull << bit)) | (value & 1) << bit;
	}
	return field && !value;
}

struct pmu_event {
	const char *pmu;
	struct counter *counter;
	struct perf_event_attr attributes;
	double factor;
	bool inside_alias;
};

static struct error *apply_terms(struct pmu_event *event, char *terms);

static struct error *apply_alias(struct pmu_event *event, const char *name)
{
	scoped(free_pointer) char *terms = pmu_file(event->pmu, "events/", name);

	if (!*terms || event->inside_alias)
		return error_new("the PMU %s has no event or field '%s'", event->pmu, name);
	/* Such as the slots of Intel's top-down events, which are counted in cycles. */
	scoped(free_pointer) char *scale_name = text_format("%s.scale", name);
	scoped(free_pointer) char *scale = pmu_file(event->pmu, "events/", scale_name);
	event->factor *= *scale ? strtod(scale, NULL) : 1;
	event->inside_alias = true;
	TRY(apply_terms(event, terms));
	event->inside_alias = false;
	return NULL;
}

static struct error *apply_term(struct pmu_event *event, const char *name, const char *text)
{
	scoped(free_pointer) char *format = pmu_file(event->pmu, "format/", name);
	__u64 *field = config_field(&event->attributes, name);
	uint64_t value = 1;

	if (text && strcmp(name, "name") == 0) {
		free(event->counter->name);
		event->counter->name = text_copy(text);
	} else if (text && !parse_number(text, 0, &value)) {
		return error_new("'%s' is no number", text);
	} else if (field) {
		*field = value;
	} else if (strcmp(name, "type") == 0 && strcmp(event->pmu, PLAIN_PMU) == 0) {
		event->attributes.type = value;
	} else if (strcmp(name, "period") == 0) {
		event->counter->period = value;
	} else if (strcmp(name, "freq") == 0) {
		event->counter->frequency_hz = value;
	} else if (!*format) {
		return apply_alias(event, name);
	} else if (!deposit(&event->attributes, format, value)) {
		return error_new("%s does not fit in the field %s", text ? text : "1", name);
	}
	return NULL;
}

static struct error *apply_terms(struct pmu_event *event, char *terms)
{
	for (char *value; (value = strsep(&terms, ","));) {
		const char *name = strsep(&value, "=");
		if (*name)
			TRY(apply_term(event, name, value));
	}
	return NULL;
}

static bool counts_whole_socket(const char *pmu)
{
	scoped(free_pointer) char *readers = pmu_file(pmu, "", "cpumask");

	return *readers;
}

static struct error *add_pmu_event(struct counter *counter, const char *pmu, char *terms,
				   double factor)
{
	scoped(free_pointer) char *type = pmu_file(pmu, "", "type");

	struct pmu_event event = { pmu, counter, { .type = strtoul(type, NULL, 10) }, factor };

	if (!*type && strcmp(pmu, PLAIN_PMU) != 0)
		return error_new("this machine has no PMU named %s (see " PMU_DIRECTORY ")", pmu);
	if (counts_whole_socket(pmu))
		return error_new("the PMU %s counts for a whole socket, not for one program", pmu);
	TRY(apply_terms(&event, terms));
	vector_push(&counter->terms, (struct counter_term){ event.attributes, event.factor });
	return NULL;
}

/* ADDRESS[/LENGTH][:ACCESS] */
static struct error *add_breakpoint(struct counter *counter, char *access, double factor)
{
	char *length = strsep(&access, ":");
	const char *address = strsep(&length, "/");
	bool executes = access && strcmp(access, "x") == 0;
	uint64_t at, bytes = executes ? sizeof(long) : HW_BREAKPOINT_LEN_4;

	if (!parse_number(address, 0, &at) || (length && !parse_number(length, 0, &bytes)) ||
	    (access && !executes && (!*access || access[strspn(access, "rw")])))
		return error_new("a breakpoint is mem:ADDRESS[/LENGTH][:r|w|rw|x]");

	struct perf_event_attr attributes = { PERF_TYPE_BREAKPOINT, .bp_addr = at,
					      .bp_len = bytes };
	attributes.bp_type = executes  ? HW_BREAKPOINT_X
			     : !access ? HW_BREAKPOINT_RW
				       : (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
						 (strchr(access, 'w') ? HW_BREAKPOINT_W : 0);
	vector_push(&counter->terms, (struct counter_term){ attributes, factor });
	return NULL;
}

static bool find_tracepoint(char *name, struct perf_event_attr *attributes)
{
	const char *system = strsep(&name, ":");

	for (size_t i = 0; name && i < COUNT_OF(tracing_roots); i++) {
		scoped(vector_release) byte_vector id =
			system_file_read("%s/events/%s/%s/id", tracing_roots[i], system, name);
		*attributes = (struct perf_event_attr){ PERF_TYPE_TRACEPOINT,
							.config = strtoull(id.items, NULL, 10) };
		if (id.count)
			return true;
	}
	return false;
}

/* perf takes an event that a PMU lists without that PMU's name too. */
static struct error *add_listed_event(struct counter *counter, char *name, double factor)
{
	if (strpbrk(name, "*?[\\"))
		return NULL;

	scoped(globfree) glob_t files = find_files(PMU_DIRECTORY "/*/events/%s", name);
	size_t before = counter->terms.count;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *rest = files.gl_pathv[i] + sizeof PMU_DIRECTORY;
		const char *pmu = strsep(&rest, "/");
		bool joins = counter->terms.count > before;
		/* Arm's cores share names with the units that lie between them. */
		if (counts_whole_socket(pmu) && (joins || i + 1 < files.gl_pathc))
			continue;
		TRY(add_pmu_event(counter, pmu, name, factor));
		counter->terms.items[counter->terms.count - 1].joins = joins;
	}
	return NULL;
}

struct error *kernel_event_resolve(struct counter *counter, const char *name, double factor)
{
	scoped(free_pointer) char *copy = text_copy(name);
	struct counter_term term = { .factor = factor };
	char *slash = strchr(copy, '/'), *last = strchr(copy, '\0') - 1;
	uint64_t raw;

	if (generic_find(name, &term.attributes)) {
		add_on_all_cores(counter, term);
	} else if (starts_with(name, "mem:")) {
		return add_breakpoint(counter, copy + strlen("mem:"), factor);
	} else if (slash) {
		if (slash == last || *last != '/')
			return error_new("a PMU's event is PMU/EVENT/ or PMU/FIELD=VALUE,.../");
		*slash = *last = '\0';
		return add_pmu_event(counter, copy, slash + 1, factor);
	} else if (*name == 'r' && parse_number(name + 1, 16, &raw)) {
		term.attributes = (struct perf_event_attr){ PERF_TYPE_RAW, .config = raw };
		vector_push(&counter->terms, term);
	} else if (!strchr(name, ':')) {
		return add_listed_event(counter, copy, factor);
	} else if (find_tracepoint(copy, &term.attributes)) {
		vector_push(&counter->terms, term);
	}
	return NULL;
}

text_list kernel_event_names(void)
{
	scoped(globfree) glob_t files = find_files(PMU_DIRECTORY "/*/events/*");
	text_list names = { 0 };

	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *pmu = files.gl_pathv[i] + sizeof PMU_DIRECTORY, *event = basename(pmu);
		if (!strchr(event, '.')) /* EVENT.unit and the like */
			vector_push(&names,
				    text_format("%.*s/%s/", (int)strcspn(pmu, "/"), pmu, event));
	}
	return names;
}

bool kernel_has_core_counters(void)
{
	scoped(globfree) glob_t pmus = find_files(PMU_DIRECTORY "/*/cpus");

	return pmus.gl_pathc || access(PMU_DIRECTORY "/cpu", F_OK) == 0;
}

bool kernel_lists_tracepoints(void)
{
	for (size_t i = 0; i < COUNT_OF(tracing_roots); i++) {
		scoped(free_pointer) char *events = text_format("%s/events", tracing_roots[i]);
		if (access(events, X_OK) == 0)
			return true;
	}
	return false;
}
