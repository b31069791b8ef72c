#include "import/signature.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

bool has_signature(const char *path, size_t offset, const char *signature)
{
	scoped(descriptor_release) int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	size_t size = strlen(signature);
	scoped(free_pointer) char *found = allocate(size, 1);

	return descriptor >= 0 && pread(descriptor, found, size, offset) == (ssize_t)size &&
	       memcmp(found, signature, size) == 0;
}

bool ends_with(const char *name, const char *suffix)
{
	size_t length = strlen(name), suffix_length = strlen(suffix);
	return length >= suffix_length && strcmp(name + length - suffix_length, suffix) == 0;
}
