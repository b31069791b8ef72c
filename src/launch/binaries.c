#include "launch/binaries.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "format/experiment.h"

/* Larger files are linked where that is possible: a linker replaces its output, so the link holds.
 */
enum {
	COPY_SIZE_LIMIT = 16 << 20
};

static bool is_installed(const char *path)
{
	static const char *const roots[] = { "/usr/",  "/lib/", "/lib64/", "/bin/",
					     "/sbin/", "/opt/", "/nix/",   "/gnu/" };
	static const char *const managers[] = { "/site-packages/", "/dist-packages/",
						"/opt/spack/" };

	for (size_t i = 0; i < COUNT_OF(roots); i++)
		if (strncmp(path, roots[i], strlen(roots[i])) == 0)
			return true;
	for (size_t i = 0; i < COUNT_OF(managers); i++)
		if (strstr(path, managers[i]))
			return true;
	return false;
}

/* Of all the collectors of a launch, the one that creates the file fills it. */
static int create_if_first(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* The kernel gives the collector the same image as the program. Its section headers come last. */
static void keep_vdso(const char *target)
{
	const ElfW(Ehdr) *elf = (const void *)getauxval(AT_SYSINFO_EHDR);
	scoped(descriptor_release) int out = elf ? create_if_first(target) : -1;

	if (out < 0)
		return;
	ssize_t size = elf->e_shoff + elf->e_shnum * elf->e_shentsize;
	if (write(out, elf, size) != size)
		unlink(target);
}

static void keep_file(int in, const struct stat *status, const char *source, const char *target)
{
	if (status->st_size > COPY_SIZE_LIMIT &&
	    linkat(AT_FDCWD, source, AT_FDCWD, target, AT_SYMLINK_FOLLOW) == 0)
		return;

	scoped(descriptor_release) int out = create_if_first(target);
	off_t done = 0;
	if (out < 0)
		return;
	while (done < status->st_size && sendfile(out, in, &done, status->st_size - done) > 0)
		;
	/* Without a build id, the time is part of its identity. */
	if (done != status->st_size ||
	    futimens(out, (struct timespec[]){ status->st_atim, status->st_mtim }))
		unlink(target);
}

void binaries_keep(const char *experiment, const struct record *module)
{
	struct binary_identity identity;
	struct stat status;
	scoped(free_pointer) char *source = experiment_module_path(module, &identity);
	if (!source || is_installed(source))
		return;

	scoped(free_pointer) char *directory = text_format("%s/" EXPERIMENT_BINARIES, experiment);
	scoped(free_pointer) char *name = experiment_binary_name(&identity);
	scoped(free_pointer) char *target = text_format("%s/%s", directory, name);
	if (access(target, F_OK) == 0)
		return;
	mkdir(directory, 0777);
	if (strcmp(source, "[vdso]") == 0) {
		keep_vdso(target);
		return;
	}

	scoped(descriptor_release) int in = open(source, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (in >= 0 && fstat(in, &status) == 0 && S_ISREG(status.st_mode) &&
	    status.st_uid == geteuid() && timespec_ns(status.st_mtim) == identity.mtime_ns)
		keep_file(in, &status, source, target);
}
