#include "launch/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/system_file.h"
#include "base/text.h"
#include "format/experiment.h"
#include "format/reader.h"

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-."

enum {
	NAP_US = 2000,
	LATE_START_US = 1000 * 1000,
	LISTED_RANK_LIMIT = 512,
	OWN_FILE_RANK_LIMIT = 8,
	NAPS_FOR_MANIFEST = 1000,
	NAPS_PER_RANK = 2,
	NAP_LIMIT = 15000,
	RUNS_PER_LAUNCH_LIMIT = 100000,
	NAME_LIMIT = 40
};

static void print_quoted(FILE *stream, const char *word)
{
	if (*word && !word[strspn(word, PLAIN_CHARACTERS "/=:,@%")]) {
		fputs(word, stream);
		return;
	}
	fputc('\'', stream);
	for (; *word; word++)
		fprintf(stream, *word == '\'' ? "'\\'%c" : "%c", *word);
	fputc('\'', stream);
}

static struct error *write_manifest(const char *directory, const struct place *place,
				    char **command)
{
	scoped(manifest_release) struct manifest manifest = {
		.launch = text_format("%016" PRIx64, place->launch),
		.job = place_batch_job(),
		.start_unix_ns = clock_ns(CLOCK_REALTIME),
		.collector_count = place->size,
	};
	size_t size;
	FILE *stream = open_memstream(&manifest.command, &size);

	if (!stream)
		return error_errno("cannot describe the command");
	for (char **word = command; *word; word++) {
		fputs(word == command ? "" : " ", stream);
		print_quoted(stream, *word);
	}
	fclose(stream);
	return manifest_write(&manifest, directory);
}

/* The entries whose names do not start with `prefix`. Listing also refreshes an NFS client. */
static size_t count_other_entries(const char *directory, const char *prefix)
{
	DIR *listing = opendir(directory);
	size_t count = !listing;

	for (struct dirent *entry; listing && !count && (entry = readdir(listing));)
		count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
			 !starts_with(entry->d_name, prefix);
	if (listing)
		closedir(listing);
	return count;
}

/* Another process of the launch may have made the directory and not yet its manifest. */
static bool belongs_to_launch(const char *directory, const struct place *place)
{
	uint64_t naps =
		place->size == 1
			? 0
			: MIN(NAPS_FOR_MANIFEST + (uint64_t)NAPS_PER_RANK * place->size, NAP_LIMIT);

	for (;; usleep(NAP_US)) {
		scoped(manifest_release) struct manifest manifest = { 0 };
		bool last_try = !naps-- || count_other_entries(directory, EXPERIMENT_MANIFEST);
		struct error *err = manifest_read(&manifest, directory);
		if (!err)
			return strtoull(manifest.launch, NULL, 16) == place->launch;
		error_free(err);
		if (last_try)
			return false;
	}
}

/*
 * Appending is atomic among the processes that see a file through one mount of one kernel, even
 * on NFS, so those are the ones that get the same name.
 */
static char *machine_file_path(const char *directory)
{
	scoped(free_pointer) char *boot = system_file_line("/proc/sys/kernel/random/boot_id");
	struct utsname system = { 0 };
	struct stat status = { 0 };

	uname(&system);
	stat(directory, &status);
	uint64_t mount = hash_bytes(status.st_dev, boot, strlen(boot));
	mount = hash_bytes(mount, system.nodename, strlen(system.nodename));
	return text_format("%s/%.*s-%08" PRIx32 EXPERIMENT_DATA_SUFFIX, directory,
			   (int)strspn(system.nodename, PLAIN_CHARACTERS) *
				   (*system.nodename != '.'),
			   system.nodename, (uint32_t)mount);
}

/* An earlier run of this rank has left chunks, and one that still goes on holds the lock. */
static bool is_first_run_of_rank(const struct claim *claim, const struct place *place)
{
	struct stat status = { 0 };

	fstat(claim->data_file, &status);
	scoped(free_pointer) char *seat =
		text_format("rank %" PRIu32 " in file %ju", place->rank, (uintmax_t)status.st_ino);
	return place_is_first_to(place, seat) &&
	       !data_file_has_collector(claim->data_path, place->rank);
}

/* If this rank has data here already, a script of the same launch is on its next run. */
static struct error *open_data_file(struct claim *claim, const struct place *place)
{
	claim->is_shared = place->size > OWN_FILE_RANK_LIMIT ||
			   (!place->size && place->rank >= OWN_FILE_RANK_LIMIT);
	claim->data_path = claim->is_shared ? machine_file_path(claim->directory)
					    : text_format("%s/%" PRIu32 EXPERIMENT_DATA_SUFFIX,
							  claim->directory, place->rank);
	claim->data_file = open(
		claim->data_path,
		O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | (claim->is_shared ? 0 : O_EXCL), 0666);
	if (claim->data_file < 0 && errno != EEXIST) {
		struct error *err = error_errno("cannot create %s", claim->data_path);
		claim_withdraw(claim);
		return err;
	}
	if (claim->is_shared && !is_first_run_of_rank(claim, place)) {
		close(claim->data_file);
		claim->data_file = -1;
	}
	return NULL;
}

/* Leaves `claim->data_file` negative if the directory is somebody else's. */
static struct error *try_directory(struct claim *claim, const struct place *place, char **command)
{
	if (mkdir(claim->directory, 0777) == 0) {
		struct error *err = write_manifest(claim->directory, place, command);
		if (err) {
			rmdir(claim->directory);
			return err;
		}
	} else if (errno != EEXIST) {
		return error_errno("cannot create the experiment directory %s", claim->directory);
	} else if (!belongs_to_launch(claim->directory, place)) {
		return NULL;
	}
	return open_data_file(claim, place);
}

/* The ranks of one launch may run different programs, so only a lone one is named after it. */
static char *new_name(const struct place *place, const char *program, int run)
{
	const char *base = basename(program);
	int length = place->size == 1 ? MIN(strspn(base, PLAIN_CHARACTERS), NAME_LIMIT) : 0;
	scoped(free_pointer) char *name = text_format("tarry-%.*s%s%08" PRIx32, length, base,
						      length ? "-" : "", (uint32_t)place->launch);

	return run == 1 ? take(&name) : text_format("%s-%d", name, run);
}

struct error *claim_take(struct claim *claim, const struct place *place, const char *wanted,
			 char **command)
{
	for (int run = 1; run <= (wanted ? 1 : RUNS_PER_LAUNCH_LIMIT); run++) {
		claim_release(claim);
		claim->directory = wanted ? text_copy(wanted) : new_name(place, command[0], run);
		TRY(try_directory(claim, place, command));
		if (claim->data_file >= 0)
			return NULL;
	}
	return error_new("%s already exists, and tarry overwrites nothing: give a new name with -o",
			 claim->directory);
}

void claim_withdraw(struct claim *claim)
{
	scoped(free_pointer) char *manifest =
		text_format("%s/" EXPERIMENT_MANIFEST, claim->directory);

	if (!claim->is_shared)
		unlink(claim->data_path);
	if (!count_other_entries(claim->directory, EXPERIMENT_MANIFEST)) {
		unlink(manifest);
		rmdir(claim->directory);
	}
}

/* Returns the file, or -1. */
static int add_mark(const struct claim *claim, const char *name, char mark)
{
	scoped(free_pointer) char *path = text_format("%s/%s", claim->directory, name);
	int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);

	if (file < 0 || write(file, &mark, 1) == 1)
		return file;
	close(file);
	return -1;
}

void claim_start(const struct claim *claim)
{
	descriptor_release(&(int){ add_mark(claim, EXPERIMENT_STARTED, '.') });
}

/* Some ranks may run without tarry, or elsewhere. Others may just not have started yet. */
static bool is_last(const struct claim *claim, const struct place *place, uint64_t finished)
{
	if (finished == place->size)
		return true;
	if (place->size > LISTED_RANK_LIMIT ||
	    experiment_count_marks(claim->directory, EXPERIMENT_STARTED) != finished)
		return false;
	usleep(LATE_START_US);
	return experiment_count_marks(claim->directory, EXPERIMENT_STARTED) == finished;
}

bool claim_finish(const struct claim *claim, const struct place *place, bool was_killed,
		  bool wants_to_speak)
{
	scoped(descriptor_release) int file =
		add_mark(claim, EXPERIMENT_FINISHED, was_killed ? '!' : '.');

	if (file < 0 || !place->size || !wants_to_speak)
		return wants_to_speak && place->rank == 0;
	off_t earlier = lseek(file, 0, SEEK_CUR) - 1;
	if (earlier < 0 || (!was_killed && !is_last(claim, place, earlier + 1)))
		return false;

	scoped(free_pointer) char *marks = allocate(earlier + 1, 1);
	return pread(file, marks, earlier, 0) != earlier || !strchr(marks, '!');
}

void claim_release(struct claim *claim)
{
	if (claim->data_path)
		descriptor_release(&claim->data_file);
	free(claim->directory);
	free(claim->data_path); /* NOLINT(clang-analyzer-unix.Malloc): misses the reset below */
	*claim = (struct claim){ .data_file = -1 };
}
