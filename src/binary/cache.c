#include "binary/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	DIRECTORY_BUDGET = 256 << 20,
	FILE_LIMIT = 500,
	WRITE_SIZE = 128 << 10,
	COST_OF_A_FILE_NS = 2000000, /* besides about 1 ns for each byte */
};

#define SUFFIX ".outlines"

/* The file is a count, that many entries in order of `start`, and the outlines. */
struct entry {
	uint64_t start, offset, size, checksum;
};

static char *cache_directory(void)
{
	const char *root = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (root && *root == '/')
		return text_format("%s/tarry", root);
	return home && *home == '/' ? text_format("%s/.cache/tarry", home) : NULL;
}

/* Stripping and dwz keep the build id. And another build of tarry may analyse differently. */
static uint64_t circumstances(const struct image *image)
{
	struct stat program = { 0 };

	stat("/proc/self/exe", &program);
	uint64_t facts[] = { program.st_size, timespec_ns(program.st_mtim),
			     cursor_left(&image->file.bytes),
			     cursor_left(&image->debug_file.bytes) };
	return hash_bytes(0, facts, sizeof facts);
}

void cache_open(struct cache *cache, const struct image *image)
{
	scoped(free_pointer) char *directory = cache_directory();
	scoped(free_pointer) char *id = build_id_text(image->file.build_id);

	*cache = (struct cache){ 0 };
	if (!directory || !image->file.build_id.size || !image->dwarf.file)
		return;
	cache->path = text_format("%s/%s-%016" PRIx64 SUFFIX, directory, id, circumstances(image));

	struct error *err = mapped_file_open(&cache->file, cache->path);
	if (err)
		error_free(err);
}

static const struct entry *stored_entries(const struct cache *cache, size_t *count)
{
	struct cursor file = cursor_over(cache->file.bytes, cache->file.size);

	*count = cursor_unsigned(&file, sizeof(uint64_t));
	if (*count > cursor_left(&file) / sizeof(struct entry))
		*count = 0;
	return (const struct entry *)file.at;
}

static const struct outline *stored_outline(const struct cache *cache, const struct entry *entry)
{
	struct cursor file = cursor_over(cache->file.bytes, cache->file.size);

	cursor_bytes(&file, entry->offset);
	const uint8_t *bytes = cursor_bytes(&file, entry->size);
	if (!bytes || entry->size < sizeof(struct outline) || entry->offset % 8 ||
	    hash_bytes(entry->start, bytes, entry->size) != entry->checksum)
		return NULL;
	return (const struct outline *)bytes;
}

const struct outline *cache_find(struct cache *cache, uint64_t start)
{
	uint64_t *known = map_slot(&cache->outlines, 0, start);

	if (!*known && cache->file.size) {
		size_t count;
		const struct entry *entries = stored_entries(cache, &count);
		count = count_up_to(entries, count, sizeof *entries, start);
		if (count && entries[count - 1].start == start)
			*known = (uintptr_t)stored_outline(cache, &entries[count - 1]);
	}
	return (const struct outline *)(uintptr_t)*known;
}

void cache_add(struct cache *cache, struct outline *outline, uint64_t cost_ns)
{
	*map_slot(&cache->outlines, 0, outline_nodes(outline)->address) = (uintptr_t)outline;
	vector_push(&cache->fresh, outline);
	cache->fresh_cost_ns += cost_ns;
	cache->fresh_size += outline->size;
}

static void write_outlines(FILE *stream, const struct address_index *all)
{
	uint64_t count = all->entries.count, offset = sizeof count + count * sizeof(struct entry);

	fwrite(&count, sizeof count, 1, stream);
	vector_each(item, &all->entries) {
		const struct outline *outline = (const struct outline *)(uintptr_t)item->value;
		struct entry entry = { item->address, offset, outline->size,
				       hash_bytes(item->address, outline, outline->size) };
		fwrite(&entry, sizeof entry, 1, stream);
		offset += outline->size;
	}
	vector_each(item, &all->entries) {
		const struct outline *outline = (const struct outline *)(uintptr_t)item->value;
		fwrite(outline, outline->size, 1, stream);
	}
}

static struct error *write_file(struct cache *cache)
{
	scoped(address_index_release) struct address_index all = { 0 };
	scoped(free_pointer) char *buffer = reallocate(NULL, WRITE_SIZE, 1);
	scoped(output_file_release) struct output_file file = { 0 };
	size_t count = 0;
	const struct entry *entries = cache->file.size ? stored_entries(cache, &count) : NULL;

	TRY(output_file_open(&file, cache->path));
	setvbuf(file.stream, buffer, _IOFBF, WRITE_SIZE);
	for (size_t i = 0; i < count; i++)
		cache_find(cache, entries[i].start);
	for (size_t i = 0; i < cache->outlines.capacity; i++) {
		const struct map_entry *known = &cache->outlines.entries[i];
		if (known->first != MAP_VACANT && known->value)
			address_index_add(&all, known->second, known->value);
	}
	address_index_sort(&all);
	write_outlines(file.stream, &all);
	return output_file_commit(&file);
}

struct kept_file {
	uint64_t mtime_ns, size;
	char name[NAME_MAX + 1];
};

static int newest_first(const void *a, const void *b)
{
	return COMPARE(((const struct kept_file *)b)->mtime_ns,
		       ((const struct kept_file *)a)->mtime_ns);
}

static void keep_to_budget(const char *path)
{
	scoped(vector_release) VECTOR(struct kept_file) files = { 0 };
	DIR *directory = opendir(path);
	uint64_t total = 0;
	struct stat status;

	if (!directory)
		return;
	for (struct dirent *entry; (entry = readdir(directory));) {
		if (!strstr(entry->d_name, SUFFIX) ||
		    fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		struct kept_file file = { timespec_ns(status.st_mtim), status.st_size };
		snprintf(file.name, sizeof file.name, "%s", entry->d_name);
		vector_push(&files, file);
	}
	vector_sort(&files, newest_first);
	vector_each(file, &files)
		if ((total += file->size) > DIRECTORY_BUDGET || file - files.items >= FILE_LIMIT)
			unlinkat(dirfd(directory), file->name, 0);
	closedir(directory);
}

void cache_save(struct cache *cache)
{
	uint64_t size = cache->file.size + cache->fresh_size;

	if (!cache->path || cache->fresh_cost_ns < COST_OF_A_FILE_NS + size ||
	    size > DIRECTORY_BUDGET / 2)
		return;

	scoped(free_pointer) char *directory = dirname(text_copy(cache->path));
	scoped(free_pointer) char *root = text_copy(directory);
	mkdir(dirname(root), 0700);
	mkdir(directory, 0700);

	struct error *err = write_file(cache);
	if (err)
		error_free(err);
	keep_to_budget(directory);
}

void cache_release(struct cache *cache)
{
	vector_each(outline, &cache->fresh)
		free(*outline);
	vector_release(&cache->fresh);
	map_release(&cache->outlines);
	mapped_file_release(&cache->file);
	free(take(&cache->path));
}
