/*
 * OTF2 traces whose records are well formed and say anything, with or without the file that tarry's
 * own exports have. An input is records, a line "----", and that file. The library does the
 * writing, and the definitions fit the file, since a mismatch would hide all behind it.
 */
#include <unistd.h>

#include "analysis/analyze.h"
#include "base/cursor.h"
#include "import/import.h"
#include "import/otf2/exact.h"
#include "model/store.h"
#include "profile_fuzzing.h"

enum {
	FEW = 4, /* of each kind of definition, and one more is undefined */
	PLAIN_REGIONS = 16,
	RANK_LIMIT = 8,
	FLAG_SAMPLED = 1,
};

#define DEFINE(record, ...) OTF2_GlobalDefWriter_Write##record(file, __VA_ARGS__)
#define RECORD(record, ...) OTF2_EvtWriter_##record(file, attributes, time, ##__VA_ARGS__)

static char directory[] = "/tmp/tarry-fuzz-XXXXXX";

static void empty_directory(const char *path)
{
	scoped(listing_release) DIR *listing = opendir(path);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		scoped(free_pointer) char *member = text_format("%s/%s", path, entry->d_name);
		if (*entry->d_name != '.' && entry->d_type == DT_DIR)
			empty_directory(member);
		remove(member);
	}
}

static void clean_up(void)
{
	empty_directory(directory);
	rmdir(directory);
}

/* clang-format off */
static void write_record(OTF2_EvtWriter *file, OTF2_AttributeList *attributes, uint64_t time,
			 unsigned kind, const uint8_t field[3])
{
	const uint8_t a = field[0], few = field[1] % (FEW + 1), c = field[2];

	switch (kind) {
	case 0: RECORD(Enter, a); break;
	case 1: RECORD(Leave, a); break;
	case 2: RECORD(CallingContextEnter, a, 1); break;
	case 3: RECORD(CallingContextLeave, a); break;
	case 4: RECORD(CallingContextSample, a, 1, few); break;
	case 5: RECORD(ParameterUnsignedInt, 0, a); break;
	case 6: RECORD(MpiSend, a, few, c, 8); break;
	case 7: RECORD(MpiRecv, a, few, c, 8); break;
	case 8: RECORD(MpiIsend, a, few, 0, 8, c); break;
	case 9: RECORD(MpiIsendComplete, c); break;
	case 10: RECORD(MpiIrecvRequest, c); break;
	case 11: RECORD(MpiIrecv, a, few, 0, 8, c); break;
	case 12: RECORD(MpiCollectiveBegin); break;
	case 13: RECORD(MpiCollectiveEnd, a, few, c, 8, 8); break;
	case 14: RECORD(NonBlockingCollectiveRequest, c); break;
	case 15: RECORD(NonBlockingCollectiveComplete, a, few, 0, 8, 8, c); break;
	case 16: RECORD(ThreadFork, OTF2_PARADIGM_OPENMP, 2); break;
	case 17: RECORD(ThreadTeamBegin, few); break;
	case 18: RECORD(ThreadTeamEnd, few); break;
	case 19: RECORD(ThreadJoin, OTF2_PARADIGM_OPENMP); break;
	case 20: RECORD(ThreadTaskSwitch, few, 0, c); break;
	case 21: RECORD(ThreadTaskComplete, few, 0, c); break;
	case 22: RECORD(ThreadAcquireLock, a, few, c); break;
	case 23: RECORD(ThreadReleaseLock, a, few, c); break;
	case 24: RECORD(ThreadBegin, few, c); break;
	case 25: RECORD(RmaPut, few, a, 8, 0); break;
	case 26: RECORD(RmaCollectiveEnd, a, 0, few, 0, 0, 0); break;
	case 27: RECORD(RmaGroupSync, a, few, c); break;
	case 28: RECORD(RmaRequestLock, few, a, 0, c); break;
	case 29: RECORD(ProgramBegin, a, 0, NULL); break;
	default: RECORD(ProgramEnd, a);
	}
}
/* clang-format on */

/* A record is its kind and number of attributes, its time, three fields, and those attributes. */
static void write_location(OTF2_EvtWriter *file, struct cursor *input)
{
	enum {
		KINDS = 32,
		NEXT_LOCATION = KINDS - 1
	};
	OTF2_AttributeList *attributes = OTF2_AttributeList_New();
	uint64_t time = 0;

	for (unsigned head; (head = cursor_u8(input)) % KINDS != NEXT_LOCATION;) {
		time += cursor_u8(input);
		const uint8_t *fields = cursor_bytes(input, 3);
		if (!fields)
			break;
		for (unsigned i = 0; i < head / KINDS; i++) {
			uint8_t attribute = cursor_u8(input) % (EXACT_ATTRIBUTE_COUNT + 1);
			OTF2_AttributeList_AddUint64(attributes, attribute, cursor_uleb(input));
		}
		write_record(file, attributes, time, head % KINDS, fields);
	}
	OTF2_AttributeList_Delete(attributes);
}

static void define_code(OTF2_GlobalDefWriter *file, size_t count, bool sampled)
{
	static const struct {
		const char *name;
		OTF2_RegionRole role;
		OTF2_Paradigm paradigm;
	} regions[] = {
		{ "main", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER },
		{ "MPI_Send", OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI },
		{ "MPI_Waitall", OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI },
		{ "MPI_Win_start", OTF2_REGION_ROLE_RMA, OTF2_PARADIGM_MPI },
		{ "parallel", OTF2_REGION_ROLE_PARALLEL, OTF2_PARADIGM_OPENMP },
		{ "barrier", OTF2_REGION_ROLE_IMPLICIT_BARRIER, OTF2_PARADIGM_OPENMP },
		{ "task", OTF2_REGION_ROLE_TASK, OTF2_PARADIGM_OPENMP },
		{ "critical", OTF2_REGION_ROLE_CRITICAL, OTF2_PARADIGM_OPENMP },
		{ "cuLaunchKernel", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA },
		{ "cuMemcpy", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA },
	};

	for (uint32_t id = 0; id < count; id++) {
		size_t row = id % COUNT_OF(regions);
		DEFINE(String, id, regions[row].name);
		DEFINE(Region, id, id, id, id, regions[row].role, regions[row].paradigm, 0, id, 0,
		       0);
		DEFINE(CallingContext, id, id, 0, id / 2 - 1);
	}
	if (sampled)
		DEFINE(InterruptGenerator, 0, 0, OTF2_INTERRUPT_GENERATOR_MODE_TIME,
		       OTF2_BASE_DECIMAL, -9, 10);
}

static void define_ranks(OTF2_GlobalDefWriter *file, const struct result *shape)
{
	uint64_t first[RANK_LIMIT] = { 0 }, members[RANK_LIMIT];
	uint32_t ranks = shape->facts.rank_count;

	for (uint32_t rank = 0; rank < ranks; rank++)
		members[rank] = rank;
	for (location_id id = shape->locations.count; id--;) {
		const struct location *location = &shape->locations.items[id];
		first[location->rank] = id;
		DEFINE(Location, id, 0,
		       location->kind == LOCATION_DEVICE_STREAM
			       ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
			       : OTF2_LOCATION_TYPE_CPU_THREAD,
		       1, location->rank);
	}
	DEFINE(Group, FEW, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0, ranks, first);
	for (uint32_t id = 0; id < FEW; id++) {
		DEFINE(Group, id, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0,
		       ranks - MIN(id, ranks), members + id);
		DEFINE(RmaWin, id, 0, id, 0);
		if (id < FEW - 1)
			DEFINE(Comm, id, 0, id, OTF2_UNDEFINED_COMM, 0);
	}
	DEFINE(InterComm, FEW - 1, 0, 0, 1, 0, 0);
}

static OTF2_FlushType always_flush(void *context UNUSED, OTF2_FileType type UNUSED,
				   OTF2_LocationRef location UNUSED, void *buffer UNUSED,
				   bool last UNUSED)
{
	return OTF2_FLUSH;
}

static void write_trace(struct cursor input, const struct result *shape, size_t regions)
{
	static const OTF2_FlushCallbacks flushing = { always_flush };
	OTF2_Archive *archive =
		OTF2_Archive_Open(directory, "t", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
				  OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
	unsigned flags = cursor_u8(&input);

	OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
	OTF2_Archive_SetSerialCollectiveCallbacks(archive);
	OTF2_Archive_OpenEvtFiles(archive);
	for (location_id id = 0; id < shape->locations.count; id++) {
		OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, id);
		write_location(events, &input);
		OTF2_Archive_CloseEvtWriter(archive, events);
	}

	OTF2_GlobalDefWriter *file = OTF2_Archive_GetGlobalDefWriter(archive);
	DEFINE(ClockProperties, NS_PER_SECOND, 0, 1, OTF2_UNDEFINED_TIMESTAMP);
	define_code(file, regions, flags & FLAG_SAMPLED);
	define_ranks(file, shape);
	OTF2_Archive_Close(archive);
}

static bool is_small(const struct result *result)
{
	size_t count = result->locations.count;

	return count && count <= RANK_LIMIT && result->facts.rank_count <= RANK_LIMIT &&
	       result->locations.items[count - 1].rank < RANK_LIMIT;
}

static void write_input(struct mapped_file rest)
{
	static struct location usual[] = {
		{ 0 }, { 0, 1 }, { 0, 2, LOCATION_DEVICE_STREAM }, { 1 }
	};
	struct mapped_file records = next_part(&rest);
	struct cursor input = cursor_over(records.bytes, records.size);
	scoped(free_pointer) char *path = text_format("%s/t/" EXACT_FILE, directory);
	scoped(result_release) struct result stored;
	struct provenance provenance;

	result_init(&stored);
	struct error *err = store_decode(rest.bytes, rest.size, &stored, &provenance);
	error_free(err);
	if (err || !is_small(&stored)) {
		write_trace(input,
			    &(struct result){ .facts.rank_count = 2,
					      .locations = { usual, COUNT_OF(usual) } },
			    PLAIN_REGIONS);
		return;
	}
	write_trace(input, &stored, stored.tree.frames.count - 1);
	provenance.recipe = EXACT_VERSION;
	error_free(store_write(path, &stored, &provenance));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static bool is_set_up;
	scoped(result_release) struct result result;
	scoped(trace_release) struct trace trace;

	if (!is_set_up && (!mkdtemp(directory) || atexit(clean_up)))
		abort();
	is_set_up = true;
	empty_directory(directory);
	write_input((struct mapped_file){ bytes, size });
	result_init(&result);
	struct error *err =
		import_trace(&trace, &result, directory, &(struct import_options){ .jobs = 1 })
			?: analyze(&trace, &(struct analysis_options){ .jobs = 1 });
	if (!err && result_validate(&result))
		abort();
	error_free(err);
	return 0;
}
