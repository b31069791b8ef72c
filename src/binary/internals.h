/* An open binary, for the files of this module that implement its public headers. */
#pragma once

#include "base/text_list.h"
#include "binary/analyzer.h"
#include "binary/cache.h"

struct binary {
	struct image image;
	struct analyzer analyzer;
	struct cache cache;
	bool incomplete; /* another thread's analyzer missed a file */

	struct map outline_of_fragment; /* by its start */
	struct piece latest_piece;
	const struct outline *latest;

	struct map name_by_content; /* hash of a node -> one of `names` */
	text_list names;

	VECTOR(struct scope) chain;
	text_list chain_names; /* those that are not among `names` */
};

/* The outline of the function around `address`, or NULL. It holds until the binary is closed. */
const struct outline *binary_outline_at(struct binary *binary, uint64_t address);
