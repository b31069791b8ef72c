/* Indexes the CFI that only an ELF file's section headers lead to. */
#include "unwind/bytes.h"
#include "unwind/cfi.h"
#include "unwind/elf_file.h"

/* The .eh_frame section, unless the linker has indexed it. */
static const ElfW(Shdr) * find_bare_eh_frame(const struct elf_file *file)
{
	const ElfW(Shdr) *header = ELF_SECTION(file, ".eh_frame_hdr");
	enum {
		HEADER_WITHOUT_TABLE = 12
	};

	return header && header->sh_size > HEADER_WITHOUT_TABLE ? NULL
								: ELF_SECTION(file, ".eh_frame");
}

static void sift_down(struct unwind_index_entry *heap, size_t at, size_t count)
{
	struct unwind_index_entry sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1].pc > heap[child].pc;
		if (heap[child].pc <= sinking.pc)
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

static void sort_entries(struct unwind_index_entry *entries, size_t count)
{
	for (size_t at = count / 2; at--;)
		sift_down(entries, at, count);
	while (count-- > 1) {
		struct unwind_index_entry largest = entries[0];
		entries[0] = entries[count];
		entries[count] = largest;
		sift_down(entries, 0, count);
	}
}

static void move_table(struct unwind_table *table, uintptr_t distance)
{
	table->pc_base += distance;
	table->absolute_bias += distance;
	table->relative_bias += distance;
}

/* Fills `table` and returns the number of its entries; with no `entries`, only counts them. */
static size_t index_section(const struct elf_file *file, const ElfW(Shdr) * section,
			    bool is_debug_frame, uintptr_t bias, struct unwind_table *table,
			    struct unwind_index_entry *entries)
{
	if (!section || section->sh_size > INT32_MAX)
		return 0;
	table->start = elf_section_bytes(file, section);
	table->end = table->start + section->sh_size;
	table->entries = entries;
	table->count = 0;
	table->fde_base = (uintptr_t)table->start;
	table->pc_base = table->absolute_bias = 0;
	table->relative_bias = section->sh_addr - table->fde_base;
	table->is_debug_frame = is_debug_frame;

	for (struct cursor rest = cursor_over(table->start, section->sh_size);
	     cursor_left(&rest);) {
		int32_t offset = (int32_t)(rest.at - table->start);
		struct fde fde;

		/* Linkers leave the entries of discarded functions at address 0. */
		if (!cfi_read_fde(table, &rest, &fde) || !fde.start)
			continue;
		if (!table->count && fde.start > INT32_MAX)
			table->pc_base = fde.start; /* linked at a high, fixed address */
		int64_t pc = fde.start - table->pc_base;
		if (pc != (int32_t)pc)
			continue;
		if (entries)
			entries[table->count] = (struct unwind_index_entry){ (int32_t)pc, offset };
		table->count++;
	}
	if (entries)
		sort_entries(entries, table->count);
	/* Only now, so that the bias cannot change which entries count. */
	move_table(table, bias);
	return table->count;
}

/* With no `index`, only returns the size that it needs. */
static size_t index_file(struct unwind_module *module, const struct elf_file *file,
			 const ElfW(Shdr) * eh_frame, struct unwind_index_entry *index)
{
	size_t count = index_section(file, ELF_SECTION(file, ".debug_frame"), true, module->bias,
				     &module->debug_frame, index);

	count += index_section(file, eh_frame, false, module->bias, &module->eh_frame,
			       index ? index + count : NULL);
	return count * sizeof *index;
}

static size_t index_size(const struct elf_file *file, const ElfW(Shdr) * eh_frame)
{
	struct unwind_module scratch;

	CLEAR(&scratch);
	return index_file(&scratch, file, eh_frame, NULL);
}

size_t unwind_file_index_size(const void *file, size_t file_size)
{
	struct elf_file elf = { file, file_size };

	return index_size(&elf, find_bare_eh_frame(&elf));
}

void unwind_module_index_file(struct unwind_module *module, const void *file, size_t file_size,
			      void *index)
{
	struct elf_file elf = { file, file_size };

	index_file(module, &elf, find_bare_eh_frame(&elf), index);
}

size_t unwind_remote_index_size(const void *file, size_t file_size)
{
	struct elf_file elf = { file, file_size };

	return index_size(&elf, ELF_SECTION(&elf, ".eh_frame"));
}

void unwind_module_describe_remote(struct unwind_module *module, const void *file, size_t file_size,
				   uintptr_t bias, void *index)
{
	struct elf_file elf = { file, file_size };
	const ElfW(Ehdr) *header = elf_header(&elf);

	CLEAR(module);
	module->bias = bias;
	module->entry = header && header->e_entry ? bias + header->e_entry : 0;
	index_file(module, &elf, ELF_SECTION(&elf, ".eh_frame"), index);
}

void unwind_module_move_remote(struct unwind_module *module, uintptr_t bias)
{
	uintptr_t distance = bias - module->bias;

	module->bias = bias;
	module->entry += module->entry ? distance : 0;
	move_table(&module->eh_frame, distance);
	move_table(&module->debug_frame, distance);
}
