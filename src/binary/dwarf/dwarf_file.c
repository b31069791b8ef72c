#include "binary/dwarf/dwarf_file.h"

#include <byteswap.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/parallel.h"

enum {
	WORTH_A_THREAD = 1 << 20,
	COMPRESSED_ZSTD = 2,  /* older C libraries lack ELFCOMPRESS_ZSTD */
	GREATEST_RATIO = 1032 /* that zlib can reach */
};

static const char *const wanted[] = {
	".debug_info",	   ".debug_abbrev",	 ".debug_aranges", ".debug_line",
	".debug_line_str", ".debug_str",	 ".debug_addr",	   ".debug_rnglists",
	".debug_ranges",   ".debug_str_offsets", ".debug_types",
};

/* The start of the file that is made in memory. The sections' bytes follow. */
struct layout {
	Elf64_Ehdr header;
	Elf64_Shdr none, name_table, sections[COUNT_OF(wanted)];
	char names[256];
};

struct packing {
	struct cursor bytes;
	uint64_t size;	   /* when inflated */
	uint32_t method;   /* 0: stored as it is */
	uint8_t *unpacked; /* where they go; NULL once that has failed */
};

static struct packing packing_of(const struct elf_file *file, const char *name)
{
	scoped(free_pointer) char *old_name = text_format(".z%s", name + 1);
	const struct section *section = elf_file_section(file, name);
	struct packing packing = { cursor_over("", 0) };

	if (section && !(section->header.sh_flags & SHF_COMPRESSED))
		return (struct packing){ section->bytes, cursor_left(&section->bytes) };
	if (section) {
		packing.bytes = section->bytes;
		packing.method = cursor_unsigned(&packing.bytes, 8);
		packing.size = cursor_unsigned(&packing.bytes, 8);
		cursor_bytes(&packing.bytes, 8); /* the alignment */
	} else if ((section = elf_file_section(file, old_name))) {
		packing = (struct packing){ section->bytes, .method = ELFCOMPRESS_ZLIB };
		cursor_bytes(&packing.bytes, strlen("ZLIB"));
		packing.size = bswap_64(cursor_unsigned(&packing.bytes, 8));
	}
	if (section && packing.size / GREATEST_RATIO > cursor_left(&packing.bytes))
		packing.size = 0;
	return packing;
}

static bool unpack(const struct packing *packing)
{
	uint8_t *to = packing->unpacked;
	size_t size = cursor_left(&packing->bytes);

	if (packing->method == COMPRESSED_ZSTD)
		return ZSTD_decompress(to, packing->size, packing->bytes.at, size) == packing->size;
	if (packing->method == ELFCOMPRESS_ZLIB) {
		struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
		bool done = inflater && !libdeflate_zlib_decompress(inflater, packing->bytes.at,
								    size, to, packing->size, NULL);
		libdeflate_free_decompressor(inflater);
		return done;
	}
	return !packing->method && size == packing->size && memcpy(to, packing->bytes.at, size);
}

static void unpack_one(void *packings, size_t index, unsigned worker __attribute__((unused)))
{
	struct packing *packing = (struct packing *)packings + index;

	if (!packing->size || !unpack(packing))
		packing->unpacked = NULL;
}

static void fill(struct dwarf_file *file, struct packing *packings)
{
	struct layout *layout = (struct layout *)file->inflated;
	uint8_t *next = (uint8_t *)(layout + 1);
	char *name = layout->names + 1;
	size_t count = 0;

	for (size_t i = 0; i < COUNT_OF(wanted); next += packings[i++].size)
		packings[i].unpacked = next;
	parallel_for(COUNT_OF(wanted),
		     file->inflated_size > WORTH_A_THREAD ? MIN(parallel_jobs(0), 3) : 1,
		     unpack_one, packings);
	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		if (!packings[i].unpacked)
			continue;
		layout->sections[count++] =
			(Elf64_Shdr){ .sh_name = name - layout->names,
				      .sh_type = SHT_PROGBITS,
				      .sh_offset = packings[i].unpacked - file->inflated,
				      .sh_size = packings[i].size };
		name = stpcpy(name, wanted[i]) + 1;
	}
	layout->name_table = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					   .sh_offset = offsetof(struct layout, names),
					   .sh_size = sizeof layout->names };
	layout->header = file->file->header;
	layout->header.e_phoff = layout->header.e_phnum = 0;
	layout->header.e_shoff = offsetof(struct layout, none);
	layout->header.e_shnum = count + 2;
	layout->header.e_shstrndx = 1;
}

void dwarf_file_prepare(struct dwarf_file *file)
{
	struct packing packings[COUNT_OF(wanted)];
	size_t size = sizeof(struct layout);
	bool compressed = false;

	if (file->prepared || !file->file || !file->file->elf)
		return;
	file->prepared = true;
	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		packings[i] = packing_of(file->file, wanted[i]);
		compressed |= packings[i].method != 0;
		size += packings[i].size;
	}
	/* libdw needs a descriptor, which only files with units of their own keep. */
	if (!compressed && elf_file_has_dwarf(file->file))
		return;

	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return;
	madvise(memory, size, MADV_HUGEPAGE);
	file->inflated = memory;
	file->inflated_size = size;
	fill(file, packings);
}

void dwarf_file_release(struct dwarf_file *file)
{
	if (file->inflated)
		munmap(file->inflated, file->inflated_size);
	*file = (struct dwarf_file){ 0 };
}

static struct cursor section_bytes(const struct dwarf_file *file, const char *name)
{
	const struct layout *layout = (const struct layout *)file->inflated;

	if (!layout)
		return packing_of(file->file, name).bytes;
	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (strcmp(layout->names + layout->sections[i].sh_name, name) == 0)
			return cursor_over(file->inflated + layout->sections[i].sh_offset,
					   layout->sections[i].sh_size);
	return cursor_over("", 0);
}

struct dwarf_handle dwarf_file_begin(struct dwarf_file *file)
{
	struct dwarf_handle handle = { 0 };

	if (!file->file || !file->file->elf)
		return handle;
	dwarf_file_prepare(file);
	/* From a descriptor libdw learns the directory, where split DWARF may be. */
	handle.elf = file->inflated ? elf_memory((char *)file->inflated, file->inflated_size)
				    : elf_begin(file->file->descriptor, ELF_C_READ_MMAP, NULL);
	if (handle.elf)
		handle.dwarf = dwarf_begin_elf(handle.elf, DWARF_C_READ, NULL);
	handle.line_sections = (struct line_sections){ section_bytes(file, ".debug_line"),
						       section_bytes(file, ".debug_line_str"),
						       section_bytes(file, ".debug_str") };
	return handle;
}

void dwarf_handle_release(struct dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	*handle = (struct dwarf_handle){ 0 };
}
