/* From what a binary says of an address to frames. */
#pragma once

#include "binary/binary.h"
#include "model/tree.h"

/* `module` is the binary's path, or NULL. */
frame_id scope_frame(struct tree *tree, const char *module, const struct scope *scope);
