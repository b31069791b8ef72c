#include "runtime/omp/runtimes.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "runtime/core/image.h"
#include "runtime/core/scope.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/paths.h"

enum {
	SYMBOL_NOT_FOUND_STATUS = 127
};

struct omp_caller *_Atomic omp_callers;
__thread struct omp_runtime *latest_runtime;
static struct omp_runtime *_Atomic runtimes;

static const struct {
	const char *mark;	 /* a function that every runtime has, and we do not */
	const char *prefixes[3]; /* of others */
} interfaces[] = {
	[INTERFACE_GNU] = { "omp_get_num_threads", { "GOMP_", "omp_get_", "omp_init_" } },
	[INTERFACE_LLVM] = { "__kmpc_global_thread_num", { "__kmpc_" } },
};

static const char *const function_names[] = {
#define EACH(name) #name,
#include "runtime/omp/each_function.h"
};

struct module_search {
	uintptr_t address;
	struct image image;
	uintptr_t start, size; /* 0 if it is in no module */
};

static int match_module(struct dl_phdr_info *module, size_t size UNUSED, void *context)
{
	struct module_search *search = context;
	uintptr_t start = UINTPTR_MAX, end = 0;

	for (const Elf64_Phdr *segment = module->dlpi_phdr;
	     segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
		if (segment->p_type == PT_LOAD) {
			start = MIN(start, module->dlpi_addr + segment->p_vaddr);
			end = MAX(end, module->dlpi_addr + segment->p_vaddr + segment->p_memsz);
		}
	if (search->address < start || search->address >= end)
		return false;
	search->image = image_of(module->dlpi_addr, module->dlpi_phdr, module->dlpi_phnum);
	search->start = start;
	search->size = end - start;
	return true;
}

/* Unlike dladdr this does not wait for a dlopen, whose constructors may be waiting for us. */
static struct module_search module_around(uintptr_t address)
{
	struct module_search search = { address };

	dl_iterate_phdr(match_module, &search);
	return search;
}

static struct omp_runtime *known_runtime_at(uintptr_t address)
{
	struct omp_runtime *runtime = runtimes;

	while (runtime && address - runtime->start >= runtime->size)
		runtime = runtime->next;
	return runtime;
}

static void *allocate_for_good(size_t size)
{
	void *memory = pages_allocate(size);

	if (!memory)
		abort(); /* there is no way left to make the program's call */
	return memory;
}

static bool defines(const struct omp_runtime *runtime, void *scope, const char *name)
{
	return runtime_holds(runtime, scope_find(scope, name));
}

/* NULL if the module at `address` is no runtime. */
static struct omp_runtime *runtime_at(enum omp_interface interface, uintptr_t address)
{
	struct omp_runtime *runtime = known_runtime_at(address);
	if (runtime)
		return runtime;

	struct module_search module = module_around(address);
	struct omp_runtime found = { .start = module.start, .size = module.size };
	void *handle = scope_open_at((void *)address);
	/* Where all can see it, another preloaded tool may stand between. */
	void *scope = defines(&found, RTLD_NEXT, interfaces[interface].mark) ? RTLD_NEXT : handle;

	if (!scope || !defines(&found, scope, interfaces[interface].mark)) {
		if (handle)
			scope_close(handle);
		return NULL;
	}
	found.is_libgomp = defines(&found, scope, "GOMP_PLUGIN_fatal");
	for (size_t i = 0; i < OMP_FUNCTION_COUNT; i++)
		found.real[i] = scope_find(scope, function_names[i])
					?: scope_find(RTLD_NEXT, function_names[i]);

	runtime = memcpy(allocate_for_good(sizeof found), &found, sizeof found);
	while (!atomic_compare_exchange_weak(&runtimes, &runtime->next, runtime))
		continue;
	return runtime;
}

static bool belongs_to(enum omp_interface interface, const char *name)
{
	const char *const *prefixes = interfaces[interface].prefixes;

	for (size_t i = 0; i < COUNT_OF(interfaces->prefixes) && prefixes[i]; i++)
		if (starts_with(name, prefixes[i]))
			return true;
	return false;
}

/* Where the loader has bound the module's other calls, ours must go too. */
static struct omp_runtime *runtime_bound_by(enum omp_interface interface,
					    const struct module_search *module,
					    const Elf64_Rela *relocation, const Elf64_Rela *end)
{
	const struct image *image = &module->image;
	struct omp_runtime *runtime = NULL;

	for (; !runtime && relocation < end; relocation++) {
		const Elf64_Sym *symbol = &image->symbols[ELF64_R_SYM(relocation->r_info)];
		if (!belongs_to(interface, image->names + symbol->st_name))
			continue;
		uintptr_t target = image_target(image, relocation);
		if (target && !is_own_code(target) && target - module->start >= module->size)
			runtime = runtime_at(interface, target);
	}
	return runtime;
}

static struct omp_caller *caller_for(const struct module_search *module)
{
	static struct omp_caller first_callers[64];
	static _Atomic size_t caller_count;
	struct omp_caller *caller = omp_callers;

	while (caller && (caller->start != module->start || caller->size != module->size))
		caller = caller->next;
	if (caller)
		return caller;

	size_t index = caller_count++;
	caller = index < COUNT_OF(first_callers) ? &first_callers[index]
						 : allocate_for_good(sizeof *caller);
	*caller = (struct omp_caller){ module->start, module->size, process.code_generation - 1 };
	while (!atomic_compare_exchange_weak(&omp_callers, &caller->next, caller))
		continue;
	return caller;
}

static struct omp_caller *examine_caller(uintptr_t address)
{
	uint32_t generation = process.code_generation;
	struct module_search module = module_around(address);
	struct omp_caller *caller = caller_for(&module);
	const struct image *image = &module.image;

	if (caller->code_generation == generation)
		return caller;
	for (int interface = 0; interface < INTERFACE_COUNT; interface++)
		caller->runtimes[interface] =
			known_runtime_at(address)
				?: runtime_bound_by(interface, &module, image->calls, image->calls_end)
				?: runtime_bound_by(interface, &module, image->relocations,
						    image->relocations_end);
	caller->code_generation = generation;
	return caller;
}

/* What the loader would bind a call to now. */
static struct omp_runtime *runtime_in_scope(enum omp_interface interface, uintptr_t address)
{
	void *mark = scope_bind(interfaces[interface].mark, address);
	struct omp_runtime *runtime = mark ? runtime_at(interface, (uintptr_t)mark) : NULL;

	if (runtime)
		return runtime;
	fprintf(stderr, "%s: symbol lookup error: no OpenMP runtime is loaded\n",
		program_invocation_name);
	_exit(SYMBOL_NOT_FOUND_STATUS);
}

struct omp_runtime *omp_runtime_find(enum omp_interface interface, uintptr_t address, bool is_sure)
{
	KEEP_ERRNO;
	struct omp_caller *caller = examine_caller(address);
	struct omp_runtime *runtime = caller->runtimes[interface];

	if (runtime)
		return runtime;
	if (is_sure) {
		runtime = runtime_in_scope(interface, address);
		caller->runtimes[interface] = runtime;
	} else if (!(runtime = latest_runtime)) {
		runtime = runtimes && !runtimes->next ? runtimes
						      : runtime_in_scope(interface, address);
		latest_runtime = runtime;
	}
	return runtime;
}
