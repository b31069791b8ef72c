#include "runtime/core/absent.h"

#include <sys/mman.h>
#include <unistd.h>

#include "runtime/core/image.h"
#include "runtime/core/scope.h"
#include "runtime/signal/paths.h"

/* Writes within one page of a module, whatever its protection. */
static void overwrite(const struct image *image, void *address, const void *bytes, size_t size)
{
	const Elf64_Phdr *segment = image_segment(image, PT_LOAD, address);
	const Elf64_Phdr *sealed = image_segment(image, PT_GNU_RELRO, address);
	uintptr_t page_size = getpagesize(), page = (uintptr_t)address & -page_size;

	if (!segment)
		return;
	int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
	bool is_sealed =
		sealed && page + page_size <= image->base + sealed->p_vaddr + sealed->p_memsz;
	if (segment->p_flags & PF_W && !is_sealed) {
		memcpy(address, bytes, size);
	} else if (!mprotect((void *)page, page_size, protection | PROT_WRITE)) {
		memcpy(address, bytes, size);
		mprotect((void *)page, page_size, protection);
	}
}

/* The name of the wrapper that a weak reference is bound to, or NULL. */
static const char *weakly_bound_wrapper(const struct image *image, const Elf64_Rela *relocation)
{
	const Elf64_Sym *symbol = &image->symbols[ELF64_R_SYM(relocation->r_info)];
	const char *name = image->names + symbol->st_name;

	if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF ||
	    !may_be_absent(name))
		return NULL;
	return is_own_code(image_target(image, relocation)) ? name : NULL;
}

struct search {
	size_t first, index;
	struct image image;
	bool is_program;
};

static int find_referring_module(struct dl_phdr_info *module, size_t size UNUSED, void *context)
{
	struct search *search = context;
	struct image *image = &search->image;

	if (search->index++ < search->first)
		return false;
	*image = image_of(module->dlpi_addr, module->dlpi_phdr, module->dlpi_phnum);
	search->is_program = !*module->dlpi_name;
	for (const Elf64_Rela *each = image->relocations; each < image->relocations_end; each++)
		if (weakly_bound_wrapper(image, each))
			return true;
	return false;
}

static void clear_references_in(const struct image *image, void *scope)
{
	for (const Elf64_Rela *each = image->relocations; each < image->relocations_end; each++) {
		const char *name = weakly_bound_wrapper(image, each);

		if (name && !scope_find(RTLD_NEXT, name) && !(scope && scope_find(scope, name)))
			overwrite(image, (void *)(image->base + each->r_offset), &(void *){ NULL },
				  sizeof(void *));
	}
}

/* The loader may not be called from inside its own iteration, so that starts anew each time. */
__attribute__((constructor)) void absent_clear_references(void)
{
	for (struct search search = { 0 }; dl_iterate_phdr(find_referring_module, &search);
	     search = (struct search){ search.index }) {
		void *scope = search.is_program ? NULL : scope_open_at(search.image.names);

		if (scope || search.is_program)
			clear_references_in(&search.image, scope);
		if (scope)
			scope_close(scope);
	}
}

/* The loader passes over a local symbol. */
static void withdraw(const struct image *image, Elf64_Sym *symbol)
{
	uint8_t local = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);

	overwrite(image, &symbol->st_info, &local, sizeof local);
}

/* A GNU hash table: four words of header, a Bloom filter, buckets, and chains of symbols. */
static uint32_t bucket_count(const struct image *image)
{
	return image->hash_table && image->symbols && image->names ? image->hash_table[0] : 0;
}

static const uint32_t *buckets(const struct image *image)
{
	return image->hash_table + 4 + 2 * (size_t)image->hash_table[2];
}

/* A chain ends in an odd word, and then the result is 0. */
static uint32_t next_in_bucket(const struct image *image, uint32_t symbol)
{
	const uint32_t *chains = buckets(image) + bucket_count(image);

	return chains[symbol - image->hash_table[1]] & 1 ? 0 : symbol + 1;
}

void absent_withdraw_exports(void *scope)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)__ehdr_start;
	struct image own = image_of(
		(uintptr_t)header, (const void *)(__ehdr_start + header->e_phoff), header->e_phnum);

	for (uint32_t i = 0; i < bucket_count(&own); i++)
		for (uint32_t at = buckets(&own)[i]; at; at = next_in_bucket(&own, at)) {
			const char *name = own.names + own.symbols[at].st_name;
			if (is_mpi_name(name) && !scope_find(scope, name))
				withdraw(&own, &own.symbols[at]);
		}
}

static int withdraw_if_libc(struct dl_phdr_info *module, size_t size UNUSED, void *name)
{
	if (!strstr(module->dlpi_name, "/libc.so."))
		return false;

	struct image libc = image_of(module->dlpi_addr, module->dlpi_phdr, module->dlpi_phnum);
	uint32_t hash = 5381;
	for (const uint8_t *letter = name; *letter; letter++)
		hash = hash * 33 + *letter;
	for (uint32_t at = bucket_count(&libc) ? buckets(&libc)[hash % bucket_count(&libc)] : 0; at;
	     at = next_in_bucket(&libc, at))
		if (strcmp(libc.names + libc.symbols[at].st_name, name) == 0)
			withdraw(&libc, &libc.symbols[at]);
	return true;
}

void absent_withdraw_from_libc(const char *name)
{
	dl_iterate_phdr(withdraw_if_libc, (void *)name);
}
