/* Finds a loaded module's code and CFI through its program headers. */
#include "unwind/bytes.h"
#include "unwind/cfi.h"

struct image {
	const ElfW(Phdr) * headers;
	size_t count;
	uintptr_t bias;
};

/* The readable segment around `address`, or a failed cursor. */
static struct cursor segment_around(const struct image *image, uintptr_t address)
{
	for (size_t i = 0; i < image->count; i++) {
		const ElfW(Phdr) *header = &image->headers[i];
		uintptr_t start = image->bias + header->p_vaddr;

		if (header->p_type == PT_LOAD && (header->p_flags & PF_R) &&
		    address - start < header->p_filesz)
			return cursor_over((const void *)start, header->p_filesz);
	}
	return (struct cursor){ .failed = true };
}

static void read_eh_frame_header(const struct image *image, uintptr_t address,
				 struct unwind_table *table)
{
	struct cursor header = segment_around(image, address);

	if (header.failed)
		return;
	header.at = (const uint8_t *)address;
	uint8_t version = cursor_u8(&header);
	uint8_t section_encoding = cursor_u8(&header);
	uint8_t count_encoding = cursor_u8(&header);
	uint8_t entry_encoding = cursor_u8(&header);
	uintptr_t section = cfi_read_address(&header, section_encoding, table);
	uint64_t count = cursor_encoded(&header, count_encoding);
	struct cursor segment = segment_around(image, section);

	if (header.failed || segment.failed || version != 1 ||
	    entry_encoding != (ENCODING_FROM_HEADER | ENCODING_S32) ||
	    count > cursor_left(&header) / sizeof *table->entries ||
	    (uintptr_t)header.at % _Alignof(struct unwind_index_entry))
		return;
	table->entries = (const void *)header.at;
	table->count = count;
	table->pc_base = table->fde_base = address;
	table->start = segment.at;
	table->end = segment.end;
}

static uintptr_t entry_point(const struct image *image, const ElfW(Phdr) * first)
{
	const ElfW(Ehdr) *elf = (const void *)(image->bias + first->p_vaddr);

	if (first->p_filesz < sizeof *elf || (uintptr_t)elf % WORD ||
	    !bytes_equal(elf->e_ident, ELFMAG, SELFMAG) || !elf->e_entry)
		return 0;
	return image->bias + elf->e_entry;
}

bool unwind_module_describe(struct unwind_module *module, const ElfW(Phdr) * headers, size_t count,
			    uintptr_t bias)
{
	struct image image = { headers, count, bias };
	size_t code_count = 0;

	CLEAR(module);
	module->bias = bias;
	for (const ElfW(Phdr) *header = headers; header < headers + count; header++) {
		uintptr_t start = bias + header->p_vaddr;

		if (header->p_type == PT_GNU_EH_FRAME)
			read_eh_frame_header(&image, start, &module->eh_frame);
		if (header->p_type != PT_LOAD || !(header->p_flags & PF_R))
			continue;
		if (header->p_offset == 0)
			module->entry = entry_point(&image, header);
		if ((header->p_flags & PF_X) && code_count < COUNT_OF(module->code))
			module->code[code_count++] =
				(struct unwind_range){ start, start + header->p_filesz };
	}
	return code_count > 0;
}
