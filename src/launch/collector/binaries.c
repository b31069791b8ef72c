#include "launch/collector/binaries.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/text_list.h"
#include "format/experiment.h"
#include "host/helper.h"
#include "launch/mapped_elf.h"

/* Larger files get a hard link if possible. A linker replaces its output, so the link holds. */
enum {
	COPY_SIZE_LIMIT = 16 << 20
};

/* The copies that this process has made of binaries with split DWARF. */
static text_list split_copies;

static bool is_installed(const char *path)
{
	static const char *const roots[] = { "/usr/",  "/lib/", "/lib64/", "/bin/",
					     "/sbin/", "/opt/", "/nix/",   "/gnu/" };
	static const char *const managers[] = { "/site-packages/", "/dist-packages/",
						"/opt/spack/" };

	for (size_t i = 0; i < COUNT_OF(roots); i++)
		if (starts_with(path, roots[i]))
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

/* Returns true if this call has kept the file. */
static bool keep_file(int in, const struct stat *status, const char *source, const char *target)
{
	if (status->st_size > COPY_SIZE_LIMIT &&
	    linkat(AT_FDCWD, source, AT_FDCWD, target, AT_SYMLINK_FOLLOW) == 0)
		return true;

	scoped(descriptor_release) int out = create_if_first(target);
	off_t done = 0;
	if (out < 0)
		return false;
	while (done < status->st_size && sendfile(out, in, &done, status->st_size - done) > 0)
		;
	/* Without a build id, the time is part of its identity. */
	if (done == status->st_size &&
	    futimens(out, (struct timespec[]){ status->st_atim, status->st_mtim }) == 0)
		return true;
	unlink(target);
	return false;
}

/* Analysis checks that it belongs. Of two candidates, the older is likely a leftover. */
static char *find_debug_file(const char *binary_path, const char *link)
{
	static const char *const places[] = { "", ".debug/" };
	scoped(free_pointer) char *directory = realpath(binary_path, NULL);
	char *newest = NULL;
	uint64_t newest_ns = 0;
	struct stat status;

	if (!directory)
		return NULL;
	*strrchr(directory, '/') = 0;
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		scoped(free_pointer) char *path =
			text_format("%s/%s%s", directory, places[i], link);
		if (stat(path, &status) || timespec_ns(status.st_mtim) < newest_ns)
			continue;
		newest_ns = timespec_ns(status.st_mtim);
		free(newest);
		newest = take(&path);
	}
	return newest;
}

static bool is_own_file(int in, struct stat *status)
{
	return in >= 0 && fstat(in, status) == 0 && S_ISREG(status->st_mode) &&
	       status->st_uid == geteuid();
}

static void keep_if_own(const char *source, const char *target)
{
	scoped(descriptor_release) int in = open(source, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (is_own_file(in, &status))
		keep_file(in, &status, source, target);
}

/* It is the copy that is read, since a rebuild may cut the original short while it is mapped. */
static void keep_debug_information(const char *binary_path, const char *copy)
{
	scoped(mapped_file_release) struct mapped_file contents = { 0 };

	error_free(mapped_file_open(&contents, copy));
	scoped(free_pointer) char *link = elf_find_debug_link(&contents);
	scoped(free_pointer) char *source =
		link && !strchr(link, '/') ? find_debug_file(binary_path, link) : NULL;
	scoped(free_pointer) char *target = text_format("%s" EXPERIMENT_DEBUG_SUFFIX, copy);

	if (source)
		keep_if_own(source, target);
	if (!elf_may_have_split_dwarf(&contents))
		return;
	scoped(free_pointer) char *package = text_format("%s.dwp", binary_path);
	scoped(free_pointer) char *kept_package = text_format("%s.dwp", copy);
	keep_if_own(package, kept_package);
	vector_push(&split_copies, text_copy(copy));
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
	if (is_own_file(in, &status) && timespec_ns(status.st_mtim) == identity.mtime_ns &&
	    keep_file(in, &status, source, target))
		keep_debug_information(source, target);
}

/* Only DWARF names the files, so the analysis program is asked for them. */
static void keep_split_files(const char *copy)
{
	scoped(vector_release) byte_vector answer = { 0 };
	struct error *err = helper_ask("--split-dwarf", &(name_list){ &copy, 1 }, NULL, &answer);

	for (char *rest = err ? NULL : answer.items, *line;
	     (line = strsep(&rest, "\n")) && *line;) {
		scoped(free_pointer) char *target =
			experiment_split_dwarf_path(copy, strtoull(line, &line, 16));
		keep_if_own(line + (*line == ' '), target);
	}
	error_free(err);
}

void binaries_keep_split_dwarf(void)
{
	vector_each(copy, &split_copies)
		keep_split_files(*copy);
	text_list_release(&split_copies);
}
