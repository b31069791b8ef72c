#include "runtime/signal/loader.h"

#include <fcntl.h>
#include <string.h>

#include "format/build_id.h"
#include "runtime/signal/memory.h"

enum {
	OBJECT_LIMIT = 1 << 14,
	TEXT_PIECE = 256,
	NOTES_LIMIT = 1024
};

struct loader_facts loader_facts;

static bool read_text(uintptr_t address, char *out, size_t capacity)
{
	for (size_t length = 0; length + TEXT_PIECE <= capacity;) {
		size_t piece = TEXT_PIECE - (address + length) % TEXT_PIECE;
		if (!memory_read_checked(address + length, out + length, piece))
			return false;
		if (strnlen(out + length, piece) < piece)
			return true;
		length += piece;
	}
	return false;
}

static bool join_if_exists(char *out, const char *directory, const char *name)
{
	size_t directory_length = strlen(directory), name_size = strlen(name) + 1;

	if (directory_length + 1 + name_size > PATH_MAX)
		return false;
	if (out != directory)
		memcpy(out, directory, directory_length);
	out[directory_length] = '/';
	memcpy(out + directory_length + 1, name, name_size);
	return syscall(SYS_faccessat, AT_FDCWD, out, F_OK) == 0;
}

/* The loader keeps a relative name as it got it, and the program may have moved on since. */
static void resolve_path(const struct link_map *map, struct loaded_object *object)
{
	char buffer[PATH_MAX];
	const char *name = buffer;

	if (object->header == loader_facts.vdso)
		name = "[vdso]";
	else if (!read_text((uintptr_t)map->l_name, buffer, sizeof buffer))
		name = "[unknown]";
	else if (!*name)
		name = loader_facts.program;
	else if (*name != '/' && ((syscall(SYS_getcwd, object->path, PATH_MAX) > 0 &&
				   join_if_exists(object->path, object->path, name)) ||
				  join_if_exists(object->path, loader_facts.first_directory, name)))
		return;
	memcpy(object->path, name, strlen(name) + 1);
}

/* Any object but the program itself starts with its ELF header, at its load bias. */
static bool read_headers(const struct link_map *map, struct loaded_object *object)
{
	uintptr_t headers = (uintptr_t)loader_facts.program_headers;
	ElfW(Ehdr) elf;

	object->header_count = loader_facts.program_header_count;
	if (map->l_prev || !_r_debug.r_map || map->l_ld != _r_debug.r_map->l_ld) {
		if (!memory_read_checked(map->l_addr, &elf, sizeof elf) ||
		    memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0)
			return false;
		headers = map->l_addr + elf.e_phoff;
		object->header_count = elf.e_phnum;
	}
	object->header_count = MIN(object->header_count, PROGRAM_HEADER_LIMIT);
	return memory_read_checked(headers, object->headers,
				   object->header_count * sizeof *object->headers);
}

static bool describe_if_spans(const struct link_map *map, uintptr_t address,
			      struct loaded_object *object)
{
	if (!read_headers(map, object))
		return false;

	object->bias = map->l_addr;
	object->start = UINTPTR_MAX;
	object->end = 0;
	for (size_t i = 0; i < object->header_count; i++) {
		const ElfW(Phdr) *segment = &object->headers[i];
		if (segment->p_type != PT_LOAD)
			continue;
		object->start = MIN(object->start, object->bias + segment->p_vaddr);
		object->end = MAX(object->end, object->bias + segment->p_vaddr + segment->p_memsz);
	}
	if (address < object->start || address >= object->end)
		return false;
	object->header = object->start;
	resolve_path(map, object);
	return true;
}

/* Finds the object with the highest load bias that is not above `address`. */
static bool search_list(uintptr_t address, struct link_map *best)
{
	struct link_map map = { .l_next = _r_debug.r_map };
	bool found = false;

	for (int i = 0; i < OBJECT_LIMIT && map.l_next &&
			memory_read_checked((uintptr_t)map.l_next, &map, sizeof map);
	     i++) {
		if (map.l_addr <= address && (!found || map.l_addr > best->l_addr)) {
			*best = map;
			found = true;
		}
	}
	return found;
}

bool loader_find(uintptr_t address, struct loaded_object *object)
{
	struct link_map map;
	KEEP_ERRNO;

	if (loader_facts.object_at) {
		struct link_map *known = loader_facts.object_at(address);
		if (known)
			return memory_read_checked((uintptr_t)known, &map, sizeof map) &&
			       describe_if_spans(&map, address, object);
	}
	/* The quick way does not yet know an object that is being relocated. */
	if (loader_facts.object_at && _r_debug.r_state == RT_CONSISTENT)
		return false;
	return search_list(address, &map) && describe_if_spans(&map, address, object);
}

size_t loader_build_id(const struct loaded_object *object, uint8_t *out, size_t capacity)
{
	uint8_t notes[NOTES_LIMIT];
	size_t found = 0;

	for (size_t i = 0; i < object->header_count && !found; i++) {
		const ElfW(Phdr) *segment = &object->headers[i];
		size_t size = MIN(segment->p_filesz, sizeof notes);
		if (segment->p_type == PT_NOTE &&
		    memory_read_checked(object->bias + segment->p_vaddr, notes, size))
			found = build_id_in_notes(cursor_over(notes, size),
						  segment->p_align == 8 ? 8 : 4, out, capacity);
	}
	return found;
}
