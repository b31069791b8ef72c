/* The anchor.xml of an export, and the numbering that its data files share with it. */
#pragma once

#include "export/writer.h"

struct cube_layout {
	uint32_t *cnode_of; /* by node: its position in preorder */
	bool *is_whole;	    /* by metric: it is stored as integers */
	uint32_t *id_of;    /* by metric that has values */
};

void cube_layout_release(struct cube_layout *layout);

/* Fills `layout`, and writes the XML. */
void cube_write_anchor(FILE *stream, const struct result *result, struct cube_layout *layout);
