/* Any bytes as a line from gdb. Quoted, they must come back as they are. */
#include <string.h>

#include "debug/gdb/mi.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(vector_release) text_buffer line = { 0 }, quoted = { 0 };

	if (size)
		buffer_add(&line, (const char *)data, size);
	struct mi_record any = mi_parse(buffer_text(&line));
	mi_release(&any);
	buffer_add_text(&quoted, "^done,stack=[frame={},last=");
	mi_quote(&quoted, buffer_text(&line));

	scoped(mi_release) struct mi_record known = mi_parse(buffer_text(&quoted));
	if (strcmp(mi_text(mi_find(&known.value, "stack"), "last"), buffer_text(&line)) != 0)
		abort();
	return 0;
}
