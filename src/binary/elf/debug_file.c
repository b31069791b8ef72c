#include "binary/elf/debug_file.h"

#include <elfutils/debuginfod.h>
#include <libdeflate.h>
#include <libgen.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "binary/lazy_library.h"
#include "format/experiment.h"

#define SYSTEM_DEBUG_ROOT "/usr/lib/debug"

struct search {
	struct elf_file *found;
	struct build_id id;
	uint32_t checksum;	 /* of the whole file; counts where there is no build id */
	const char *link;	 /* the file's name, or NULL */
	const char *directory;	 /* of the file that holds the link */
	const char *binary_path; /* perhaps of a copy in an experiment; or NULL */
};

/* A link to another file: that file's name, and then what identifies its contents. */
struct link {
	const char *name; /* NULL if there is no link */
	struct cursor rest;
};

static struct link read_link(const struct elf_file *file, const char *section_name, size_t skipped)
{
	const struct section *section = elf_file_section(file, section_name);
	struct cursor rest = section ? section->bytes : cursor_over("", 0);

	cursor_bytes(&rest, skipped);
	const char *name = (const char *)cursor_bytes(
		&rest, strnlen((const char *)rest.at, cursor_left(&rest)) + 1);
	return (struct link){ name, rest };
}

/* DWARF 5's link to a supplementary file. That one has the same checksum, with an empty name. */
static struct link read_supplementary_link(const struct elf_file *file)
{
	struct link link = read_link(file, ".debug_sup", 3); /* after a version and a flag */

	cursor_uleb(&link.rest); /* the checksum's length */
	return link;
}

static struct build_id id_in(struct link link)
{
	return (struct build_id){ link.rest.at, cursor_left(&link.rest) };
}

static bool belongs(const struct search *search, const struct elf_file *file)
{
	if (!elf_file_has_dwarf(file) && !elf_file_section(file, ".debug_str") &&
	    !elf_file_section_of_type(file, SHT_SYMTAB))
		return false;
	if (search->id.size)
		return build_id_equal(search->id, file->build_id.size
							  ? file->build_id
							  : id_in(read_supplementary_link(file)));
	return libdeflate_crc32(0, file->bytes.at, cursor_left(&file->bytes)) == search->checksum;
}

/* Frees `path`. */
static bool try_path(const struct search *search, char *path)
{
	struct error *err = elf_file_open(search->found, path);

	free(path);
	if (err)
		error_free(err);
	else if (!belongs(search, search->found))
		elf_file_release(search->found);
	return search->found->elf;
}

static bool try_root(const struct search *search, const char *root)
{
	scoped(free_pointer) char *id = build_id_text(search->id);

	if (search->id.size &&
	    try_path(search, text_format("%s/.build-id/%.2s/%s.debug", root, id, id + 2)))
		return true;
	return search->link &&
	       (try_path(search, text_format("%s%s/%s", root, search->directory, search->link)) ||
		try_path(search, text_format("%s/%s", root, search->link)));
}

static bool try_roots(const struct search *search)
{
	const char *extra = getenv("TARRY_DEBUG_PATH");
	scoped(free_pointer) char *roots = text_format("%s:" SYSTEM_DEBUG_ROOT, extra ? extra : "");

	for (char *rest = roots, *root; (root = strsep(&rest, ":"));)
		if (*root && try_root(search, root))
			return true;
	return false;
}

static bool try_link(const struct search *search)
{
	if (!search->link)
		return false;
	if (search->link[0] == '/')
		return try_path(search, text_copy(search->link));
	return try_path(search, text_format("%s/%s", search->directory, search->link)) ||
	       try_path(search, text_format("%s/.debug/%s", search->directory, search->link));
}

static bool try_kept(const struct search *search)
{
	return search->link && search->binary_path &&
	       try_path(search, text_format("%s" EXPERIMENT_DEBUG_SUFFIX, search->binary_path));
}

static struct {
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_find_debuginfo) *find;
	__typeof__(debuginfod_end) *end;
} debuginfod;
static bool debuginfod_loaded;

static void load_debuginfod(void)
{
	static const char *const names[] = { "debuginfod_begin", "debuginfod_find_debuginfo",
					     "debuginfod_end" };

	debuginfod_loaded = lazy_library_load(DEBUGINFOD_SONAME, names, &debuginfod,
					      COUNT_OF(names), "DEBUGINFOD_URLS has no effect");
}

static bool try_servers(const struct search *search)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	char *path = NULL;

	if (!search->id.size || !servers || !*servers)
		return false;
	pthread_once(&once, load_debuginfod);

	debuginfod_client *client = debuginfod_loaded ? debuginfod.begin() : NULL;
	if (!client)
		return false;
	int descriptor = debuginfod.find(client, search->id.bytes, search->id.size, &path);
	debuginfod.end(client);
	if (descriptor < 0)
		return false;
	close(descriptor);
	return try_path(search, path);
}

static bool find(struct search *search, const char *linking_path)
{
	scoped(free_pointer) char *path = realpath(linking_path, NULL);

	if (!path)
		path = text_copy(linking_path);
	search->directory = dirname(path);
	return try_roots(search) || try_link(search) || try_kept(search) || try_servers(search);
}

void debug_file_find(struct elf_file *found, const struct elf_file *binary, const char *path)
{
	struct link link = read_link(binary, ".gnu_debuglink", 0);
	struct search search = { .found = found,
				 .id = binary->build_id,
				 .link = link.name,
				 .binary_path = binary->path };

	*found = (struct elf_file){ 0 };
	cursor_bytes(&link.rest, cursor_left(&link.rest) % 4);
	search.checksum = cursor_unsigned(&link.rest, 4);
	find(&search, path);
}

bool debug_file_find_shared(struct elf_file *found, const struct elf_file *debug_file,
			    const char *path)
{
	struct link link = read_link(debug_file, ".gnu_debugaltlink", 0);

	if (!link.name)
		link = read_supplementary_link(debug_file);
	struct search search = { .found = found, .id = id_in(link), .link = link.name };
	*found = (struct elf_file){ 0 };
	return !link.name || (search.id.size && find(&search, path));
}
