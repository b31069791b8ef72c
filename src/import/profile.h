/*
 * Building a result from another tool's profile, which has sums and no events. An importer adds
 * locations, then cells in any order. import_trace() then calls profile_finish().
 */
#pragma once

#include "model/result.h"

/* Sets `*id` to the metric of that name, which may be a built-in one, or else adds it. */
struct error *profile_metric(struct result *result, const char *name, enum metric_unit unit,
			     const char *meaning, metric_id *id);

/* Makes a built-in metric that is not yet in use go by the input's name for it. */
void profile_adopt_metric(struct result *result, enum builtin_metric metric, const char *name,
			  const char *meaning);

/*
 * Puts the locations in order, and raises thread numbers that repeat within a rank. Call it before
 * adding cells. Sets `*ids`, which the caller frees, to each location's id, in the order of adding.
 */
struct error *profile_order_locations(struct result *result, location_id **ids);

/* A function. Its paradigm is MPI if its name is that of an MPI call. */
struct frame profile_function(struct tree *tree, const char *name, size_t length);

/* A loop or a line, named as tarry names them. */
struct frame profile_place(struct tree *tree, enum frame_kind kind, const char *file,
			   uint32_t line);

/* As tree_child(), but what runs inside an MPI call is MPI's time. */
node_id profile_child(struct tree *tree, node_id parent, struct frame frame);

/* Seals the result and derives its facts from the cells. Fails if a value is no finite number. */
struct error *profile_finish(struct result *result);
