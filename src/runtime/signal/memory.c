/* System calls are made directly: another preloaded tool may have wrapped libc's functions. */
#include "runtime/signal/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "runtime/signal/state.h"

static void *map(size_t size, long protection, long flags, long descriptor)
{
	void *pages = (void *)syscall(SYS_mmap, NULL, size, protection, MAP_PRIVATE | flags,
				      descriptor, 0L);
	return pages == MAP_FAILED ? NULL : pages;
}

void *pages_allocate(size_t size)
{
	KEEP_ERRNO;
	return map(size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1);
}

void pages_free(void *pages, size_t size)
{
	KEEP_ERRNO;
	if (pages)
		syscall(SYS_munmap, pages, size);
}

void *pages_of_file(const char *path, size_t *size)
{
	KEEP_ERRNO;
	long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return NULL;
	*size = syscall(SYS_lseek, descriptor, 0L, SEEK_END);
	void *pages = map(*size, PROT_READ, 0, descriptor);
	syscall(SYS_close, descriptor);
	return pages;
}

/* The kernel reads the new mask before it rejects the meaningless operation. */
bool page_is_readable(uintptr_t address)
{
	KEEP_ERRNO;
	uintptr_t page = address & -(uintptr_t)SMALLEST_PAGE;
	return page && syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) &&
	       errno == EINVAL;
}

bool memory_read_checked(uintptr_t address, void *out, size_t size)
{
	static atomic_bool refused;
	KEEP_ERRNO;

	if (!refused) {
		struct iovec local = { out, size }, remote = { (void *)address, size };
		/* Not the pid: the main thread may have exited. */
		long id = current_thread && current_thread->id ? current_thread->id
							       : current_thread_id();
		long copied = syscall(SYS_process_vm_readv, id, &local, 1L, &remote, 1L, 0L);
		if (copied >= 0 || errno == EFAULT)
			return copied == (long)size;
		refused = true;
	}
	if (address + size < address)
		return false;
	for (uintptr_t at = address; at < address + size; at = (at | (SMALLEST_PAGE - 1)) + 1)
		if (!page_is_readable(at))
			return false;
	memcpy(out, (const void *)address, size);
	return true;
}
