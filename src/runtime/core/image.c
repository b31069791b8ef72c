#include "runtime/core/image.h"

const Elf64_Phdr *image_segment(const struct image *image, uint32_t type, const void *inside)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		uintptr_t offset = (uintptr_t)inside - image->base - segment->p_vaddr;

		if (segment->p_type == type && (!inside || offset < segment->p_memsz))
			return segment;
	}
	return NULL;
}

struct image image_of(uintptr_t base, const Elf64_Phdr *segments, size_t segment_count)
{
	struct image image = { base, segments, segment_count };
	const Elf64_Phdr *dynamic = image_segment(&image, PT_DYNAMIC, NULL);
	size_t size = 0, relative_count = 0, calls_size = 0;

	for (const Elf64_Dyn *entry = dynamic ? (void *)(base + dynamic->p_vaddr) : NULL;
	     entry && entry->d_tag; entry++) {
		/* The loader has added the base, unless the section is read-only. */
		void *address = (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0));

		if (entry->d_tag == DT_SYMTAB)
			image.symbols = address;
		else if (entry->d_tag == DT_STRTAB)
			image.names = address;
		else if (entry->d_tag == DT_GNU_HASH)
			image.hash_table = address;
		else if (entry->d_tag == DT_RELA)
			image.relocations = address;
		else if (entry->d_tag == DT_RELASZ)
			size = entry->d_un.d_val;
		else if (entry->d_tag == DT_JMPREL)
			image.calls = address;
		else if (entry->d_tag == DT_PLTRELSZ)
			calls_size = entry->d_un.d_val;
		else if (entry->d_tag == DT_RELACOUNT)
			relative_count = entry->d_un.d_val;
	}
	if (image.relocations && image.symbols && image.names) {
		image.relocations_end = image.relocations + size / sizeof(Elf64_Rela);
		image.relocations += relative_count;
	} else {
		image.relocations = NULL;
	}
	if (image.calls)
		image.calls_end = image.calls + calls_size / sizeof(Elf64_Rela);
	return image;
}
