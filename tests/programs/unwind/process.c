#include "process.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct unwind_module modules[64];
static size_t module_count;
static int pipe_ends[2];

static void index_file(struct unwind_module *module, const char *path)
{
	int fd = open(*path ? path : "/proc/self/exe", O_RDONLY);

	if (fd < 0)
		return;
	size_t size = lseek(fd, 0, SEEK_END);
	void *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	size_t index_size = unwind_file_index_size(file, size);
	if (index_size)
		unwind_module_index_file(module, file, size, malloc(index_size));
}

static int add_module(struct dl_phdr_info *info, size_t size, void *data)
{
	struct unwind_module *module = &modules[module_count];

	(void)size, (void)data;
	if (unwind_module_describe(module, info->dlpi_phdr, info->dlpi_phnum, info->dlpi_addr)) {
		index_file(module, info->dlpi_name);
		module_count++;
	}
	return module_count == COUNT_OF(modules);
}

static const struct unwind_module *find_module(void *context, uintptr_t pc)
{
	(void)context;
	for (const struct unwind_module *module = modules; module < modules + module_count;
	     module++)
		for (size_t i = 0; i < COUNT_OF(module->code); i++)
			if (pc >= module->code[i].start && pc < module->code[i].end)
				return module;
	return NULL;
}

/* Unlike process_vm_readv, this also works under qemu-user. */
static bool read_through_pipe(void *context, uintptr_t address, void *out, size_t size)
{
	(void)context;
	ssize_t written = write(pipe_ends[1], (const void *)address, size);
	return written > 0 && read(pipe_ends[0], out, written) == (ssize_t)size;
}

struct unwind_target process_target(void)
{
	pthread_attr_t attributes;
	void *stack;
	size_t size;

	if ((!pipe_ends[1] && pipe(pipe_ends)) || pthread_getattr_np(pthread_self(), &attributes))
		abort();
	pthread_attr_getstack(&attributes, &stack, &size);
	pthread_attr_destroy(&attributes);
	module_count = 0;
	dl_iterate_phdr(add_module, NULL);
	return (struct unwind_target){
		.stack_low = (uintptr_t)stack,
		.stack_high = (uintptr_t)stack + size,
		.read = read_through_pipe,
		.find_module = find_module,
	};
}
