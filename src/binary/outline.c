#include "binary/outline.h"

#include <inttypes.h>
#include <string.h>

#include "binary/address_index.h"
#include "binary/names.h"

const struct outline_span *outline_find(const struct outline *outline, uint64_t address)
{
	size_t count =
		count_up_to(outline->spans, outline->span_count, sizeof *outline->spans, address);
	const struct outline_span *span = count ? &outline->spans[count - 1] : NULL;

	return span && address - span->address < span->size ? span : NULL;
}

struct scope outline_scope(const struct outline *outline, uint32_t number)
{
	const struct outline_node *node = &outline_nodes(outline)[number];

	return (struct scope){ .file = outline_text(outline, node->file),
			       .address = node->address,
			       .line = node->line,
			       .vector_bits = node->vector_bits,
			       .kind = node->kind };
}

char *place_name(const char *prefix, const char *file, uint32_t line, uint64_t address)
{
	return *file ? text_format("%s%s:%" PRIu32, prefix, basename(file), line)
		     : text_format("%s0x%" PRIx64, prefix, address);
}

char *outline_name(const struct outline *outline, uint32_t number, const char *binary_name)
{
	const struct outline_node *node = &outline_nodes(outline)[number];
	const char *name = outline_text(outline, node->name);

	if (node->kind == SCOPE_LOOP)
		return place_name("loop at ", outline_text(outline, node->file), node->line,
				  node->address);
	if (!*name && node->kind == SCOPE_INLINED)
		return text_copy("<inlined>");
	if (!*name)
		return text_format("<%s+0x%" PRIx64 ">", binary_name, node->address);
	if (node->naming == NAMED_AS_IS)
		return text_copy(name);

	scoped(free_pointer) char *shown = name_for_display(name);
	return node->naming == NAMED_AS_STUB ? text_format("%s@plt", shown) : take(&shown);
}
