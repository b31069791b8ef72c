#include "launch/mapped_elf.h"

#include <limits.h>

#include "base/memory.h"
#include "format/build_id.h"
#include "unwind/elf_file.h"

size_t elf_read_headers(const struct mapped_file *contents, const ElfW(Phdr) * *headers)
{
	return elf_segments(&(struct elf_file){ contents->bytes, contents->size }, headers);
}

size_t elf_find_build_id(const struct mapped_file *contents, uint8_t *out)
{
	const ElfW(Phdr) *headers = NULL;
	size_t count = elf_read_headers(contents, &headers), size = 0;

	for (size_t i = 0; i < count && !size; i++)
		if (headers[i].p_type == PT_NOTE && headers[i].p_offset < contents->size)
			size = build_id_in_notes(
				cursor_over(contents->bytes + headers[i].p_offset,
					    MIN(headers[i].p_filesz,
						contents->size - headers[i].p_offset)),
				headers[i].p_align == 8 ? 8 : 4, out, BUILD_ID_LIMIT);
	return size;
}

char *elf_find_debug_link(const struct mapped_file *contents)
{
	struct elf_file file = { contents->bytes, contents->size };
	const ElfW(Shdr) *link = ELF_SECTION(&file, ".gnu_debuglink");

	return link ? text_format("%.*s", (int)MIN(link->sh_size, NAME_MAX),
				  (const char *)elf_section_bytes(&file, link))
		    : NULL;
}

/* Compilers list the names of split DWARF in the binary, and a linker may make an index of them. */
bool elf_may_have_split_dwarf(const struct mapped_file *contents)
{
	struct elf_file file = { contents->bytes, contents->size };

	return ELF_HAS_SECTION(&file, ".debug_addr") &&
	       (ELF_HAS_SECTION(&file, ".debug_gnu_pubnames") ||
		ELF_HAS_SECTION(&file, ".gdb_index"));
}
