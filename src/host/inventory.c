#include "host/inventory.h"

#include <string.h>

#include "base/plugin.h"
#include "host/event_names/event_names.h"
#include "host/generic.h"
#include "host/kernel_events.h"
#include "host/plan.h"
#include "host/probe.h"
#include "host/topology/topology.h"

enum {
	LINE_WIDTH = 80,
	PROBE_RATE_HZ = 250
};

static void print_failure(FILE *stream, struct error *err)
{
	if (err)
		fprintf(stream, "  %s\n", error_message(err));
	error_free(err);
}

void inventory_print_machine(FILE *stream)
{
	print_failure(stream, PLUGIN_CALL("topology", topology_print, stream));
	fputs("\nTLBs\n", stream);
	print_failure(stream, PLUGIN_CALL("event_names", event_names_print_tlbs, stream));
}

static void keep_working(named_events *events)
{
	size_t kept = 0;

	/* In batches, as a list of counters has a limit. */
	for (size_t first = 0; first < events->count; first += TERM_LIMIT) {
		scoped(counters_release) counter_list counters = { 0 };
		size_t end = MIN(first + TERM_LIMIT, events->count);

		for (size_t i = first; i < end; i++)
			error_free(counters_add(&counters, events->items[i].name, false));
		counters_resolve(&counters);
		for (size_t i = first; i < end; i++) {
			struct named_event event = events->items[i];
			struct counter *counter = counters_find(&counters, event.name);
			if (counter)
				counter_probe(counter, 0);
			if (counter && !counter->refusal) {
				events->items[kept++] = event;
			} else {
				free(event.name);
				free(event.meaning);
			}
		}
	}
	events->count = kept;
}

static void print_names(FILE *stream, const named_events *events)
{
	size_t column = 0;

	vector_each(event, events) {
		if (column && column + strlen(event->name) + 1 > LINE_WIDTH) {
			fputc('\n', stream);
			column = 0;
		}
		column += fprintf(stream, column ? " %s" : "    %s", event->name);
	}
	fputs(column ? "\n" : "", stream);
}

static struct error *list_kernel_events(named_events *events)
{
	scoped(vector_release) name_list generic = generic_names();
	scoped(text_list_release) text_list listed = kernel_event_names();

	vector_each(name, &generic)
		vector_push(events, (struct named_event){ text_copy(*name) });
	vector_each(name, &listed)
		vector_push(events, (struct named_event){ text_copy(*name) });
	return NULL;
}

static struct error *list_presets(named_events *events)
{
	return PLUGIN_CALL("event_names", event_names_presets, events);
}

static struct error *list_native(named_events *events)
{
	return PLUGIN_CALL("event_names", event_names_native, events);
}

static const struct {
	const char *title;
	struct error *(*list)(named_events *events);
	bool is_long;
} families[] = {
	{ "perf's names", list_kernel_events },
	{ "PAPI's presets", list_presets },
	{ "native names", list_native, true },
};

static void print_presets(FILE *stream)
{
	for (const struct preset *preset = counter_presets; preset->name; preset++) {
		scoped(counters_release) counter_list counters = { 0 };
		const struct error *cause = NULL;
		size_t working = 0;

		error_free(counters_add(&counters, preset->events, true));
		counters_resolve(&counters);
		vector_each(counter, &counters) {
			counter_probe(counter, 0);
			working += !counter->refusal;
			cause = cause ? cause : counter->refusal;
		}
		fprintf(stream, "  %-8s%zu of %zu events\n", preset->name, working, counters.count);
		if (cause && (preset == counter_presets || kernel_has_core_counters()))
			fprintf(stream, "          %s\n", error_message(cause));
	}
}

void inventory_print_events(FILE *stream, bool in_full)
{
	fputs("Events that work here\n", stream);
	for (size_t i = 0; i < COUNT_OF(families); i++) {
		scoped(named_events_release) named_events events = { 0 };

		print_failure(stream, families[i].list(&events));
		keep_working(&events);
		fprintf(stream, "  %s: %zu%s\n", families[i].title, events.count,
			families[i].is_long && events.count && !in_full ? " (see --events)" : "");
		if (!in_full && !families[i].is_long)
			print_names(stream, &events);
		for (size_t e = 0; in_full && e < events.count; e++) {
			const char *meaning = events.items[e].meaning;
			fprintf(stream, "    %s%s%s\n", events.items[e].name, meaning ? "  " : "",
				meaning ? meaning : "");
		}
	}
	fputs("\nPresets\n", stream);
	print_presets(stream);
}

static void print_term(FILE *stream, const struct counter_term *term)
{
	const struct perf_event_attr *event = &term->attributes;

	fprintf(stream, "  %+g x type=%u,config=%#llx", term->factor, event->type,
		(unsigned long long)event->config);
	if (event->config1 || event->config2)
		fprintf(stream, ",config1=%#llx,config2=%#llx", (unsigned long long)event->config1,
			(unsigned long long)event->config2);
	if (event->precise_ip)
		fprintf(stream, ", precision %d", (int)event->precise_ip);
	fputc('\n', stream);
}

bool inventory_explain_events(FILE *stream, char **words, size_t count)
{
	scoped(counters_release) counter_list counters = { 0 };
	bool all_work = true;

	for (size_t i = 0; i < count; i++) {
		struct error *err = counters_add(&counters, words[i], false);
		if (err)
			return error_report(err, false);
	}
	counters_resolve(&counters);
	vector_each(counter, &counters) {
		counter_probe(counter, PROBE_RATE_HZ);
		all_work &= !counter->refusal;
		if (counter->refusal)
			fprintf(stream, "%s\n", error_message(counter->refusal));
		else
			fprintf(stream, "%s works, and %s\n", counter->name,
				counter->terms.items->attributes.sample_period
					? "has samples of its own"
					: "is read at the samples of time");
		vector_each(term, &counter->terms)
			print_term(stream, term);
	}
	return all_work;
}

void inventory_encode(FILE *stream, char **names, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct error *err =
			PLUGIN_CALL("event_names", event_names_encode, names[i], stream);
		if (err)
			fprintf(stream, "%s\t!\t%s\n", names[i], error_message(err));
		error_free(err);
	}
}
