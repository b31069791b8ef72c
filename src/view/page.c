#include "view/page.h"

#include <fnmatch.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/parallel.h"
#include "model/outline.h"
#include "view/resources.h"

/* The files of viewer/, as the build lists them. */
#define ASSET(symbol, name, path)                                                               \
	__asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" \
		".incbin \"" path "\"\n.byte 0\n.popsection");                                  \
	extern const char(symbol)[];
#include "view/assets.def"
#undef ASSET

static const struct {
	const char *name, *text;
} assets[] = {
#define ASSET(symbol, name, path) { name, symbol },
#include "view/assets.def"
#undef ASSET
};

enum {
	LARGE_RESOURCE = 1 << 20,
	QUICK_LEVEL = 1,
	USUAL_LEVEL = 6,
};

/* No text of the program's is ever markup. This also forbids it, and any request to elsewhere. */
#define POLICY                                                                              \
	"default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; " \
	"img-src data:; connect-src 'self' data:; base-uri 'none'; form-action 'none'; "    \
	"require-trusted-types-for 'script'"

static void write_base64(FILE *stream, const void *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const uint8_t *in = bytes;

	for (size_t at = 0; at < size; at += 3) {
		size_t left = size - at;
		uint32_t bits = in[at] << 16 | (left > 1 ? in[at + 1] << 8 : 0) |
				(left > 2 ? in[at + 2] : 0);
		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i <= left ? digits[bits >> (18 - 6 * i) & 63] : '=', stream);
	}
}

/* The modules find each other through an import map, so they need no bundler. */
static void write_head(FILE *stream)
{
	const char *separator = "";

	fputs("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
	      "<meta http-equiv=Content-Security-Policy content=\"" POLICY "\">\n"
	      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
	      "<meta name=referrer content=no-referrer>\n<link rel=icon href=data:,>\n"
	      "<title>tarry</title>\n<style>\n",
	      stream);
	for (size_t i = 0; i < COUNT_OF(assets); i++)
		if (fnmatch("*.css", assets[i].name, 0) == 0)
			fputs(assets[i].text, stream);
	fputs("</style>\n<script type=importmap>{\"imports\": {", stream);
	for (size_t i = 0; i < COUNT_OF(assets); i++) {
		if (fnmatch("*.js", assets[i].name, 0) != 0)
			continue;
		fprintf(stream, "%s\n\"tarry/%s\": \"data:text/javascript;base64,", separator,
			assets[i].name);
		write_base64(stream, assets[i].text, strlen(assets[i].text));
		fputc('"', stream);
		separator = ",";
	}
	fputs("}}</script>\n", stream);
}

static void write_start(FILE *stream)
{
	fputs("<noscript>This page needs JavaScript.</noscript>\n"
	      "<script type=module async>import \"tarry/main.js\";</script>\n",
	      stream);
}

void page_write_shell(FILE *stream)
{
	write_head(stream);
	fputs("<body data-served>\n", stream);
	write_start(stream);
}

static void *allocate_bytes(size_t size)
{
	return reallocate(NULL, size, 1);
}

/* Releases `bytes`. */
static text_buffer compressed(text_buffer bytes)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(
		bytes.count > LARGE_RESOURCE ? QUICK_LEVEL : USUAL_LEVEL);
	text_buffer out = { 0 };

	vector_reserve(&out, libdeflate_zlib_compress_bound(compressor, bytes.count));
	out.count = libdeflate_zlib_compress(compressor, bytes.items, bytes.count, out.items,
					     out.capacity);
	libdeflate_free_compressor(compressor);
	vector_release(&bytes);
	return out;
}

/* Releases `bytes`. */
static void write_resource(FILE *stream, const char *name, text_buffer *bytes)
{
	fprintf(stream, "<script type=text/plain id=\"%s\">", name);
	write_base64(stream, bytes->items, bytes->count);
	fputs("</script>\n", stream);
	vector_release(bytes);
}

struct packing {
	const struct result *result;
	const resource_list *resources;
	text_buffer *packs;
};

static void pack_resource(void *context, size_t index, unsigned worker UNUSED)
{
	struct packing *packing = context;

	packing->packs[index] =
		compressed(resource_bytes(&packing->resources->items[index], packing->result));
}

static void write_resources(FILE *stream, const struct packing *packing, bool opening)
{
	for (size_t i = 0; i < packing->resources->count; i++)
		if (packing->resources->items[i].opens_page == opening)
			write_resource(stream, packing->resources->items[i].name,
				       &packing->packs[i]);
}

static void write_summary(FILE *stream, const struct document *summary)
{
	scoped(outline_release) struct outline loops;
	scoped(pack_release) struct pack pack = { 0 };

	outline_build(&loops, summary->tree, DETAIL_LOOPS, NAMESAKES_APART);
	pack_blocks(&pack, summary, loops.node_of);

	text_buffer bytes = compressed(pack_finish(&pack));
	write_resource(stream, "report/summary", &bytes);
}

struct error *page_check_path(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return NULL;
	if (!S_ISREG(status.st_mode))
		return error_new("%s is not a regular file: name a file like page.html", path);
	if (status.st_size && fnmatch("*.htm*", basename(path), FNM_CASEFOLD) != 0)
		return error_new("%s exists and is no page: name a file like page.html", path);
	return NULL;
}

/* The page starts as soon as it has what its first picture needs. */
struct error *page_write(const struct result *result, const struct document *summary,
			 const char *path)
{
	scoped(output_file_release) struct output_file file = { 0 };

	TRY(page_check_path(path));
	TRY(output_file_open(&file, path));

	scoped(resources_release) resource_list resources = resources_of(result, !summary);
	scoped(free_pointer) text_buffer *packs = allocate(resources.count, sizeof *packs);
	struct packing packing = { result, &resources, packs };
	libdeflate_set_memory_allocator(allocate_bytes, free);
	parallel_for(resources.count, 0, pack_resource, &packing);

	write_head(file.stream);
	fputs("<body>\n", file.stream);
	if (summary)
		write_summary(file.stream, summary);
	write_resources(file.stream, &packing, true);
	write_start(file.stream);
	write_resources(file.stream, &packing, false);
	return output_file_commit(&file);
}
