/* Call paths as frame names joined by ';', the way that every format for scripts has them. */
#pragma once

#include "base/printable.h"
#include "model/tree.h"

/* Set `tree` and zero the rest. Paths cost only what they do not share with the one before. */
struct path_text {
	const struct tree *tree;
	text_buffer text;
	VECTOR(struct path_step) steps; /* of the path in `text`, outermost first */
	VECTOR(node_id) missing;
	text_buffer names;
	VECTOR(struct name_span) spans; /* in `names`, by frame */
};

struct name_span {
	size_t start, size;
};

struct path_step {
	node_id node;
	size_t end; /* of its name in the text */
};

/* Printable text that holds until the next call. A ';' in a name becomes ':'. */
const char *path_text_of(struct path_text *path, node_id node);
void path_text_release(struct path_text *path);
