#include "format/experiment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "format/build_id.h"
#include "format/decode.h"
#include "format/release.h"

#define MANIFEST_TITLE "tarry experiment"
enum {
	MANIFEST_SIZE_LIMIT = 16 << 20
};

/* The rest of the line that starts with `key` and a space, or "". The caller frees it. */
static char *manifest_value(const char *text, const char *key)
{
	scoped(free_pointer) char *start = text_format("\n%s ", key);
	const char *line = strstr(text, start);
	const char *value = line ? line + strlen(start) : "";

	return text_format("%.*s", (int)strcspn(value, "\r\n"), value);
}

static uint64_t manifest_number(const char *text, const char *key)
{
	scoped(free_pointer) char *value = manifest_value(text, key);
	return strtoull(value, NULL, 10);
}

struct error *manifest_read(struct manifest *manifest, const char *directory)
{
	scoped(free_pointer) char *path = text_format("%s/" EXPERIMENT_MANIFEST, directory);
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	*manifest = (struct manifest){ 0 };
	if (access(path, F_OK) && (errno == ENOENT || errno == ENOTDIR))
		return error_new("%s is not a tarry experiment: it has no " EXPERIMENT_MANIFEST,
				 directory);
	TRY(mapped_file_open(&file, path));

	scoped(free_pointer) char *text =
		text_format("\n%.*s", (int)MIN(file.size, MANIFEST_SIZE_LIMIT),
			    file.bytes ? (const char *)file.bytes : "");
	uint64_t version = manifest_number(text, MANIFEST_TITLE);
	if (!version)
		return error_new("%s is not a tarry experiment: its " EXPERIMENT_MANIFEST
				 " lacks the line '" MANIFEST_TITLE " VERSION'",
				 directory);
	manifest->start_unix_ns = manifest_number(text, "start");
	if (version > EXPERIMENT_VERSION) {
		scoped(free_pointer) char *release = manifest_value(text, "release");
		return error_wrap(newer_format(version, release, EXPERIMENT_VERSION),
				  "cannot read %s", directory);
	}
	manifest->launch = manifest_value(text, "launch");
	manifest->command = manifest_value(text, "command");
	manifest->job = manifest_value(text, "job");
	manifest->collector_count = manifest_number(text, "collectors");
	return NULL;
}

static void print_line(FILE *stream, const char *key, const char *value)
{
	fprintf(stream, "%s ", key);
	for (; *value; value++)
		fputc(*value == '\n' || *value == '\r' ? ' ' : *value, stream);
	fputc('\n', stream);
}

struct error *manifest_write(const struct manifest *manifest, const char *directory)
{
	scoped(free_pointer) char *path = text_format("%s/" EXPERIMENT_MANIFEST, directory);
	scoped(output_file_release) struct output_file file = { 0 };

	TRY(output_file_open(&file, path));
	fprintf(file.stream, MANIFEST_TITLE " %d\nstart %" PRIu64 "\ncollectors %" PRIu32 "\n",
		EXPERIMENT_VERSION, manifest->start_unix_ns, manifest->collector_count);
	print_line(file.stream, "release", this_release);
	print_line(file.stream, "launch", manifest->launch);
	print_line(file.stream, "job", manifest->job);
	print_line(file.stream, "command", manifest->command);
	return output_file_commit(&file);
}

void manifest_release(struct manifest *manifest)
{
	free(manifest->launch);
	free(manifest->command);
	free(manifest->job);
	*manifest = (struct manifest){ 0 };
}

char *experiment_module_path(const struct record *module, struct binary_identity *identity)
{
	size_t id_size = module->field[1];

	if (id_size > BUILD_ID_LIMIT || id_size >= module->blob_size)
		return NULL;
	*identity = (struct binary_identity){ module->blob, id_size, module->field[2],
					      module->field[3] };
	return text_format("%.*s", (int)(module->blob_size - id_size),
			   (const char *)module->blob + id_size);
}

char *experiment_binary_name(const struct binary_identity *identity)
{
	if (!identity->build_id_size)
		return text_format("%" PRIu64 "-%" PRIu64, identity->file_size, identity->mtime_ns);

	char *name = allocate(2 * identity->build_id_size + 1, 1);
	for (size_t i = 0; i < identity->build_id_size; i++)
		sprintf(name + 2 * i, "%02x", identity->build_id[i]);
	return name;
}

bool experiment_is_data_file(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return *name != '.' && suffix && strcmp(suffix, EXPERIMENT_DATA_SUFFIX) == 0;
}

/* Opening makes an NFS client ask the server. */
uint64_t experiment_count_marks(const char *directory, const char *name)
{
	scoped(free_pointer) char *path = text_format("%s/%s", directory, name);
	scoped(descriptor_release) int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	return file < 0 || fstat(file, &status) ? 0 : status.st_size;
}

char *experiment_split_dwarf_path(const char *copy, uint64_t unit_id)
{
	return text_format("%s-%016" PRIx64 ".dwo", copy, unit_id);
}
