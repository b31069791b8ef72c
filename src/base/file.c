#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

void descriptor_release(const int *descriptor)
{
	if (*descriptor >= 0)
		close(*descriptor);
}

struct error *mapped_file_open(struct mapped_file *file, const char *path)
{
	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	scoped(descriptor_release) int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	*file = (struct mapped_file){ 0 };
	if (descriptor < 0 || fstat(descriptor, &status))
		return error_errno("cannot read %s", path);
	if (!S_ISREG(status.st_mode))
		return error_new("cannot read %s: it is not a regular file", path);
	if (!status.st_size)
		return NULL;
	void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
	if (bytes == MAP_FAILED)
		return error_errno("cannot read %s", path);
	*file = (struct mapped_file){ bytes, status.st_size };
	return NULL;
}

void mapped_file_release(struct mapped_file *file)
{
	if (file->bytes)
		munmap((void *)file->bytes, file->size);
	*file = (struct mapped_file){ 0 };
}

struct error *output_file_open(struct output_file *file, const char *path)
{
	/* The process id alone is not unique on a file system that several machines share. */
	scoped(free_pointer) char *draft_path =
		text_format("%s.draft-%d-%llx", path, getpid(),
			    (unsigned long long)(clock_ns(CLOCK_REALTIME) & UINT32_MAX));

	*file = (struct output_file){ .stream = fopen(draft_path, "wxe") };
	if (!file->stream)
		return error_errno("cannot write %s", path);
	file->path = text_copy(path);
	file->draft_path = take(&draft_path);
	return NULL;
}

struct error *output_file_commit(struct output_file *file)
{
	bool failed = ferror(file->stream);

	if (fclose(take(&file->stream)) || failed || rename(file->draft_path, file->path))
		return error_errno("cannot write %s", file->path);
	free(take(&file->draft_path));
	return NULL;
}

void output_file_release(struct output_file *file)
{
	if (file->stream)
		fclose(file->stream);
	if (file->draft_path)
		unlink(file->draft_path);
	free(file->draft_path);
	free(file->path);
	*file = (struct output_file){ 0 };
}

bool is_work_directory(const char *name)
{
	return starts_with(name, WORK_DIRECTORY_PREFIX);
}

struct error *directory_claim(const char *path, bool *created)
{
	*created = mkdir(path, 0777) == 0;
	if (*created)
		return NULL;
	if (errno != EEXIST)
		return error_errno("cannot create %s", path);

	scoped(listing_release) DIR *listing = opendir(path);
	size_t entries = 0;
	for (const struct dirent *entry; listing && entries <= 2 && (entry = readdir(listing));)
		entries += !is_work_directory(entry->d_name);
	if (!listing || entries > 2)
		return error_new("%s exists already: name a new or empty directory", path);
	return NULL;
}

const char *temporary_directory(void)
{
	const char *chosen = getenv("TMPDIR");

	if (chosen && *chosen)
		return chosen;
	return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

int temporary_file_open(void)
{
	scoped(free_pointer) char *path = text_format("%s/tarry-XXXXXX", temporary_directory());
	int descriptor = mkostemp(path, O_CLOEXEC);

	if (descriptor >= 0)
		unlink(path);
	return descriptor;
}

bool is_system_library(const char *path)
{
	const char *rest = path + (starts_with(path, "/usr/") ? strlen("/usr") : 0);

	return starts_with(rest, "/lib/") || starts_with(rest, "/lib64/") ||
	       starts_with(rest, "/libexec/");
}
