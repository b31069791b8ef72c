#include "launch/program.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "format/launchers.h"
#include "launch/launch.h"
#include "launch/mapped_elf.h"

/* 0 if the file can be executed, else an errno. */
static int executable_problem(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno == ENOTDIR ? ENOENT : errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	return access(path, X_OK) ? errno : 0;
}

static int search_path(const char *name, char **path)
{
	const char *directories = getenv("PATH");
	int problem = ENOENT;

	for (const char *at = directories ? directories : "/bin:/usr/bin";; at++) {
		int length = strcspn(at, ":");
		scoped(free_pointer) char *candidate =
			text_format("%.*s%s/%s", length, at, length ? "" : ".", name);
		int found = executable_problem(candidate);
		if (!found) {
			*path = take(&candidate);
			return 0;
		}
		if (found == EACCES && access(candidate, F_OK) == 0)
			problem = found;
		at += length;
		if (!*at)
			return problem;
	}
}

struct error *program_find(const char *name, char **path)
{
	bool bare = !strchr(name, '/');
	int problem = bare ? search_path(name, path) : executable_problem(name);
	struct error *err = NULL;
	bool is_only_here = problem == ENOENT && bare && !executable_problem(name);

	if (!problem && !bare)
		*path = text_copy(name);
	else if (is_only_here && launcher_detect(getenv))
		*path = text_format("./%s", name);
	else if (is_only_here)
		err = error_new("cannot run %s: it is not in PATH; did you mean ./%s?", name, name);
	else if (problem)
		err = error_new("cannot run %s: %s", name,
				problem == ENOENT && bare ? "command not found"
							  : strerror(problem));
	errno = problem;
	return err;
}

static bool gains_privileges(const char *path)
{
	struct stat status;
	struct statvfs mount;

	if (stat(path, &status) || (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID)))
		return false;
	return ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	       ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

static const char *elf_obstacle(const struct mapped_file *file, const char *path)
{
	const ElfW(Phdr) * segments;
	size_t count = elf_read_headers(file, &segments);

	if (!count)
		return file->size > EI_CLASS && memcmp(file->bytes, ELFMAG, SELFMAG) == 0 &&
				       file->bytes[EI_CLASS] == ELFCLASS32
			       ? "it is a 32-bit program"
			       : NULL;
	for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
		if (segment->p_type != PT_INTERP || segment->p_offset > file->size)
			continue;
		size_t size = MIN(segment->p_filesz, file->size - segment->p_offset);
		return memmem(file->bytes + segment->p_offset, size, "musl", 4)
			       ? "it is linked against musl and not glibc"
			       : NULL;
	}
	/* The loader itself has no interpreter either. */
	return strstr(path, "/ld-") || strstr(path, "/ld64.so")
		       ? NULL
		       : "it is statically linked; link it dynamically";
}

const char *program_obstacle(const char *path)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	if (gains_privileges(path))
		return "it is setuid, setgid or has capabilities, so the loader refuses our "
		       "library; measure a plain copy";
	error_free(mapped_file_open(&file, path));
	return elf_obstacle(&file, path);
}

bool program_can_be_sampled(const char *path)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	error_free(mapped_file_open(&file, path));
	return file.size > EI_CLASS && file.bytes[EI_CLASS] == ELFCLASS64 &&
	       !gains_privileges(path);
}

char *program_explain_sampling(const char *name, const char *obstacle)
{
	return text_format("%s is only sampled from outside, with no MPI calls or waits: %s", name,
			   obstacle);
}

int program_failure_status(int failure)
{
	return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

struct error *program_failure(const char *name, int failure)
{
	return error_new("cannot run %s: %s", name,
			 failure == ENOENT ? "its interpreter or loader does not exist"
					   : strerror(failure));
}
