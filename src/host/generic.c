#include "host/generic.h"

#include <string.h>

#define HARDWARE(symbol) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##symbol, "PERF_COUNT_HW_" #symbol
#define SOFTWARE(symbol) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##symbol, "PERF_COUNT_SW_" #symbol
#define CACHE(name, cache, operation, result)                                                   \
	{                                                                                       \
		name, PERF_TYPE_HW_CACHE,                                                       \
			PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				PERF_COUNT_HW_CACHE_RESULT_##result << 16                       \
	}
#define CACHE_EVENTS(name, cache)                                                                 \
	CACHE(name "-loads", cache, READ, ACCESS), CACHE(name "-load-misses", cache, READ, MISS), \
		CACHE(name "-stores", cache, WRITE, ACCESS),                                      \
		CACHE(name "-store-misses", cache, WRITE, MISS),                                  \
		CACHE(name "-prefetches", cache, PREFETCH, ACCESS),                               \
		CACHE(name "-prefetch-misses", cache, PREFETCH, MISS)

static const struct generic_event {
	const char *name;
	uint32_t type;
	uint64_t config;
	const char *symbol, *alias;
} events[] = {
	{ "cycles", HARDWARE(CPU_CYCLES), "cpu-cycles" },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions" },
	{ "branch-misses", HARDWARE(BRANCH_MISSES) },
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "bus-cycles", HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), "idle-cycles-frontend" },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), "idle-cycles-backend" },
	CACHE_EVENTS("L1-dcache", L1D),
	CACHE_EVENTS("L1-icache", L1I),
	CACHE_EVENTS("LLC", LL),
	CACHE_EVENTS("dTLB", DTLB),
	CACHE_EVENTS("iTLB", ITLB),
	CACHE_EVENTS("branch", BPU),
	CACHE_EVENTS("node", NODE),
	{ "task-clock", SOFTWARE(TASK_CLOCK) },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK) },
	{ "page-faults", SOFTWARE(PAGE_FAULTS), "faults" },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES), "cs" },
	{ "cpu-migrations", SOFTWARE(CPU_MIGRATIONS), "migrations" },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS) },
};

static const struct {
	const char *preset, *generic;
	bool exact;
} presets[] = {
	{ "PAPI_TOT_CYC", "cycles", true },	    { "PAPI_TOT_INS", "instructions", true },
	{ "PAPI_REF_CYC", "ref-cycles", true },	    { "PAPI_BR_INS", "branches", true },
	{ "PAPI_BR_MSP", "branch-misses" },	    { "PAPI_L1_DCA", "L1-dcache-loads" },
	{ "PAPI_L1_DCM", "L1-dcache-load-misses" }, { "PAPI_L1_ICR", "L1-icache-loads" },
	{ "PAPI_L1_ICM", "L1-icache-load-misses" }, { "PAPI_L3_DCA", "LLC-loads" },
	{ "PAPI_L3_DCM", "LLC-load-misses" },	    { "PAPI_TLB_DM", "dTLB-load-misses" },
	{ "PAPI_TLB_IM", "iTLB-load-misses" },	    { "PAPI_RES_STL", "stalled-cycles-backend" },
};

static bool is_named(const char *name, const char *known)
{
	return known && strcasecmp(name, known) == 0;
}

static const struct generic_event *find(const char *name)
{
	if (strncasecmp(name, "perf::", strlen("perf::")) == 0)
		name += strlen("perf::");
	for (const struct generic_event *row = events; row < events + COUNT_OF(events); row++)
		if (is_named(name, row->name) || is_named(name, row->symbol) ||
		    is_named(name, row->alias))
			return row;
	return NULL;
}

bool generic_find(const char *name, struct perf_event_attr *attributes)
{
	const struct generic_event *row = find(name);

	if (row)
		*attributes = (struct perf_event_attr){ .type = row->type, .config = row->config };
	return row;
}

name_list generic_names(void)
{
	name_list names = { 0 };

	for (size_t i = 0; i < COUNT_OF(events); i++)
		vector_push(&names, events[i].name);
	return names;
}

const char *generic_for_preset(const char *preset, bool exact)
{
	for (size_t i = 0; i < COUNT_OF(presets); i++)
		if (is_named(preset, presets[i].preset) && (presets[i].exact || !exact))
			return presets[i].generic;
	return NULL;
}

size_t length_without_modifiers(const char *name)
{
	size_t length = strlen(name), start = length;

	while (start && strchr("ukpP", name[start - 1]))
		start--;
	if (start == length || !start)
		return length;
	if (name[start - 1] == '/')
		return start;
	if (name[start - 1] != ':')
		return length;

	/* hpcrun's users write EVENT:u:pp. */
	scoped(free_pointer) char *rest = text_format("%.*s", (int)start - 1, name);
	return length_without_modifiers(rest);
}

char *generic_usual_name(const char *name)
{
	scoped(free_pointer) char *base =
		text_format("%.*s", (int)length_without_modifiers(name), name);
	const char *generic = generic_for_preset(base, true);
	const struct generic_event *row = find(generic ? generic : base);

	return text_copy(row ? row->name : base);
}

bool generic_same_event(const char *one, const char *other)
{
	scoped(free_pointer) char *first = generic_usual_name(one),
				  *second = generic_usual_name(other);

	return is_named(first, second);
}
