/* Which files make up a TAU profile: one for each thread and metric. */
#include <string.h>
#include <unistd.h>

#include "import/profile.h"
#include "import/profiles/profiles.h"
#include "import/signature.h"
#include "import/text_file.h"

struct thread_file {
	char *path;
	unsigned node, context, thread;
	bool is_first; /* of its thread */
	size_t location;
};

typedef VECTOR(struct thread_file) file_list;

static void files_release(file_list *files)
{
	vector_each(file, files)
		free(file->path);
	vector_release(files);
}

/* `gzip -k` leaves both, and they would count twice. */
static bool is_only_packed(const char *path, const char *suffix)
{
	scoped(free_pointer) char *plain = text_format("%.*s", (int)(suffix - path), path);

	return strcmp(suffix, ".gz") == 0 && access(plain, F_OK) != 0;
}

static void add_if_profile(file_list *files, const char *path)
{
	struct thread_file file = { 0 };
	const char *name = basename(path);
	int length = 0;

	// NOLINTNEXTLINE(cert-err34-c): nine digits cannot overflow
	sscanf(name, "profile.%9u.%9u.%9u%n", &file.node, &file.context, &file.thread, &length);
	if (!length || (name[length] && !is_only_packed(path, name + length)))
		return;
	file.path = text_copy(path);
	vector_push(files, file);
}

static void list_files(file_list *files, const char *directory, bool descend)
{
	scoped(listing_release) DIR *listing = opendir(directory);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		scoped(free_pointer) char *path = text_format("%s/%s", directory, entry->d_name);
		if (descend && starts_with(entry->d_name, "MULTI__"))
			list_files(files, path, false);
		else
			add_if_profile(files, path);
	}
}

static file_list find_files(const char *path)
{
	file_list files = { 0 };

	list_files(&files, path, false);
	if (!files.count)
		list_files(&files, path, true);
	if (!files.count)
		add_if_profile(&files, path);
	return files;
}

bool tau_recognises(const char *path, const struct stat *status UNUSED)
{
	scoped(files_release) file_list files = find_files(path);

	return files.count;
}

static int compare_threads(const struct thread_file *a, const struct thread_file *b)
{
	if (a->node != b->node)
		return COMPARE(a->node, b->node);
	return COMPARE(map_pair(a->context, a->thread), map_pair(b->context, b->thread));
}

/* TAU's own clock comes first, so that it is the one that becomes `time`. */
static int compare_files(const void *left, const void *right)
{
	const struct thread_file *a = left, *b = right;
	int order = compare_threads(a, b);

	if (!order)
		order = COMPARE(!strstr(a->path, "MULTI__TIME/"), !strstr(b->path, "MULTI__TIME/"));
	return order ? order : strcmp(a->path, b->path);
}

struct error *tau_import(struct result *result, const char *path,
			 const struct import_options *options UNUSED)
{
	scoped(files_release) file_list files = find_files(path);
	scoped(free_pointer) location_id *ids = NULL;
	uint32_t thread = 0;

	vector_sort(&files, compare_files);
	vector_each(file, &files) {
		file->is_first = file == files.items || compare_threads(file - 1, file);
		/* A number that repeats is raised, so further contexts follow the first. */
		if (!file->context || file == files.items || file[-1].node != file->node)
			thread = file->thread;
		if (file->is_first)
			vector_push(&result->locations, (struct location){ file->node, thread });
		file->location = result->locations.count - 1;
	}
	TRY(profile_order_locations(result, &ids));
	vector_each(file, &files) {
		scoped(mapped_file_release) struct mapped_file contents = { 0 };
		struct error *err = text_file_open(&contents, file->path)
					    ?: tau_decode(result, contents, ids[file->location],
							  file->is_first);
		if (err)
			return strcmp(path, file->path)
				       ? error_wrap(err, "%s", file->path + strlen(path) + 1)
				       : err;
	}
	return NULL;
}
