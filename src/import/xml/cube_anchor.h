/* anchor.xml: the three dimensions of a Cube profile, which its data files index. */
#pragma once

#include "model/result.h"

enum cube_number {
	CUBE_REAL,
	CUBE_SIGNED,
	CUBE_UNSIGNED,
};

/* How a value lies in a data file. The number that tarry takes may be one field of several. */
struct cube_type {
	const char *name;
	enum cube_number number;
	uint8_t size, offset, stride;
};

struct cube_metric {
	int64_t id; /* names its files */
	metric_id metric;
	const struct cube_type *type;
	double scale;
	bool inclusive; /* its values include callees */
};

#define NO_CNODE UINT32_MAX

/* Several may be one node: those that differ only in a parameter or in the line of the call. */
struct cnode {
	uint32_t parent, next_sibling, first_child;
	node_id node;
};

struct cube_anchor {
	VECTOR(struct cube_metric) metrics;
	VECTOR(struct cnode) cnodes; /* in preorder */
	VECTOR(location_id) columns; /* whose value stands at each place in a row */
};

/* Also gives `result` its metrics, tree, regions, locations and topologies. */
struct error *cube_anchor_read(struct cube_anchor *anchor, struct result *result, const void *xml,
			       size_t size);
void cube_anchor_release(struct cube_anchor *anchor);
