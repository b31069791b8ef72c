/* Any bytes as a line table. They stand for the string sections too. */
#include "binary/dwarf/line_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor bytes = cursor_over(data, size);
	scoped(line_table_release) struct line_table table;
	const struct line_row *found = NULL;

	line_table_open(&table, &(struct line_sections){ bytes, bytes, bytes }, 0);
	line_table_read_rows(&table, 1);
	vector_each(row, &table.rows) {
		found = line_table_find(&table, row->address, found);
		if (found && (found->address > row->address || found[1].address <= row->address))
			abort();
	}
	return 0;
}
