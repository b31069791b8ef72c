#include "import/code_frames.h"

frame_id scope_frame(struct tree *tree, const char *module, const struct scope *scope)
{
	static const uint8_t frame_kinds[] = {
		[SCOPE_FUNCTION] = FRAME_FUNCTION,
		[SCOPE_INLINED] = FRAME_INLINED,
		[SCOPE_LOOP] = FRAME_LOOP,
		[SCOPE_LINE] = FRAME_LINE,
	};
	struct frame frame = { .line = scope->line,
			       .kind = frame_kinds[scope->kind],
			       .vector_bits = scope->vector_bits };

	frame.name = tree_string(tree, scope->name);
	frame.file = tree_string(tree, scope->file);
	frame.module = tree_string(tree, module);
	return tree_frame(tree, frame);
}
