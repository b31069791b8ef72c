#include "base/progress.h"
#include "export/otf2/archive.h"
#include "model/store.h"

#define ARCHIVE_NAME "traces"

/* The library tells of some failures, a full disk among them, only to this callback. */
static OTF2_ErrorCode first_failure;

static OTF2_ErrorCode keep_failure(void *context UNUSED, const char *file UNUSED,
				   uint64_t line UNUSED, const char *function UNUSED,
				   OTF2_ErrorCode code, const char *format UNUSED,
				   va_list arguments UNUSED)
{
	if (first_failure == OTF2_SUCCESS && code > OTF2_SUCCESS)
		first_failure = code;
	return code;
}

static OTF2_FlushType always_flush(void *context UNUSED, OTF2_FileType type UNUSED,
				   OTF2_LocationRef location UNUSED, void *buffer UNUSED,
				   bool last UNUSED)
{
	return OTF2_FLUSH;
}

struct chunk {
	bool in_use;
	uint64_t bytes[];
};

/* Each buffer has one chunk. Refusing a second makes the library write the first. */
static void *lend_chunk(void *context UNUSED, OTF2_FileType type UNUSED,
			OTF2_LocationRef location UNUSED, void **kept, uint64_t size)
{
	struct chunk *chunk = *kept ? *kept : (*kept = allocate(1, sizeof *chunk + size));

	if (chunk->in_use)
		return NULL;
	chunk->in_use = true;
	return chunk->bytes;
}

static void return_chunk(void *context UNUSED, OTF2_FileType type UNUSED,
			 OTF2_LocationRef location UNUSED, void **kept, bool last)
{
	if (last)
		free(take(kept));
	else if (*kept)
		((struct chunk *)*kept)->in_use = false;
}

static void archive_release(struct archive *archive)
{
	vector_each(team, &archive->teams)
		vector_release(&team->members);
	vector_release(&archive->teams);
	vector_release(&archive->windows);
	vector_release(&archive->event_counts);
	vector_release(&archive->absent_ranks);
	free(archive->region_roles);
}

static void find_absent_ranks(struct archive *archive)
{
	uint32_t next = 0;

	vector_each(location, &archive->result->locations) {
		while (next < location->rank)
			vector_push(&archive->absent_ranks, next++);
		next = location->rank + 1;
	}
	while (next < archive->result->facts.rank_count)
		vector_push(&archive->absent_ranks, next++);
	vector_extend(&archive->event_counts,
		      archive->result->locations.count + archive->absent_ranks.count);
}

/* Readers expect a file of local definitions for each location, even if it is empty. */
static void write_files(struct archive *archive)
{
	OTF2_Archive *handle = archive->handle;

	OTF2_Archive_OpenEvtFiles(handle);
	write_events(archive);
	OTF2_Archive_CloseEvtFiles(handle);
	OTF2_Archive_OpenDefFiles(handle);
	for (size_t location = 0; location < archive->event_counts.count; location++)
		OTF2_Archive_CloseDefWriter(handle, OTF2_Archive_GetDefWriter(handle, location));
	OTF2_Archive_CloseDefFiles(handle);
	write_definitions(archive, OTF2_Archive_GetGlobalDefWriter(handle));
}

struct error *export_otf2(const struct export *export)
{
	enum {
		BYTES_PER_MEMBER = 10 /* a group must fit in one chunk */
	};
	static const OTF2_FlushCallbacks flushing = { always_flush };
	static const OTF2_MemoryCallbacks lending = { lend_chunk, return_chunk };
	const struct result *result = export->result;
	scoped(archive_release) struct archive archive = {
		export->trace, result, .last_ticks = export->trace->start_ticks,
		.region_roles = allocate(result->tree.frames.count, sizeof *archive.region_roles)
	};
	scoped(free_pointer) char *exact_path =
		text_format("%s/" ARCHIVE_NAME "/" EXACT_FILE, export->path);

	find_absent_ranks(&archive);
	first_failure = OTF2_SUCCESS;
	OTF2_Error_RegisterCallback(keep_failure, NULL);
	archive.handle = OTF2_Archive_Open(
		export->path, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
		MIN(OTF2_CHUNK_SIZE_MIN + BYTES_PER_MEMBER * archive.event_counts.count,
		    OTF2_CHUNK_SIZE_MAX),
		OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
	OTF2_Archive_SetFlushCallbacks(archive.handle, &flushing, NULL);
	OTF2_Archive_SetMemoryCallbacks(archive.handle, &lending, NULL);
	OTF2_Archive_SetSerialCollectiveCallbacks(archive.handle);
	OTF2_Archive_SetCreator(archive.handle, "tarry");
	progress_begin("writing events", export->trace->event_estimate);
	if (first_failure == OTF2_SUCCESS)
		write_files(&archive);
	OTF2_Archive_Close(archive.handle);
	if (first_failure != OTF2_SUCCESS)
		return error_new("%s", OTF2_Error_GetDescription(first_failure));
	return store_write(exact_path, result,
			   &(struct provenance){ .data_stamp = export->trace->clock_per_host,
						 .recipe = EXACT_VERSION });
}
