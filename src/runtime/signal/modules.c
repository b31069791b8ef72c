/*
 * Modules are only ever added. A library can be unloaded behind our back (libc does it to its own
 * plug-ins), so a module counts only while the bytes at its start are still the same.
 */
#include "runtime/signal/modules.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "format/build_id.h"
#include "format/method_frames.h"
#include "runtime/signal/loader.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/writer.h"

enum {
	MODULE_LIMIT = 8192,
	FINGERPRINT_SIZE = 1024,
	MODULE_ARENA_SIZE = 3 << 20
};

static struct module *_Atomic modules[MODULE_LIMIT];
static _Atomic uint32_t module_count;

static void *arena_take(size_t size)
{
	static uint64_t arena[MODULE_ARENA_SIZE / sizeof(uint64_t)];
	static _Atomic size_t used;
	size_t words = howmany(size, sizeof *arena), start = atomic_fetch_add(&used, words);

	return start + words <= COUNT_OF(arena) ? arena + start : NULL;
}

/* Covers the ELF and program headers and, where linkers put it, the build id. 0 if unmapped. */
static uint64_t fingerprint_at(uintptr_t header)
{
	uint8_t bytes[FINGERPRINT_SIZE];
	return memory_read_checked(header, bytes, sizeof bytes)
		       ? hash_bytes(0, bytes, sizeof bytes) | 1
		       : 0;
}

static bool spans(const struct module *module, uintptr_t address)
{
	return module && address >= module->start && address < module->end;
}

static const char *module_path(const struct module *module)
{
	return module->name + module->build_id_size;
}

static struct module *find_known(uintptr_t address)
{
	uintptr_t header = 0;
	uint64_t fingerprint = 0;
	uint32_t count = module_count;

	for (uint32_t i = 0; i < MIN(count, MODULE_LIMIT); i++) {
		struct module *module = modules[i];
		if (!spans(module, address))
			continue;
		if (module->never_unloaded)
			return module;
		if (module->header != header)
			fingerprint = fingerprint_at(header = module->header);
		if (module->fingerprint == fingerprint)
			return module;
	}
	return NULL;
}

static void stat_file(struct module *module)
{
	struct stat status;
	KEEP_ERRNO;

	if (syscall(SYS_newfstatat, AT_FDCWD, module_path(module), &status, 0L))
		return;
	module->file_size = status.st_size;
	module->mtime_ns = timespec_ns(status.st_mtim);
}

/* Two threads may add one module at once. It then has two ids, which does no harm. */
static __attribute__((noinline)) struct module *add_from_loader(uintptr_t address)
{
	struct loaded_object object;
	struct unwind_module tables;
	uint8_t build_id[BUILD_ID_LIMIT];

	if (!loader_find(address, &object) ||
	    !unwind_module_describe(&tables, object.headers, object.header_count, object.bias))
		return NULL;
	size_t id_size = loader_build_id(&object, build_id, sizeof build_id),
	       path_length = strlen(object.path);
	struct module *module = arena_take(sizeof *module + id_size + path_length + 1);
	uint32_t index = module ? module_count++ : MODULE_LIMIT;
	if (index >= MODULE_LIMIT)
		return NULL;

	module->loaded_tables = tables;
	module->unwind = &module->loaded_tables;
	module->id = index + 1;
	module->start = object.start;
	module->end = object.end;
	module->header = object.header;
	module->fingerprint = fingerprint_at(object.header);
	module->never_unloaded = spans(module, (uintptr_t)loader_facts.program_headers) ||
				 spans(module, (uintptr_t)&syscall) ||
				 spans(module, (uintptr_t)&process);
	module->build_id_size = id_size;
	module->name_size = id_size + path_length;
	memcpy(module->name, build_id, id_size);
	memcpy(module->name + id_size, object.path, path_length);
	stat_file(module);
	modules[index] = module;
	return module;
}

struct module *module_at(struct thread *thread, uintptr_t address)
{
	if (spans(thread->checked_module, address))
		return thread->checked_module;
	if (is_method_frame(JAVA_METHODS, address) || is_method_frame(PYTHON_METHODS, address))
		return NULL;

	struct module *module = find_known(address);
	return thread->checked_module = module ? module : add_from_loader(address);
}

void module_announce(struct thread *thread, struct module *module)
{
	if (module->announced_in == process.number || thread->stopped)
		return;
	module->announced_in = process.number;
	record_with_blob(
		thread, RECORD_MODULE,
		FIELDS(module->id, module->build_id_size, module->file_size, module->mtime_ns),
		module->name, module->name_size);
	thread->writer.slot->names_code = true;
}

void *module_map_file(const struct module *module, size_t *size)
{
	void *file = pages_of_file(module_path(module), size);

	if (file && fingerprint_at((uintptr_t)file) != module->fingerprint)
		pages_free(take(&file), *size);
	return file;
}

bool module_read_file(struct module *module)
{
	size_t size = 0;

	if (atomic_exchange(&module->file_was_read, true))
		return false;
	void *file = module_map_file(module, &size);
	if (!file)
		return false;

	size_t index_size = unwind_file_index_size(file, size);
	struct unwind_module *tables =
		index_size ? pages_allocate(sizeof *tables + index_size) : NULL;
	if (!tables) {
		pages_free(file, size);
		return false;
	}
	*tables = module->loaded_tables;
	unwind_module_index_file(tables, file, size, tables + 1);
	module->unwind = tables;
	return true;
}
