#include "report/provenance.h"

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/progress.h"
#include "format/experiment.h"

enum {
	/* Collectors write twice a second, so a longer silence is a job that was killed. */
	SILENCE_SECONDS = 3,
	READ_SIZE = 1 << 16,
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return hash_bytes(hash, text, strlen(text));
}

static const char *next_measured_file(DIR *listing)
{
	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (experiment_is_data_file(entry->d_name) ||
		    !strcmp(entry->d_name, EXPERIMENT_MANIFEST) ||
		    !strcmp(entry->d_name, EXPERIMENT_FINISHED))
			return entry->d_name;
	return NULL;
}

/* Files are hashed one by one and the hashes added, so the order of the listing does not matter. */
struct survey experiment_survey(const char *directory)
{
	scoped(listing_release) DIR *listing = opendir(directory);
	struct survey survey = { 0 };
	time_t newest = 0;

	for (const char *name; (name = next_measured_file(listing));) {
		struct stat status;
		if (fstatat(dirfd(listing), name, &status, 0))
			continue;
		const uint64_t marks[] = { status.st_size, timespec_ns(status.st_mtim),
					   timespec_ns(status.st_ctim) };
		survey.stamp += hash_bytes(hash_text(0, name), marks, sizeof marks);
		survey.bytes += status.st_size;
		survey.data_files += experiment_is_data_file(name);
		newest = MAX(newest, status.st_mtime);
	}
	survey.growing = experiment_count_marks(directory, EXPERIMENT_FINISHED) <
				 MAX(survey.data_files,
				     experiment_count_marks(directory, EXPERIMENT_STARTED)) &&
			 time(NULL) - newest < SILENCE_SECONDS;
	return survey;
}

static uint64_t file_digest(DIR *listing, const char *name, uint8_t *block)
{
	scoped(descriptor_release) int descriptor =
		openat(dirfd(listing), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint64_t hash = hash_text(0, name);
	struct stat status;

	if (descriptor < 0 || fstat(descriptor, &status) || !S_ISREG(status.st_mode))
		return hash;
	for (ssize_t size; (size = read(descriptor, block, READ_SIZE)) > 0;) {
		hash = XXH3_64bits_withSeed(block, size, hash);
		progress_advance(size);
	}
	return hash;
}

uint64_t experiment_digest(const char *directory, const struct survey *survey)
{
	scoped(listing_release) DIR *listing = opendir(directory);
	scoped(free_pointer) uint8_t *block = allocate(READ_SIZE, 1);
	uint64_t digest = 0;

	progress_begin("identifying the data", survey->bytes);
	for (const char *name; (name = next_measured_file(listing));)
		digest += file_digest(listing, name, block);
	progress_end();
	return digest;
}

/* The program's notes hold its build id. It is the first object listed. */
static int hash_own_notes(struct dl_phdr_info *program, size_t size, void *sum)
{
	uint64_t *hash = sum;

	(void)size;
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		if (segment->p_type == PT_NOTE)
			*hash = hash_bytes(*hash, (void *)(program->dlpi_addr + segment->p_vaddr),
					   segment->p_filesz);
	}
	return 1;
}

uint64_t recipe_of(const struct input_options *options)
{
	const struct analysis_options *analysis = &options->analysis;
	const uint32_t switches[] = { analysis->time_correction, analysis->classic,
				      analysis->skip_causes, analysis->skip_critical_path };
	uint64_t hash = hash_bytes(hash_text(0, TARRY_VERSION), switches, sizeof switches);

	dl_iterate_phdr(hash_own_notes, &hash);
	vector_each(path, &options->import.search_paths)
		hash = hash_text(hash, *path);
	return hash;
}
