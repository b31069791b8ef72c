/* The executable and the libraries that stacks lead into, found without the loader's lock. */
#pragma once

#include "runtime/signal/state.h"

struct module {
	const struct unwind_module *_Atomic unwind; /* replaced, never changed */
	_Atomic uint32_t announced_in;		    /* the process number, which a fork changes */
	atomic_bool file_was_read;
	bool never_unloaded;
	struct unwind_module loaded_tables;
	uint32_t id;
	uintptr_t start, end, header;
	uint64_t fingerprint;
	uint64_t file_size, mtime_ns;
	uint32_t build_id_size, name_size;
	char name[]; /* the build id, then the terminated path */
};

/* What only start-up can learn safely. */
struct loader_facts {
	const ElfW(Phdr) * program_headers;
	size_t program_header_count;
	uintptr_t vdso;
	struct link_map *(*object_at)(uintptr_t address); /* NULL before glibc 2.35 */
	char program[PATH_MAX], first_directory[PATH_MAX];
};

#pragma GCC visibility push(hidden)
extern struct loader_facts loader_facts;
#pragma GCC visibility pop

/* NULL for generated code. */
struct module *module_at(struct thread *thread, uintptr_t address);

/* Writes the module's record, unless some thread of this process has. */
void module_announce(struct thread *thread, struct module *module);

/* Maps the module's file, unless another has replaced it. pages_free() unmaps it. May be NULL. */
void *module_map_file(const struct module *module, size_t *size);

/* Looks once for unwind tables that are only in the module's file. Returns true if it found any. */
bool module_read_file(struct module *module);
