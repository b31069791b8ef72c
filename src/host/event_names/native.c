/* libpfm4. Its header has a copy of the kernel's, so this file includes none of ours with that. */
#include <inttypes.h>
#include <perfmon/pfmlib_perf_event.h>

#include "host/event_names/event_names.h"

struct error *native_encode(const char *name, text_buffer *encoding, bool *is_known)
{
	struct perf_event_attr attributes = { 0 };
	pfm_perf_encode_arg_t request = { .attr = &attributes, .size = sizeof request };

	pfm_initialize();
	int outcome = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT,
						&request);
	*is_known = outcome != PFM_ERR_NOTFOUND && outcome != PFM_ERR_ATTR;
	if (outcome != PFM_SUCCESS)
		return error_new("cannot count %s: libpfm4 says: %s", name, pfm_strerror(outcome));

	buffer_add_format(encoding, "perf/type=%u,config=%#" PRIx64, attributes.type,
			  attributes.config);
	if (attributes.config1)
		buffer_add_format(encoding, ",config1=%#" PRIx64, attributes.config1);
	if (attributes.config2)
		buffer_add_format(encoding, ",config2=%#" PRIx64, attributes.config2);
	if (attributes.sample_period)
		buffer_add_format(encoding, ",%s=%" PRIu64, attributes.freq ? "freq" : "period",
				  attributes.sample_period);
	buffer_add_format(encoding, "/%s%s%.*s", attributes.exclude_kernel ? "u" : "",
			  attributes.exclude_user ? "k" : "", (int)attributes.precise_ip, "ppp");
	return NULL;
}

static void add_event(named_events *events, int index)
{
	pfm_event_info_t event = { .size = sizeof event };
	size_t before = events->count;

	if (pfm_get_event_info(index, PFM_OS_PERF_EVENT_EXT, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof mask };
		if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT_EXT, &mask) ==
			    PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			vector_push(events, (struct named_event){
						    text_format("%s:%s", event.name, mask.name),
						    text_copy(mask.desc) });
	}
	if (events->count == before)
		vector_push(events,
			    (struct named_event){ text_copy(event.name), text_copy(event.desc) });
}

struct error *event_names_native(named_events *events)
{
	pfm_initialize();
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t unit = { .size = sizeof unit };
		if (pfm_get_pmu_info(pmu, &unit) != PFM_SUCCESS || !unit.is_present ||
		    unit.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = unit.first_event; index != -1; index = pfm_get_event_next(index))
			add_event(events, index);
	}
	return NULL;
}
