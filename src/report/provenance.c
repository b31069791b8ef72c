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
#include "format/release.h"

enum {
	/* Collectors write twice a second, so a longer silence is a job that was killed. */
	SILENCE_SECONDS = 3,
	DIGEST_PIECE_SIZE = 1 << 16, /* stored digests depend on it */
	RECIPE_OPTION_BITS = 16,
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

/* Only the end of the file makes a piece short, however the file system hands it out. */
static size_t read_piece(int descriptor, uint8_t *piece)
{
	size_t size = 0;

	for (ssize_t more; (more = read(descriptor, piece + size, DIGEST_PIECE_SIZE - size)) > 0;)
		if ((size += more) == DIGEST_PIECE_SIZE)
			break;
	return size;
}

static uint64_t file_digest(DIR *listing, const char *name, uint8_t *piece)
{
	scoped(descriptor_release) int descriptor =
		openat(dirfd(listing), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint64_t hash = hash_text(0, name);
	struct stat status;

	if (descriptor < 0 || fstat(descriptor, &status) || !S_ISREG(status.st_mode))
		return hash;
	for (size_t size; (size = read_piece(descriptor, piece));) {
		hash = XXH3_64bits_withSeed(piece, size, hash);
		progress_advance(size);
	}
	return hash;
}

uint64_t experiment_digest(const char *directory, const struct survey *survey)
{
	scoped(listing_release) DIR *listing = opendir(directory);
	scoped(free_pointer) uint8_t *piece = allocate(DIGEST_PIECE_SIZE, 1);
	uint64_t digest = 0;

	progress_begin("identifying the data", survey->bytes);
	for (const char *name; (name = next_measured_file(listing));)
		digest += file_digest(listing, name, piece);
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

/* These bits are stored, and later releases compare them with their own. */
static uint16_t option_bits(const struct input_options *options)
{
	const struct analysis_options *analysis = &options->analysis;

	return (analysis->time_correction == TIME_CORRECT_ALWAYS) |
	       (analysis->time_correction == TIME_CORRECT_NEVER) << 1 | analysis->classic << 2 |
	       analysis->skip_causes << 3 | analysis->skip_critical_path << 4;
}

uint64_t recipe_of(const struct input_options *options)
{
	uint64_t hash = hash_text(0, this_release);

	dl_iterate_phdr(hash_own_notes, &hash);
	vector_each(path, &options->import.search_paths)
		hash = hash_text(hash, *path);
	return hash << RECIPE_OPTION_BITS | option_bits(options);
}

bool recipe_has_options(uint64_t recipe, const struct input_options *options)
{
	return (uint16_t)recipe == option_bits(options);
}

/* Installing a file keeps the time of its making, so the time of its last change of status counts.
 */
static bool has_changed(const struct result *result, string_id file)
{
	const char *path = tree_text(&result->tree, file);
	struct stat status;

	return *path == '/' &&
	       (stat(path, &status) || timespec_ns(status.st_ctim) > result->facts.start_unix_ns);
}

bool result_outlives_its_files(const struct result *result)
{
	scoped(map_release) struct map seen = { 0 };

	vector_each(frame, &result->tree.frames)
		if (frame->paradigm != PARADIGM_TARRY && !(*map_slot(&seen, frame->module, 0))++ &&
		    has_changed(result, frame->module))
			return true;
	vector_each(line, &result->source_lines)
		if (!(*map_slot(&seen, line->file, 0))++ && has_changed(result, line->file))
			return true;
	return false;
}
