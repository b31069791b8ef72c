/* PAPI is asked only what its presets are made of. It counts nothing. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <papi.h>
#include <string.h>

#include "host/event_names/event_names.h"
#include "host/formula.h"
#include "host/generic.h"
#include "host/kernel_events.h"
#include "host/probe.h"

enum {
	STACK_LIMIT = 64,
	KIB = 1024
};

static struct error *start_papi(void)
{
	int version = PAPI_is_initialized() ? 0 : PAPI_library_init(PAPI_VER_CURRENT);

	return version < 0 ? error_new("PAPI does not start: %s", PAPI_strerror(version)) : NULL;
}

static void add_presets(named_events *events, bool undefined_too)
{
	int code = PAPI_PRESET_MASK;
	PAPI_event_info_t info;

	for (int more = PAPI_enum_event(&code, PAPI_ENUM_FIRST); more == PAPI_OK;
	     more = PAPI_enum_event(&code, PAPI_ENUM_EVENTS))
		if (PAPI_get_event_info(code, &info) == PAPI_OK &&
		    (info.count || undefined_too || generic_for_preset(info.symbol, true)))
			vector_push(events, (struct named_event){ text_copy(info.symbol),
								  text_copy(info.long_descr) });
}

struct error *event_names_presets(named_events *events)
{
	TRY(start_papi());
	add_presets(events, false);
	return NULL;
}

/* A formula like N0|N1|2|*|+|, for these values of the native events. */
static double evaluate_postfix(const PAPI_event_info_t *preset, const double *natives)
{
	scoped(free_pointer) char *copy = text_copy(preset->postfix);
	double stack[STACK_LIMIT] = { 0 };
	size_t depth = 0;

	for (char *rest = copy, *token; (token = strsep(&rest, "|")) && depth < STACK_LIMIT;) {
		unsigned long index = strtoul(token + (*token == 'N'), NULL, 10);
		if (*token == 'N' && index < preset->count) {
			stack[depth++] = natives[index];
		} else if (isdigit((unsigned char)*token)) {
			stack[depth++] = strtod(token, NULL);
		} else if (*token && depth >= 2 && strchr("+-*/", *token)) {
			depth--;
			stack[depth - 1] = formula_combine(*token, stack[depth - 1], stack[depth]);
		} else if (*token) {
			return NAN;
		}
	}
	return depth == 1 ? stack[0] : NAN;
}

static double evaluate(const PAPI_event_info_t *preset, const double *natives)
{
	bool subtracts = strcmp(preset->derived, "DERIVED_SUB") == 0;
	double sum = natives[0];

	if (*preset->postfix)
		return evaluate_postfix(preset, natives);
	if (strcmp(preset->derived, "NOT_DERIVED") == 0 ||
	    strcmp(preset->derived, "DERIVED_CMPD") == 0)
		return sum;
	for (unsigned i = 1; i < preset->count; i++)
		sum += subtracts ? -natives[i] : natives[i];
	return subtracts || strcmp(preset->derived, "DERIVED_ADD") == 0 ? sum : NAN;
}

/* Only a sum of multiples can be split over call paths. Returns false for any other formula. */
static bool find_factors(const PAPI_event_info_t *preset, double *factors)
{
	double natives[PAPI_MAX_INFO_TERMS] = { 0 }, expected = 0;

	for (unsigned i = 0; i < preset->count; i++) {
		natives[i] = 1;
		factors[i] = evaluate(preset, natives);
		natives[i] = 0;
	}
	for (unsigned i = 0; i < preset->count; i++)
		expected += factors[i] * (natives[i] = i + 2);
	return fabs(evaluate(preset, natives) - expected) < 1e-6;
}

static struct error *explain_absence(const char *name)
{
	const char *near = generic_for_preset(name, false);

	if (!kernel_has_core_counters()) {
		scoped(free_pointer) char *cause =
			probe_explain(&(struct perf_event_attr){ PERF_TYPE_HARDWARE }, ENOENT);
		return error_new("cannot count %s: %s", name, cause);
	}
	const PAPI_component_info_t *cores = PAPI_get_component_info(0);
	return error_new("cannot count %s: PAPI does not define it for this processor%s%s%s%s",
			 name, cores && cores->disabled ? ": " : "",
			 cores && cores->disabled ? cores->disabled_reason : "",
			 near ? "; perf's nearest event is " : "", near ? near : "");
}

static struct error *encode_preset(const char *name, text_buffer *lines, bool *is_known)
{
	scoped(free_pointer) char *symbol = text_copy(name);
	double factors[PAPI_MAX_INFO_TERMS];
	PAPI_event_info_t preset;
	int code;

	TRY(start_papi());
	for (char *letter = symbol; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	*is_known = PAPI_event_name_to_code(symbol, &code) == PAPI_OK &&
		    PAPI_get_event_info(code, &preset) == PAPI_OK;
	if (!*is_known || !preset.count || preset.count > PAPI_MAX_INFO_TERMS)
		return explain_absence(name);
	if (!find_factors(&preset, factors))
		return error_new("cannot count %s: it is no sum of events; --derive can compute it",
				 name);
	for (unsigned i = 0; i < preset.count; i++) {
		if (factors[i] == 0)
			continue;
		buffer_add_format(lines, "%s\t%.17g\t", name, factors[i]);
		TRY(native_encode(preset.name[i], lines, &(bool){ false }));
		buffer_add_text(lines, "\n");
	}
	return NULL;
}

static struct error *suggest(const char *name)
{
	scoped(vector_release) name_list names = generic_names();
	scoped(text_list_release) text_list listed = kernel_event_names();
	scoped(named_events_release) named_events others = { 0 };

	TRY(start_papi());
	add_presets(&others, true);
	TRY(event_names_native(&others));
	vector_each(other, &others)
		vector_push(&names, other->name);
	vector_each(other, &listed)
		vector_push(&names, *other);

	struct error *unknown = error_unknown("event", name, &names, false);
	struct error *err = error_new(
		"%s%s", error_message(unknown),
		strchr(name, ':') && !kernel_lists_tracepoints()
			? " (a tracepoint needs /sys/kernel/tracing to be mounted and readable)"
			: " ('tarry info --events' lists all)");
	error_free(unknown);
	return err;
}

struct error *event_names_encode(const char *name, FILE *stream)
{
	scoped(vector_release) text_buffer lines = { 0 };
	bool is_known = true, is_preset = strncasecmp(name, "PAPI_", strlen("PAPI_")) == 0;

	if (!is_preset)
		buffer_add_format(&lines, "%s\t1\t", name);
	struct error *err = is_preset ? encode_preset(name, &lines, &is_known)
				      : native_encode(name, &lines, &is_known);
	if (!err)
		fprintf(stream, "%s%s", buffer_text(&lines), is_preset ? "" : "\n");
	if (is_known)
		return err;
	error_free(err);
	return suggest(name);
}

struct error *event_names_print_tlbs(FILE *stream)
{
	TRY(start_papi());
	const PAPI_mh_info_t *memory = &PAPI_get_hardware_info()->mem_hierarchy;
	static const char *const kinds[] = { "", "i", "d", "" };
	bool any = false;

	for (int level = 0; level < MIN(memory->levels, PAPI_MH_MAX_LEVELS); level++)
		for (int i = 0; i < PAPI_MH_MAX_LEVELS; i++) {
			const PAPI_mh_tlb_info_t *tlb = &memory->level[level].tlb[i];
			if (!PAPI_MH_CACHE_TYPE(tlb->type) || tlb->num_entries <= 0)
				continue;
			fprintf(stream, "  L%d%-3s%6d entries", level + 1,
				kinds[PAPI_MH_CACHE_TYPE(tlb->type) % COUNT_OF(kinds)],
				tlb->num_entries);
			if (tlb->page_size > 0)
				fprintf(stream, " for pages of %d KiB", tlb->page_size / KIB);
			fputc('\n', stream);
			any = true;
		}
	return any ? NULL : error_new("PAPI does not know those of this processor");
}
