#include "binary/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/experiment.h"

static const struct {
	const char *magic, *kind;
} other_kinds[] = {
	{ "#!", "a script" },
	{ "!<arch>", "a static library" },
	{ "\x1f\x8b", "compressed with gzip" },
	{ "\x28\xb5\x2f\xfd", "compressed with zstd" },
	{ "PK\3\4", "a zip or jar archive" },
	{ "MZ", "a Windows program" },
	{ "\xcf\xfa\xed\xfe", "a macOS program" },
	{ "\xca\xfe\xba\xbe", "a Java class or macOS program" },
	{ "BC\xc0\xde", "LLVM bitcode" },
	{ ELFMAG "\1", "a 32-bit ELF file" },
	{ ELFMAG "\2\2", "a big-endian ELF file" },
	{ ELFMAG, "a damaged ELF file" },
};

static const char *kind_of(int descriptor)
{
	char start[128];
	ssize_t size = pread(descriptor, start, sizeof start, 0);

	if (size <= 0)
		return "empty";
	for (size_t i = 0; i < COUNT_OF(other_kinds); i++) {
		size_t length = strlen(other_kinds[i].magic);
		if (length <= (size_t)size && memcmp(start, other_kinds[i].magic, length) == 0)
			return other_kinds[i].kind;
	}
	return memchr(start, 0, size) ? "data of an unknown kind" : "text";
}

static struct cursor part_of(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	struct cursor rest = file->bytes;

	cursor_bytes(&rest, offset);
	return cursor_over(rest.at, size <= cursor_left(&rest) ? size : 0);
}

static void read_sections(struct elf_file *file)
{
	size_t count, names;

	if (elf_getshdrnum(file->elf, &count) || elf_getshdrstrndx(file->elf, &names))
		return;
	for (size_t i = 0; i < count; i++) {
		GElf_Shdr header;
		if (!gelf_getshdr(elf_getscn(file->elf, i), &header))
			return;
		const char *name = elf_strptr(file->elf, names, header.sh_name);
		uint64_t size = header.sh_type == SHT_NOBITS ? 0 : header.sh_size;
		vector_push(&file->sections,
			    (struct section){ name ? name : "", header,
					      part_of(file, header.sh_offset, size) });
	}
}

static void read_headers(struct elf_file *file)
{
	size_t size = 0, count = 0;
	const char *bytes = elf_rawfile(file->elf, &size);
	GElf_Phdr segment;

	file->bytes = cursor_over(bytes, size);
	read_sections(file);
	elf_getphdrnum(file->elf, &count);
	for (size_t i = 0; i < count && gelf_getphdr(file->elf, i, &segment); i++)
		vector_push(&file->segments, segment);

	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (id_size > 0)
		file->build_id = (struct build_id){ id, id_size };
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct error *begin(struct elf_file *file)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct stat status;

	if (file->descriptor < 0 || fstat(file->descriptor, &status))
		return error_errno("cannot read %s", file->path);
	if (!S_ISREG(status.st_mode))
		return error_new("cannot read %s: it is %s", file->path,
				 S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
	file->mtime_ns = timespec_ns(status.st_mtim);
	pthread_once(&once, start_libelf);
	file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
	if (!gelf_getehdr(file->elf, &file->header) ||
	    file->header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    file->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return error_new("%s is %s, not a 64-bit little-endian ELF program or library",
				 file->path, kind_of(file->descriptor));
	return NULL;
}

struct error *elf_file_open(struct elf_file *file, const char *path)
{
	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	*file = (struct elf_file){ .path = text_copy(path) };
	file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	struct error *err = begin(file);
	if (err) {
		elf_file_release(file);
		return err;
	}
	read_headers(file);
	if (!elf_file_has_dwarf(file)) {
		elf_cntl(file->elf, ELF_C_FDDONE);
		close(file->descriptor);
		file->descriptor = -1;
	}
	return NULL;
}

void elf_file_release(struct elf_file *file)
{
	elf_end(file->elf);
	if (file->path && file->descriptor >= 0)
		close(file->descriptor);
	free(file->path);
	vector_release(&file->sections);
	vector_release(&file->segments);
	*file = (struct elf_file){ 0 };
}

const struct section *elf_file_section(const struct elf_file *file, const char *name)
{
	vector_each(section, &file->sections)
		if (cursor_left(&section->bytes) && strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

const struct section *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
	vector_each(section, &file->sections)
		if (section->header.sh_type == type && cursor_left(&section->bytes))
			return section;
	return NULL;
}

const struct section *elf_file_section_at(const struct elf_file *file, uint64_t address)
{
	vector_each(section, &file->sections)
		if (address - section->header.sh_addr < cursor_left(&section->bytes) &&
		    (section->header.sh_flags & SHF_ALLOC))
			return section;
	return NULL;
}

uint64_t elf_file_code_end(const struct elf_file *file)
{
	uint64_t end = 0;

	vector_each(section, &file->sections)
		if (section->header.sh_flags & SHF_EXECINSTR)
			end = MAX(end, section->header.sh_addr + section->header.sh_size);
	return end;
}

const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
	vector_each(segment, &file->segments)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

struct cursor elf_file_read(const struct elf_file *file, uint64_t address)
{
	vector_each(segment, &file->segments) {
		uint64_t into = address - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && into < segment->p_filesz)
			return part_of(file, segment->p_offset + into, segment->p_filesz - into);
	}
	return cursor_over(file->bytes.at, 0);
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

bool build_id_equal(struct build_id a, struct build_id b)
{
	return a.size == b.size && (!a.size || memcmp(a.bytes, b.bytes, a.size) == 0);
}

char *build_id_text(struct build_id id)
{
	return id.size ? experiment_binary_name(&(struct binary_identity){ id.bytes, id.size })
		       : text_copy("none");
}

const char *elf_file_symbol(const struct elf_file *file, const struct section *table, size_t index,
			    Elf64_Sym *symbol)
{
	if (index >= cursor_left(&table->bytes) / sizeof *symbol ||
	    table->header.sh_link >= file->sections.count)
		return NULL;
	memcpy(symbol, table->bytes.at + index * sizeof *symbol, sizeof *symbol);

	const struct cursor *names = &file->sections.items[table->header.sh_link].bytes;
	if (symbol->st_name >= cursor_left(names) || names->end[-1])
		return NULL;
	return (const char *)names->at + symbol->st_name;
}
