#include "import/otf2/archive.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/memory.h"
#include "import/otf2/otf2.h"
#include "import/signature.h"

#define ANCHOR_SUFFIX ".otf2"
#define ANCHOR_MAGIC "OTF2"
enum {
	ANCHOR_MAGIC_OFFSET = 2,
	ANCHOR_VERSION_OFFSET = 7,
	ANCHOR_SUBSTRATE_OFFSET = 28,
	ANCHOR_TEXTS_OFFSET = 46, /* machine, creator and description; then the properties */
};

/* How records are framed in the files. */
enum {
	END_OF_BUFFER = 1,
	END_OF_FILE = 2,
	CHUNK_HEADER = 3,
	TIMESTAMP = 5,
	ATTRIBUTE_LIST = 6,
	FIRST_EVENT = 10,
	METRIC_EVENT = 31, /* no event of a lower type is long */
	LONG_RECORD = 0xff,
	BIG_ENDIAN_MARK = 0x23,
};

static _Thread_local OTF2_ErrorCode complaint;

static int is_anchor_name(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && ends_with(entry->d_name, ANCHOR_SUFFIX);
}

/* Returns how many anchors there are. `first` may be NULL. */
static int list_anchors(const char *directory, char **first)
{
	scoped(free_pointer) struct dirent **entries = NULL;
	int count = scandir(directory, &entries, is_anchor_name, alphasort);

	if (count > 0 && first)
		*first = text_format("%s/%s", directory, entries[0]->d_name);
	for (int i = 0; i < count; i++)
		free(entries[i]);
	return count;
}

bool otf2_recognises(const char *path, const struct stat *status)
{
	if (S_ISDIR(status->st_mode))
		return list_anchors(path, NULL) > 0;
	return has_signature(path, ANCHOR_MAGIC_OFFSET, ANCHOR_MAGIC);
}

/* The library would spend minutes on a wild number of properties. */
static struct error *check_anchor(const char *path)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	TRY(mapped_file_open(&file, path));
	struct cursor cursor = cursor_over(file.bytes, file.size);
	const uint8_t *fixed = cursor_bytes(&cursor, ANCHOR_TEXTS_OFFSET);
	for (int texts = 0; texts < 3;)
		texts += !cursor_u8(&cursor);
	if (fixed && fixed[ANCHOR_VERSION_OFFSET] > 1) {
		uint32_t properties = cursor_unsigned(&cursor, sizeof properties);
		cursor_bytes(&cursor, fixed[1] == BIG_ENDIAN_MARK ? __builtin_bswap32(properties)
								  : properties);
	}
	if (!fixed || cursor.failed)
		return error_new("the OTF2 anchor file %s is damaged", path);
	if (fixed[ANCHOR_SUBSTRATE_OFFSET] == OTF2_SUBSTRATE_SION)
		return error_new(
			"%s keeps its events in SIONlib containers, which tarry cannot read: "
			"record with SCOREP_TRACING_USE_SION=false",
			path);
	return NULL;
}

struct error *archive_find(struct archive *archive, const char *path)
{
	*archive = (struct archive){ 0 };
	int count = list_anchors(path, &archive->anchor);

	if (count > 1)
		return error_new("%s holds %d OTF2 traces: name one, such as %s", path, count,
				 archive->anchor);
	if (!archive->anchor)
		archive->anchor = text_copy(path);
	if (!has_signature(archive->anchor, ANCHOR_MAGIC_OFFSET, ANCHOR_MAGIC))
		return error_new("%s is not an OTF2 anchor file", archive->anchor);
	if (!ends_with(archive->anchor, ANCHOR_SUFFIX))
		return error_new("%s is an OTF2 anchor file, but only its name can lead to the "
				 "trace: call it NAME" ANCHOR_SUFFIX ", beside NAME.def",
				 path);
	archive->stem = text_format("%.*s", (int)(strlen(archive->anchor) - strlen(ANCHOR_SUFFIX)),
				    archive->anchor);
	return check_anchor(archive->anchor);
}

void archive_release(struct archive *archive)
{
	free(archive->anchor);
	free(archive->stem);
}

static OTF2_ErrorCode note_complaint(void *context UNUSED, const char *file UNUSED,
				     uint64_t line UNUSED, const char *function UNUSED,
				     OTF2_ErrorCode code, const char *format UNUSED,
				     va_list arguments UNUSED)
{
	if (!complaint && code > OTF2_SUCCESS)
		complaint = code; /* the first is the cause; its callers only repeat it */
	return code;
}

static void silence_library(void)
{
	OTF2_Error_RegisterCallback(note_complaint, NULL);
}

const char *archive_complaint(void)
{
	return complaint ? OTF2_Error_GetDescription(complaint) : "it is damaged";
}

struct error *archive_open_reader(const struct archive *archive, OTF2_Reader **reader)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, silence_library);
	complaint = OTF2_SUCCESS;
	*reader = OTF2_Reader_Open(archive->anchor);
	if (*reader && OTF2_Reader_SetSerialCollectiveCallbacks(*reader) == OTF2_SUCCESS)
		return NULL;
	archive_close_reader(reader);
	return error_new("cannot read the OTF2 anchor file %s: %s", archive->anchor,
			 archive_complaint());
}

void archive_close_reader(OTF2_Reader **reader)
{
	if (*reader)
		OTF2_Reader_Close(take(reader));
}

enum file_state archive_file_state(const char *path)
{
	scoped(descriptor_release) int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	uint8_t tail[2];

	if (descriptor < 0 || fstat(descriptor, &status) || !S_ISREG(status.st_mode))
		return FILE_MISSING;
	if (pread(descriptor, tail, sizeof tail, status.st_size - (off_t)sizeof tail) !=
	    sizeof tail)
		return FILE_TRUNCATED;
	return tail[0] == END_OF_FILE && tail[1] == END_OF_BUFFER ? FILE_WHOLE : FILE_TRUNCATED;
}

static uint64_t read_word(struct cursor *cursor, bool big_endian)
{
	uint64_t word = cursor_unsigned(cursor, sizeof word);
	return big_endian ? __builtin_bswap64(word) : word;
}

static uint64_t record_size(struct cursor *cursor, uint8_t type, bool big_endian)
{
	if (type == TIMESTAMP)
		return sizeof(uint64_t);
	uint8_t size = cursor_u8(cursor);
	if (size != LONG_RECORD)
		return size;
	return type == ATTRIBUTE_LIST || type >= METRIC_EVENT ? read_word(cursor, big_endian) : 0;
}

/* The position of the chunk's last whole event, counting from 1; 0 if it has no header. */
static uint64_t last_event_in(struct cursor chunk, enum file_state state)
{
	bool has_header = cursor_u8(&chunk) == CHUNK_HEADER;
	bool big_endian = cursor_u8(&chunk) == BIG_ENDIAN_MARK;
	uint64_t position = read_word(&chunk, big_endian) - 1;
	uint64_t last = read_word(&chunk, big_endian);

	if (!has_header || chunk.failed)
		return 0;
	if (state == FILE_WHOLE)
		return last;
	for (uint8_t type; (type = cursor_u8(&chunk)) >= TIMESTAMP;) {
		cursor_bytes(&chunk, record_size(&chunk, type, big_endian));
		position += type >= FIRST_EVENT && !chunk.failed;
	}
	return position;
}

uint64_t archive_count_events(const char *path, enum file_state state, uint64_t chunk_size)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	uint64_t count = 0;

	error_free(mapped_file_open(&file, path));
	for (size_t end = file.size; end && chunk_size && !count;) {
		size_t start = (end - 1) / chunk_size * chunk_size;
		count = last_event_in(cursor_over(file.bytes + start, end - start), state);
		end = start;
	}
	return MIN(count, file.size);
}

char *archive_location_path(const struct archive *archive, uint64_t location, const char *suffix)
{
	return text_format("%s/%" PRIu64 ".%s", archive->stem, location, suffix);
}
