#include "debug/job/core.h"

#include <sys/auxv.h>

#include "base/text.h"
#include "import/search.h"
#include "launch/inspect/freeze.h"
#include "launch/inspect/portray.h"

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_PPC64
#endif

enum {
	NOTE_ALIGNMENT = 4,
	WORD = sizeof(uint64_t),
	ENVIRONMENT_LIMIT = 16 << 20
};

struct core {
	const struct mapped_file *file;
	const ElfW(Phdr) * segments;
	size_t segment_count;
	VECTOR(struct elf_prstatus) threads;
	struct elf_prpsinfo process;
	struct address_space space;
	uintptr_t vdso, strings_start, strings_end; /* the strings of arguments and environment */
};

static void core_release(struct core *core)
{
	vector_release(&core->threads);
	address_space_release(&core->space);
}

/* What the file has of a segment. */
static struct mapped_file contents_of(const struct core *core, const ElfW(Phdr) * segment)
{
	size_t offset = MIN(segment->p_offset, core->file->size);
	return (struct mapped_file){ core->file->bytes + offset,
				     MIN(segment->p_filesz, core->file->size - offset) };
}

/* The memory from `address` to the end of its segment, which is empty if it was not dumped. */
static struct mapped_file memory_at(const struct core *core, uintptr_t address)
{
	for (const ElfW(Phdr) *segment = core->segments;
	     segment < core->segments + core->segment_count; segment++) {
		struct mapped_file dumped = contents_of(core, segment);
		uintptr_t offset = address - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && offset < dumped.size)
			return (struct mapped_file){ dumped.bytes + offset, dumped.size - offset };
	}
	return (struct mapped_file){ 0 };
}

/* ELF structures can be read in place only if they are aligned, as in any real core. */
static struct mapped_file image_at(const struct core *core, uintptr_t address)
{
	struct mapped_file image = memory_at(core, address);
	return (uintptr_t)image.bytes % NOTE_ALIGNMENT ? (struct mapped_file){ 0 } : image;
}

static bool read_memory(void *context, uintptr_t address, void *out, size_t size)
{
	struct mapped_file memory = memory_at(context, address);

	if (!memory.bytes || size > memory.size)
		return false;
	memcpy(out, memory.bytes, size);
	return true;
}

static void read_mappings(struct core *core, struct cursor note)
{
	uint64_t count = cursor_unsigned(&note, WORD), page_size = cursor_unsigned(&note, WORD);
	size_t size = MIN(count, cursor_left(&note)) * 3 * WORD;
	const uint8_t *start = cursor_bytes(&note, size);

	for (struct cursor ranges = cursor_over(start ?: note.at, start ? size : 0);
	     cursor_left(&ranges);) {
		struct code_file file = { .start = cursor_unsigned(&ranges, WORD) };
		size_t length = strnlen((const char *)note.at, cursor_left(&note));

		file.end = cursor_unsigned(&ranges, WORD);
		file.offset = cursor_unsigned(&ranges, WORD) * page_size;
		const uint8_t *path = cursor_bytes(&note, length + 1);
		if (!path)
			return;
		if (*path != '/')
			continue;
		file.path = text_copy((const char *)path);
		family_strip_deleted(file.path);
		vector_push(&core->space.files, file);
	}
}

static void read_auxiliary_vector(struct core *core, struct cursor note)
{
	while (cursor_left(&note)) {
		uint64_t type = cursor_unsigned(&note, WORD), value = cursor_unsigned(&note, WORD);
		if (type == AT_SYSINFO_EHDR)
			core->vdso = value;
		else if (type == AT_RANDOM)
			core->strings_start = value;
		else if (type == AT_EXECFN)
			core->strings_end = value;
	}
}

static void read_note(struct core *core, uint64_t type, struct cursor note)
{
	if (type == NT_PRSTATUS && cursor_left(&note) >= sizeof *core->threads.items) {
		vector_extend(&core->threads, core->threads.count + 1);
		memcpy(&core->threads.items[core->threads.count - 1], note.at,
		       sizeof *core->threads.items);
	} else if (type == NT_PRPSINFO && cursor_left(&note) >= sizeof core->process) {
		memcpy(&core->process, note.at, sizeof core->process);
	} else if (type == NT_FILE) {
		read_mappings(core, note);
	} else if (type == NT_AUXV) {
		read_auxiliary_vector(core, note);
	}
}

static void read_notes(struct core *core, struct mapped_file segment)
{
	for (struct cursor notes = cursor_over(segment.bytes, segment.size); cursor_left(&notes);) {
		uint64_t name_size = cursor_unsigned(&notes, 4), size = cursor_unsigned(&notes, 4);
		uint64_t type = cursor_unsigned(&notes, 4);
		const uint8_t *name = cursor_bytes(&notes, roundup(name_size, NOTE_ALIGNMENT));
		const uint8_t *contents = cursor_bytes(&notes, size);

		if (name && contents && name_size == sizeof "CORE" &&
		    memcmp(name, "CORE", name_size) == 0)
			read_note(core, type, cursor_over(contents, size));
		cursor_bytes(&notes, -size % NOTE_ALIGNMENT);
	}
}

struct wanted_binary {
	const char *path;
	uint8_t build_id[BUILD_ID_LIMIT];
	size_t build_id_size; /* 0 if the core does not tell */
	char *found;
};

static bool try_file(void *context, const char *candidate)
{
	struct wanted_binary *wanted = context;
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	uint8_t build_id[BUILD_ID_LIMIT];

	error_free(mapped_file_open(&file, candidate));
	size_t size = elf_find_build_id(&file, build_id);
	if (wanted->build_id_size
		    ? size == wanted->build_id_size && memcmp(build_id, wanted->build_id, size) == 0
		    : core_is_binary(&file) &&
			      strcmp(basename(candidate), basename(wanted->path)) == 0)
		wanted->found = text_copy(candidate);
	return wanted->found;
}

/* Cores have the first page of each binary, and with it the build id. */
static char *find_binary(const struct core *core, const struct code_file *first,
			 const struct import_options *options, const char *const *programs)
{
	struct mapped_file image = image_at(core, first->start);
	struct wanted_binary wanted = { first->path };

	wanted.build_id_size = first->offset ? 0 : elf_find_build_id(&image, wanted.build_id);
	/* Opening a device may have effects. */
	if (starts_with(first->path, "/dev/"))
		return NULL;
	while (*programs && !try_file(&wanted, *programs))
		programs++;
	if (!wanted.found && !try_file(&wanted, first->path))
		search_for(first->path, options, try_file, &wanted);
	return wanted.found;
}

static void find_binaries(struct core *core, const struct import_options *options,
			  const char *const *programs)
{
	scoped(free_pointer) char *found = NULL;

	vector_each(file, &core->space.files) {
		if (file == core->space.files.items || strcmp(file->path, file[-1].path) != 0) {
			free(found);
			found = find_binary(core, file, options, programs);
		}
		file->was_read = !found;
		file->alias = found ? text_copy(found) : NULL;
	}

	struct mapped_file vdso = image_at(core, core->vdso);
	if (vdso.bytes && (uintptr_t)vdso.bytes % WORD == 0)
		vector_push(&core->space.files,
			    (struct code_file){ text_copy(VDSO), .start = core->vdso,
						.end = core->vdso + vdso.size, .contents = vdso });
}

static uint32_t find_rank(const struct core *core)
{
	struct mapped_file strings = memory_at(core, core->strings_start);
	size_t size =
		MIN(MIN(strings.size, core->strings_end - core->strings_start), ENVIRONMENT_LIMIT);
	scoped(vector_release) byte_vector environment = { 0 };

	vector_extend(&environment, size + 1);
	if (strings.bytes)
		memcpy(environment.items, strings.bytes, size);
	return family_rank(&environment, NULL);
}

/* The kernel puts the thread that dumped first. */
static void add_threads(struct portrait *portrait, struct core *core, bool wants_main)
{
	vector_each(status, &core->threads) {
		struct portrait_thread thread = { status->pr_pid };
		if ((status->pr_pid == core->process.pr_pid) != wants_main)
			continue;
		portray_stack(portrait, &thread, &core->space,
			      &(struct snapshot){ registers_from_kernel(status->pr_reg),
						  .read = read_memory, .context = core });
		vector_push(&portrait->threads, thread);
	}
}

static struct portrait portray(struct core *core)
{
	struct portrait portrait = { .facts = { core->process.pr_pid, find_rank(core) } };

	portrait.facts.program = string_pool_add_bytes(
		&portrait.strings, core->process.pr_fname,
		strnlen(core->process.pr_fname, sizeof core->process.pr_fname));
	portrait.facts.signal = (uint8_t)core->threads.items->pr_cursig;
	portrait.facts.signalled_tid = core->threads.items->pr_pid;
	portrait.facts.has_mpi = portray_has_mpi(&core->space);
	add_threads(&portrait, core, true);
	add_threads(&portrait, core, false);
	return portrait;
}

static const ElfW(Ehdr) * elf_header(const struct mapped_file *file)
{
	return file->size >= sizeof(ElfW(Ehdr)) && memcmp(file->bytes, ELFMAG, SELFMAG) == 0
		       ? (const void *)file->bytes
		       : NULL;
}

bool core_is_binary(const struct mapped_file *file)
{
	const ElfW(Ehdr) *header = elf_header(file);
	return header && (header->e_type == ET_EXEC || header->e_type == ET_DYN);
}

struct error *core_portray(struct job *job, const struct mapped_file *file, const char *name,
			   const struct import_options *options, const char *const *programs)
{
	const ElfW(Ehdr) *header = elf_header(file);
	scoped(core_release) struct core core = { file };
	bool is_cut = false;

	if (!header || header->e_type != ET_CORE)
		return error_new("%s is not a core file (a compressed one must be unpacked first)",
				 name);
	if (header->e_machine != OWN_MACHINE || header->e_ident[EI_CLASS] != ELFCLASS64)
		return error_new(
			"%s is the core of another kind of processor: read it on such a one", name);
	core.segment_count = elf_read_headers(file, &core.segments);
	for (size_t i = 0; i < core.segment_count; i++) {
		struct mapped_file contents = contents_of(&core, &core.segments[i]);
		is_cut |= contents.size < core.segments[i].p_filesz;
		if (core.segments[i].p_type == PT_NOTE)
			read_notes(&core, contents);
	}
	if (!core.threads.count)
		return error_new("%s is damaged or cut short: it has the registers of no thread",
				 name);
	if (is_cut)
		job_warn(job,
			 "%s is cut short, as by 'ulimit -c' or a full disk, so stacks may be too.",
			 name);
	find_binaries(&core, options, programs);
	vector_push(&job->portraits, portray(&core));
	return NULL;
}
