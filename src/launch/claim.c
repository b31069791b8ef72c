#include "launch/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "format/experiment.h"

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-."

enum {
	NAP_US = 2000,
	LATE_START_US = 1000 * 1000,
	LISTED_RANK_LIMIT = 512,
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
			 strncmp(entry->d_name, prefix, strlen(prefix)) != 0;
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

	/* If this rank has a file already, a script of the same launch is on its next run. */
	claim->data_path =
		text_format("%s/%" PRIu32 EXPERIMENT_DATA_SUFFIX, claim->directory, place->rank);
	claim->data_file = open(claim->data_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (claim->data_file >= 0 || errno == EEXIST)
		return NULL;

	struct error *err = error_errno("cannot create %s", claim->data_path);
	claim_withdraw(claim);
	return err;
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

	unlink(claim->data_path);
	if (!count_other_entries(claim->directory, EXPERIMENT_MANIFEST)) {
		unlink(manifest);
		rmdir(claim->directory);
	}
}

static off_t count_data_files(const char *directory)
{
	scoped(listing_release) DIR *listing = opendir(directory);
	off_t count = 0;

	for (struct dirent *entry; listing && (entry = readdir(listing));)
		count += fnmatch("*" EXPERIMENT_DATA_SUFFIX, entry->d_name, 0) == 0;
	return count;
}

/* Some ranks may run without tarry, or elsewhere. Others may just not have started yet. */
static bool is_last(const struct claim *claim, const struct place *place, off_t finished)
{
	if (finished == place->size)
		return true;
	if (place->size > LISTED_RANK_LIMIT || count_data_files(claim->directory) != finished)
		return false;
	usleep(LATE_START_US);
	return count_data_files(claim->directory) == finished;
}

bool claim_finish(const struct claim *claim, const struct place *place, bool was_killed,
		  bool wants_to_speak)
{
	scoped(free_pointer) char *path = text_format("%s/" EXPERIMENT_FINISHED, claim->directory);
	scoped(descriptor_release) int file =
		open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);

	if (file < 0 || write(file, was_killed ? "!" : ".", 1) != 1 || !place->size ||
	    !wants_to_speak)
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
