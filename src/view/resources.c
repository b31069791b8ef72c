#include "view/resources.h"

#include <math.h>
#include <string.h>

#include "model/quantity.h"
#include "report/report.h"

static void pack_blames(struct pack *pack, const struct result *result, size_t index UNUSED)
{
	PACK_MEMBER(pack, "waitingNode", &result->blames, waiting_node);
	PACK_MEMBER(pack, "cause", &result->blames, cause);
	PACK_MEMBER(pack, "causeNode", &result->blames, cause_node);

	float *seconds = pack_floats(pack, "seconds", result->blames.count);
	vector_each(blame, &result->blames)
		*seconds++ = blame->seconds;
}

static void pack_traffic(struct pack *pack, const struct result *result, size_t index UNUSED)
{
	PACK_MEMBER(pack, "sender", &result->traffic, sender);
	PACK_MEMBER(pack, "receiver", &result->traffic, receiver);

	double *messages = pack_doubles(pack, "messages", result->traffic.count);
	vector_each(traffic, &result->traffic)
		*messages++ = traffic->messages;
	double *bytes = pack_doubles(pack, "bytes", result->traffic.count);
	vector_each(traffic, &result->traffic)
		*bytes++ = traffic->bytes;
}

static void pack_wait_links(struct pack *pack, const struct result *result, size_t index UNUSED)
{
	PACK_MEMBER(pack, "waiter", &result->wait_links, waiter);
	PACK_MEMBER(pack, "awaited", &result->wait_links, awaited);

	float *seconds = pack_floats(pack, "seconds", result->wait_links.count);
	vector_each(link, &result->wait_links)
		*seconds++ = link->seconds;
}

static void pack_topology(struct pack *pack, const struct result *result, size_t index UNUSED)
{
	json_t *points = json_array();

	vector_each(point, &result->grid_points) {
		json_t *extents = json_array(), *place = json_array();
		for (size_t i = 0; i < GRID_DIMENSION_LIMIT && point->extents[i]; i++) {
			json_array_append_new(extents, json_integer(point->extents[i]));
			json_array_append_new(place, json_integer(point->coordinates[i]));
		}
		json_array_append_new(points,
				      json_pack("{sIsIsoso}", "grid", (json_int_t)point->grid,
						"rank", (json_int_t)point->rank, "extents", extents,
						"place", place));
	}
	pack_value(pack, "points", points);
}

/* Times go as whole nanoseconds since the one before, which compress. */
void pack_spans(struct pack *pack, const struct span *spans, size_t count)
{
	const struct {
		const struct span *items;
		size_t count;
	} list = { spans, count };
	double *steps = pack_doubles(pack, "steps", 2 * count), previous_ns = 0;

	vector_each(span, &list) {
		double begin_ns = round(span->begin * NS_PER_SECOND);
		*steps++ = begin_ns - previous_ns;
		previous_ns = round(span->end * NS_PER_SECOND);
		*steps++ = previous_ns - begin_ns;
	}
	PACK_MEMBER(pack, "location", &list, location);
	PACK_MEMBER(pack, "node", &list, node);
	PACK_MEMBER(pack, "partner", &list, partner);
	PACK_MEMBER(pack, "metric", &list, metric);

	uint8_t *bytes = pack_bytes(pack, "share", count);
	vector_each(span, &list)
		*bytes++ = lroundf(UINT8_MAX * fminf(fmaxf(span->share, 0), 1));
	bytes = pack_bytes(pack, "layer", count);
	vector_each(span, &list)
		*bytes++ = span->layer;
	bytes = pack_bytes(pack, "merged", count);
	vector_each(span, &list)
		*bytes++ = span->merged != 0;
}

static void pack_overview(struct pack *pack, const struct result *result, size_t index UNUSED)
{
	pack_spans(pack, result->spans.items, result->spans.count);
}

bool quantity_is_shown(const struct result *result, size_t index)
{
	struct quantity quantity = quantity_at(result, index);

	if (!unit_adds_up(quantity.unit))
		return false;
	if (quantity.metric != METRIC_NONE)
		return result_cells(result, quantity.metric).count;
	return quantity_total(result, quantity, &(struct selection){ 0 }) != 0;
}

bool view_is_document(size_t index)
{
	static const char *const drawn[] = { "top-down", "bottom-up", "flat",	 "ranks", "matrix",
					     "topology", "source",    "metrics", "cells", "paths" };

	for (size_t i = 0; i < COUNT_OF(drawn); i++)
		if (strcmp(view_name(index), drawn[i]) == 0)
			return false;
	return true;
}

resource_list resources_of(const struct result *result, bool with_reports)
{
	resource_list list = { 0 };

#define ADD(...) vector_push(&list, (struct resource){ __VA_ARGS__ })
	ADD(text_copy("run"), pack_run, .opens_page = true);
	for (size_t i = 0; with_reports && view_name(i); i++)
		if (view_is_document(i))
			ADD(text_format("report/%s", view_name(i)), pack_document, i,
			    strcmp(view_name(i), "summary") == 0);
	ADD(text_copy("frames"), pack_frames);
	for (size_t i = 0; detail_name(i); i++)
		ADD(text_format("tree/%s", detail_name(i)), pack_tree, i);
	for (size_t i = 0; i < quantity_count(result); i++)
		if (quantity_is_shown(result, i))
			ADD(text_format("cells/%zu", i), pack_cells, i);
	ADD(text_copy("source"), pack_source);
	ADD(text_copy("blames"), pack_blames);
	ADD(text_copy("traffic"), pack_traffic);
	ADD(text_copy("links"), pack_wait_links);
	ADD(text_copy("topology"), pack_topology);
	ADD(text_copy("timeline"), pack_overview);
#undef ADD
	return list;
}

void resources_release(resource_list *resources)
{
	vector_each(resource, resources)
		free(resource->name);
	vector_release(resources);
}

text_buffer resource_bytes(const struct resource *resource, const struct result *result)
{
	scoped(pack_release) struct pack pack = { 0 };

	resource->fill(&pack, result, resource->index);
	return pack_finish(&pack);
}
