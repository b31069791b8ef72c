#include "binary/dwarf/dwarf_file.h"

#include <byteswap.h>

#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/parallel.h"

enum {
	WORTH_A_THREAD = 1 << 20,
	COMPRESSED_ZSTD = 2,   /* older C libraries lack ELFCOMPRESS_ZSTD */
	GREATEST_RATIO = 1032, /* that zlib can reach */
	NAME_SIZE = 20,
};

/* It serves as an ELF string table too. */
static const char names[DEBUG_SECTION_COUNT][NAME_SIZE] = {
	[DEBUG_INFO] = ".debug_info",	      [DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_ARANGES] = ".debug_aranges",   [DEBUG_LINE] = ".debug_line",
	[DEBUG_LINE_STR] = ".debug_line_str", [DEBUG_STR] = ".debug_str",
	[DEBUG_ADDR] = ".debug_addr",	      [DEBUG_RNGLISTS] = ".debug_rnglists",
	[DEBUG_RANGES] = ".debug_ranges",     [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_TYPES] = ".debug_types",
};

/* The start of the file that is made in memory. The sections' bytes follow. */
struct layout {
	Elf64_Ehdr header;
	Elf64_Shdr none, name_table, sections[DEBUG_SECTION_COUNT];
	char names[sizeof names];
};

struct packing {
	struct cursor bytes;
	uint64_t size;	   /* when inflated */
	uint32_t method;   /* 0: stored as it is */
	uint8_t *unpacked; /* where they go; NULL once that has failed */
};

static struct packing stored(struct cursor bytes)
{
	return (struct packing){ bytes, cursor_left(&bytes) };
}

static struct packing packing_of(const struct elf_file *file, const char *name)
{
	scoped(free_pointer) char *old_name = text_format(".z%s", name + 1);
	const struct section *section = elf_file_section(file, name);
	struct packing packing = { cursor_over("", 0) };

	if (section && !(section->header.sh_flags & SHF_COMPRESSED))
		return stored(section->bytes);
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
	if (!packing.method || packing.size / GREATEST_RATIO > cursor_left(&packing.bytes))
		return (struct packing){ cursor_over("", 0) };
	return packing;
}

static bool unpack(const struct packing *packing)
{
	const uint8_t *from = packing->bytes.at;
	uint8_t *to = packing->unpacked;
	size_t size = cursor_left(&packing->bytes);

	if (!packing->method)
		return memcpy(to, from, size);
	if (packing->method == COMPRESSED_ZSTD)
		return ZSTD_decompress(to, packing->size, from, size) == packing->size;

	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool done = inflater && packing->method == ELFCOMPRESS_ZLIB &&
		    !libdeflate_zlib_decompress(inflater, from, size, to, packing->size, NULL);
	libdeflate_free_decompressor(inflater);
	return done;
}

static void unpack_one(void *packings, size_t index, unsigned worker UNUSED)
{
	struct packing *packing = (struct packing *)packings + index;

	if (!packing->size || !unpack(packing))
		packing->unpacked = NULL;
}

static void write_headers(struct dwarf_file *file, const struct packing *packings)
{
	struct layout *layout = (struct layout *)file->assembled;
	size_t count = 0;

	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		if (!packings[i].unpacked)
			continue;
		file->sections[i] = cursor_over(packings[i].unpacked, packings[i].size);
		layout->sections[count++] =
			(Elf64_Shdr){ .sh_name = i * NAME_SIZE,
				      .sh_type = SHT_PROGBITS,
				      .sh_offset = packings[i].unpacked - file->assembled,
				      .sh_size = packings[i].size };
	}
	memcpy(layout->names, names, sizeof names);
	layout->name_table = (Elf64_Shdr){ .sh_name = NAME_SIZE - 1,
					   .sh_type = SHT_STRTAB,
					   .sh_offset = offsetof(struct layout, names),
					   .sh_size = sizeof names };
	layout->header = file->file->header;
	layout->header.e_phoff = layout->header.e_phnum = 0;
	layout->header.e_shoff = offsetof(struct layout, none);
	layout->header.e_shnum = count + 2;
	layout->header.e_shstrndx = 1;
}

/* libdw takes only whole files, and in newer versions none that libelf has put together. */
static void assemble(struct dwarf_file *file, struct packing *packings)
{
	size_t size = sizeof(struct layout);

	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		file->sections[i] = cursor_over("", 0);
		size += packings[i].size;
	}
	uint8_t *next =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (next == MAP_FAILED)
		return;
	madvise(next, size, MADV_HUGEPAGE);
	file->assembled = next;
	file->assembled_size = size;

	next += sizeof(struct layout);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; next += packings[i++].size)
		packings[i].unpacked = next;
	parallel_for(DEBUG_SECTION_COUNT, size > WORTH_A_THREAD ? MIN(parallel_jobs(0), 3) : 1,
		     unpack_one, packings);
	write_headers(file, packings);
}

void dwarf_file_prepare(struct dwarf_file *file)
{
	struct packing packings[DEBUG_SECTION_COUNT];
	bool compressed = false;

	if (file->prepared || !file->file)
		return;
	file->prepared = true;
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		packings[i] = packing_of(file->file, names[i]);
		file->sections[i] = packings[i].bytes;
		compressed |= packings[i].method != 0;
	}
	/* libdw needs a descriptor, which only files with units of their own keep. */
	if (compressed || !elf_file_has_dwarf(file->file))
		assemble(file, packings);
}

void dwarf_file_compose(struct dwarf_file *file, const struct cursor sections[DEBUG_SECTION_COUNT])
{
	struct packing packings[DEBUG_SECTION_COUNT];

	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		packings[i] = stored(sections[i]);
	file->prepared = true;
	assemble(file, packings);
}

void dwarf_file_release(struct dwarf_file *file)
{
	if (file->assembled)
		munmap(file->assembled, file->assembled_size);
	*file = (struct dwarf_file){ 0 };
}

struct dwarf_handle dwarf_file_begin(struct dwarf_file *file)
{
	struct dwarf_handle handle = { 0 };

	if (!file->file)
		return handle;
	dwarf_file_prepare(file);
	/* From a descriptor libdw learns the directory, where split DWARF may be. */
	handle.elf = file->assembled ? elf_memory((char *)file->assembled, file->assembled_size)
				     : elf_begin(file->file->descriptor, ELF_C_READ_MMAP, NULL);
	if (handle.elf)
		handle.dwarf = dwarf_begin_elf(handle.elf, DWARF_C_READ, NULL);
	return handle;
}

void dwarf_handle_release(struct dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	*handle = (struct dwarf_handle){ 0 };
}
