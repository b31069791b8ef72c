#include "launch/outside/address_space.h"

#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/system_file.h"
#include "format/build_id.h"
#include "format/experiment.h"
#include "launch/collector/binaries.h"

#define MAPS_GOOD_FOR_NS (NS_PER_SECOND / 50)

enum {
	FIRST_MODULE_ID = 1 << 20 /* far above the runtime's */
};

static bool is_vdso(const struct code_file *file)
{
	return strcmp(file->path, VDSO) == 0;
}

static void code_file_release(struct code_file *file)
{
	if (!is_vdso(file) && !file->is_borrowed)
		mapped_file_release(&file->contents);
	free(file->path);
	free(file->alias);
	free(file->index);
}

void address_space_release(struct address_space *space)
{
	vector_each(file, &space->files)
		code_file_release(file);
	vector_release(&space->files);
	free(space->cache);
}

/* Takes a line of the maps if it is code in a file. */
static bool parse_mapping(char *line, struct code_file *file)
{
	char rights[5];
	int path = 0;

	*file = (struct code_file){ 0 };
	if (sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %4s %" SCNxPTR " %*s %" SCNu64 " %n",
		   &file->start, &file->end, rights, &file->offset, &file->inode, &path) != 5 ||
	    rights[2] != 'x')
		return false;
	file->path = line + path;
	return *file->path == '/' || is_vdso(file);
}

/* Returns false if it is known. A file that was deleted meanwhile has a longer name. */
static bool replace_overlapping(struct address_space *space, const struct code_file *new)
{
	size_t kept = 0;

	vector_each(old, &space->files)
		if (old->start == new->start && old->end == new->end &&
		    old->offset == new->offset &&strncmp(old->path, new->path, strlen(old->path)) ==
			    0)
			return false;
	vector_each(old, &space->files) {
		if (old->start < new->end &&new->start < old->end)
			code_file_release(old);
		else
			space->files.items[kept++] = *old;
	}
	space->files.count = kept;
	return true;
}

void address_space_refresh(struct address_space *space)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now < space->next_read_ns)
		return;
	space->next_read_ns = now + MAPS_GOOD_FOR_NS;

	scoped(vector_release) byte_vector maps = system_file_read("/proc/%d/maps", space->pid);
	struct code_file file;
	for (char *rest = maps.items, *line; (line = strsep(&rest, "\n"));) {
		if (!parse_mapping(line, &file) || !replace_overlapping(space, &file))
			continue;
		file.path = text_copy(file.path);
		vector_push(&space->files, file);
		free(take(&space->cache));
	}
}

static bool find_bias(const struct code_file *file, uintptr_t *bias)
{
	const ElfW(Phdr) *headers = NULL;
	size_t count = elf_read_headers(&file->contents, &headers);

	for (size_t i = 0; i < count; i++) {
		const ElfW(Phdr) *segment = &headers[i];
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    file->offset < segment->p_offset + segment->p_filesz) {
			*bias = (file->start - file->offset) -
				(segment->p_vaddr - segment->p_offset);
			return true;
		}
	}
	return false;
}

/* Indexing a library costs more than all else about a process, and ranks have the same ones. */
static const struct code_file *find_loan(const struct address_space *space,
					 const struct code_file *file)
{
	for (size_t i = 0; file->inode && i < space->lender_count; i++)
		vector_each(other, &space->lenders[i].files)
			if (other->id && other->inode == file->inode &&
			    strcmp(other->path, file->path) == 0)
				return other;
	return NULL;
}

static void read_file(struct address_space *space, struct code_file *file)
{
	struct mapped_file *contents = &file->contents;
	const struct code_file *loan = find_loan(space, file);
	uintptr_t bias;

	file->was_read = true;
	file->is_borrowed = loan;
	/* The kernel gives every process the same vDSO. */
	if (loan)
		*contents = loan->contents;
	else if (!is_vdso(file))
		error_free(mapped_file_open(contents, file->alias ?: file->path));
	else if (!contents->bytes && (contents->bytes = (const void *)getauxval(AT_SYSINFO_EHDR)))
		contents->size = file->end - file->start;
	if (!find_bias(file, &bias))
		return;
	file->id = FIRST_MODULE_ID + space->last_id++;
	if (loan) {
		file->module = loan->module;
		unwind_module_move_remote(&file->module, bias);
		return;
	}
	file->index = allocate(unwind_remote_index_size(contents->bytes, contents->size) + 1, 1);
	unwind_module_describe_remote(&file->module, contents->bytes, contents->size, bias,
				      file->index);
}

struct code_file *address_space_find(struct address_space *space, uintptr_t address)
{
	vector_each(file, &space->files) {
		if (address < file->start || address >= file->end)
			continue;
		if (!file->was_read)
			read_file(space, file);
		return file->id ? file : NULL;
	}
	return NULL;
}

void code_file_announce(const struct code_file *file, struct stream_writer *stream,
			const char *experiment)
{
	size_t length = strlen(file->path);
	scoped(free_pointer) uint8_t *name = allocate(BUILD_ID_LIMIT + length + 1, 1);
	size_t id_size = elf_find_build_id(&file->contents, name);
	struct stat status = { 0 };

	if (!is_vdso(file))
		stat(file->path, &status);
	memcpy(name + id_size, file->path, length + 1);

	struct record_fields fields =
		FIELDS(file->id, id_size, status.st_size, timespec_ns(status.st_mtim));
	struct record record = { .kind = RECORD_MODULE,
				 .field = fields.value,
				 .blob = name,
				 .blob_size = id_size + length };
	stream_writer_add(stream, RECORD_MODULE, fields, name, record.blob_size);
	binaries_keep(experiment, &record);
}

struct view {
	struct address_space *space;
	const struct snapshot *snapshot;
};

/* Copies what two ranges of addresses share, and returns false if that is nothing. */
static bool copy_overlap(void *out, uintptr_t address, size_t size, const uint8_t *bytes,
			 uintptr_t start, size_t available)
{
	uintptr_t from = MAX(address, start), to = MIN(address + size, start + available);

	if (from < to)
		memcpy((uint8_t *)out + (from - address), bytes + (from - start), to - from);
	return from < to;
}

/* The process has run on since, so nothing is read from it: only from the copy and from files. */
static bool read_memory(void *context, uintptr_t address, void *out, size_t size)
{
	struct view *view = context;
	const struct snapshot *snapshot = view->snapshot;

	if (snapshot->read && snapshot->read(snapshot->context, address, out, size))
		return true;
	memset(out, 0xff, size); /* what is missing must not look like the null that ends a stack */
	if (copy_overlap(out, address, size, snapshot->stack,
			 unwind_registers_sp(&snapshot->registers), snapshot->stack_size))
		return true;

	const struct code_file *file = address_space_find(view->space, address);
	return file && copy_overlap(out, address, size, file->contents.bytes,
				    file->start - file->offset, file->contents.size);
}

static const struct unwind_module *find_module(void *context, uintptr_t pc)
{
	const struct code_file *file = address_space_find(((struct view *)context)->space, pc);

	return file ? &file->module : NULL;
}

enum unwind_end address_space_unwind(struct address_space *space, const struct snapshot *snapshot,
				     struct unwind_walk *walk)
{
	struct view view = { space, snapshot };
	struct unwind_target target = { .read = read_memory,
					.find_module = find_module,
					.context = &view,
					.lacks_red_zone = !snapshot->read };

	if (!space->cache)
		space->cache = allocate(1, sizeof *space->cache);
	return unwind(&snapshot->registers, &target, space->cache, walk);
}
