#include "base/system_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

enum {
	PIECE = 4096
};

byte_vector system_file_read(const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	scoped(free_pointer) char *path = text_vformat(path_format, arguments);
	va_end(arguments);

	scoped(descriptor_release) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	byte_vector bytes = { 0 };
	for (ssize_t got = 1; got > 0; bytes.count += MAX(got, 0)) {
		vector_reserve(&bytes, bytes.count + PIECE);
		got = descriptor < 0 ? 0 : read(descriptor, bytes.items + bytes.count, PIECE);
	}
	bytes.items[bytes.count] = '\0';
	return bytes;
}

char *system_file_line(const char *path)
{
	char *text = system_file_read("%s", path).items;

	text[strcspn(text, "\n")] = '\0';
	return text;
}
