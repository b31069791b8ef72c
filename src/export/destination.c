#include "export/destination.h"

#include <ftw.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "import/signature.h"

static bool is_part_of(const char *path, const char *input)
{
	scoped(free_pointer) char *part = realpath(path, NULL);
	scoped(free_pointer) char *whole = realpath(input, NULL);

	return part && whole && starts_with(part, whole) &&
	       (!part[strlen(whole)] || part[strlen(whole)] == '/');
}

static struct error *open_device(struct destination *destination, const char *path, bool seeks)
{
	if (seeks)
		return error_new("cannot write %s: this format needs a regular file", path);
	destination->stream =
		strcmp(path, "-") ? fopen(path, "we") : fdopen(dup(STDOUT_FILENO), "w");
	destination->path = path;
	destination->is_device = true;
	return destination->stream ? NULL : error_errno("cannot write %s", path);
}

struct error *destination_open_file(struct destination *destination, const char *path,
				    const char *input, const char *signature, bool seeks)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;

	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return open_device(destination, "-", seeks);
	if (exists && !S_ISREG(status.st_mode))
		return open_device(destination, path, seeks);
	if (exists && is_part_of(path, input))
		return error_new("%s belongs to the input: name another output", path);
	if (exists && status.st_size && !has_signature(path, 0, signature))
		return error_new("%s exists and is of another kind: give --force to replace it",
				 path);

	/* A link stays a link. */
	scoped(free_pointer) char *target = realpath(path, NULL);
	TRY(output_file_open(&destination->file, target ? target : path));
	destination->stream = destination->file.stream;
	destination->path = destination->file.draft_path;
	__fsetlocking(destination->stream, FSETLOCKING_BYCALLER);
	return NULL;
}

struct error *destination_open_directory(struct destination *destination, const char *path)
{
	TRY(directory_claim(path, &destination->created));
	destination->path = path;
	destination->is_directory = true;
	return NULL;
}

struct error *destination_commit(struct destination *destination)
{
	if (destination->is_directory) {
		destination->is_directory = false;
		return NULL;
	}
	if (!destination->is_device)
		return output_file_commit(&destination->file);
	return fflush(destination->stream) || ferror(destination->stream)
		       ? error_errno("cannot write %s", destination->path)
		       : NULL;
}

static int remove_member(const char *path, const struct stat *status UNUSED, int type UNUSED,
			 struct FTW *place)
{
	return place->level ? remove(path) : 0;
}

void destination_release(struct destination *destination)
{
	enum {
		OPEN_DIRECTORIES = 4
	};

	if (destination->is_device && destination->stream)
		fclose(destination->stream);
	output_file_release(&destination->file);
	if (!destination->is_directory)
		return;
	nftw(destination->path, remove_member, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
	if (destination->created)
		rmdir(destination->path);
}
