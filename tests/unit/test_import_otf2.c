/* OTF2 traces, written here with the library. A tick is a nanosecond. */
#define OTF2_IGNORE_ATTRIBUTE_DEPRECATED /* old traces have such records */
#include <otf2/otf2.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/analyze.h"
#include "analysis/check.h"
#include "check.h"
#include "imported.h"
#include "model/quantity.h"

#define NONE OTF2_UNDEFINED_UINT32
#define OK(call) assert_int_equal(call, OTF2_SUCCESS)
#define EVENT(record, ...) OK(OTF2_EvtWriter_##record(w->events, NULL, __VA_ARGS__))
#define DEFINE(record, ...) OK(OTF2_GlobalDefWriter_Write##record(w->definitions, __VA_ARGS__))
#define MEMBERS(...) COUNT_OF(((uint64_t[]){ __VA_ARGS__ })), ((uint64_t[]){ __VA_ARGS__ })

enum test_region {
	MAIN,
	SOLVE,
	PARALLEL,
	TASK,
	WAITALL,
	WIN_POST,
	CRITICAL,
	LAUNCH,
	COPY,
	KERNEL,
	REGION_COUNT
};
enum {
	WORLD,
	CHUNK_SIZE = 256 << 10
};

struct writing {
	char *directory;
	OTF2_Archive *archive;
	OTF2_GlobalDefWriter *definitions;
	OTF2_EvtWriter *events; /* of the location in hand */
	OTF2_DefWriter *local;
	OTF2_StringRef string_count;
	struct imported in;
};

static OTF2_FlushType always_flush(void *context UNUSED, OTF2_FileType type UNUSED,
				   OTF2_LocationRef location UNUSED, void *caller UNUSED,
				   bool last UNUSED)
{
	return OTF2_FLUSH;
}

static OTF2_StringRef string(struct writing *w, const char *text)
{
	DEFINE(String, w->string_count, text);
	return w->string_count++;
}

static void define_regions(struct writing *w)
{
	static const struct {
		const char *name;
		OTF2_RegionRole role;
		OTF2_Paradigm paradigm;
	} regions[REGION_COUNT] = {
		{ "main", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER },
		{ "solve", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER },
		{ "parallel", OTF2_REGION_ROLE_PARALLEL, OTF2_PARADIGM_OPENMP },
		{ "task", OTF2_REGION_ROLE_TASK, OTF2_PARADIGM_OPENMP },
		{ "MPI_Waitall", OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI },
		{ "MPI_Win_post", OTF2_REGION_ROLE_RMA, OTF2_PARADIGM_MPI },
		{ "critical", OTF2_REGION_ROLE_CRITICAL, OTF2_PARADIGM_OPENMP },
		{ "cuLaunchKernel", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA },
		{ "cuMemcpyDtoH_v2", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA },
		{ "relax", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA },
	};

	for (uint32_t i = 0; i < REGION_COUNT; i++) {
		OTF2_StringRef name = string(w, regions[i].name);
		DEFINE(Region, i, name, name, 0, regions[i].role, regions[i].paradigm, 0, 0, 0, 0);
	}
}

static void define_communicator(struct writing *w, uint32_t id, OTF2_GroupFlag flags, uint32_t size,
				const uint64_t *ranks)
{
	DEFINE(Group, id, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, flags, size, ranks);
	DEFINE(Comm, id, 0, id, NONE, 0);
}

/* Each rank has a process, and a main thread whose id is its rank, on a socket of host "n1". */
static struct writing *writing_new(uint32_t rank_count)
{
	static const OTF2_FlushCallbacks flushing = { always_flush };
	struct writing *w = allocate(1, sizeof *w);
	scoped(free_pointer) uint64_t *ranks = allocate(rank_count, sizeof *ranks);

	w->directory = scratch_directory();
	w->archive = OTF2_Archive_Open(w->directory, "odd name", OTF2_FILEMODE_WRITE, CHUNK_SIZE,
				       CHUNK_SIZE, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
	OK(OTF2_Archive_SetFlushCallbacks(w->archive, &flushing, NULL));
	OK(OTF2_Archive_SetSerialCollectiveCallbacks(w->archive));
	OK(OTF2_Archive_OpenEvtFiles(w->archive));
	OK(OTF2_Archive_OpenDefFiles(w->archive));
	w->definitions = OTF2_Archive_GetGlobalDefWriter(w->archive);
	DEFINE(ClockProperties, NS_PER_SECOND, 0, 1000, OTF2_UNDEFINED_TIMESTAMP);
	string(w, "");
	define_regions(w);
	DEFINE(SystemTreeNode, 0, string(w, "cluster"), string(w, "machine"), NONE);
	DEFINE(SystemTreeNode, 1, string(w, "n1"), string(w, "node"), 0);
	DEFINE(SystemTreeNode, 2, string(w, "0"), string(w, "socket"), 1);
	for (uint32_t rank = rank_count; rank--;) {
		DEFINE(LocationGroup, rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, 2, NONE);
		DEFINE(Location, rank, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 1, rank);
		ranks[rank] = rank;
	}
	DEFINE(Group, 99, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0, rank_count,
	       ranks);
	define_communicator(w, WORLD, 0, rank_count, ranks);
	return w;
}

static void close_location(struct writing *w)
{
	if (!w->events)
		return;
	OK(OTF2_Archive_CloseEvtWriter(w->archive, take(&w->events)));
	OK(OTF2_Archive_CloseDefWriter(w->archive, w->local));
}

static void open_location(struct writing *w, OTF2_LocationRef location)
{
	close_location(w);
	w->events = OTF2_Archive_GetEvtWriter(w->archive, location);
	w->local = OTF2_Archive_GetDefWriter(w->archive, location);
}

static void finish(struct writing *w)
{
	close_location(w);
	if (w->archive)
		OK(OTF2_Archive_Close(take(&w->archive)));
}

static const char *events_of(struct writing *w, location_id location)
{
	finish(w);
	imported_release(&w->in);
	imported_open(&w->in, w->directory, NULL);
	return imported_events(&w->in, location);
}

static void writing_free(struct writing **w)
{
	finish(*w);
	imported_release(&(*w)->in);
	scratch_remove(&(*w)->directory);
	free(*w);
}

static void visit(struct writing *w, enum test_region region, uint64_t from, uint64_t until)
{
	EVENT(Enter, from, region);
	EVENT(Leave, until, region);
}

/* A negative size removes the file. */
static void cut(struct writing *w, const char *name, off_t size)
{
	scoped(free_pointer) char *path = text_format("%s/%s", w->directory, name);

	finish(w);
	assert_int_equal(size < 0 ? unlink(path) : truncate(path, size), 0);
}

TEST(peers_and_roots_become_ranks_in_the_world)
{
	enum {
		REVERSED = 1,
		GLOBAL,
		ONE,
		SELF,
		BRIDGE,
		NAMELESS_BRIDGE
	};
	scoped(writing_free) struct writing *w = writing_new(3);
	define_communicator(w, REVERSED, 0, MEMBERS(2, 1));
	define_communicator(w, GLOBAL, OTF2_GROUP_FLAG_GLOBAL_MEMBERS, MEMBERS(2, 1));
	define_communicator(w, ONE, 0, MEMBERS(0));
	DEFINE(Group, SELF, 0, OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_MPI, 0, 0, NULL);
	DEFINE(Comm, SELF, 0, SELF, NONE, 0);
	DEFINE(InterComm, BRIDGE, 0, ONE, REVERSED, WORLD, 0);
	DEFINE(InterComm, NAMELESS_BRIDGE, 0, SELF, ONE, WORLD, 0);
	open_location(w, 1);
	EVENT(Enter, 10, WAITALL);
	EVENT(MpiSend, 10, 0, NAMELESS_BRIDGE, 7, 64);
	EVENT(MpiIsend, 11, 0, REVERSED, 7, 64, 0);
	EVENT(MpiSend, 12, 2, GLOBAL, 7, 64);
	EVENT(MpiSend, 13, 0, SELF, 7, 64);
	EVENT(MpiIrecvRequest, 14, 5);
	EVENT(MpiIrecv, 15, 0, BRIDGE, 8, 32, 5);
	EVENT(MpiIsendComplete, 16, 0);
	EVENT(MpiSend, 17, 2, REVERSED, 7, 64);
	EVENT(NonBlockingCollectiveRequest, 18, 6);
	EVENT(NonBlockingCollectiveComplete, 19, OTF2_COLLECTIVE_OP_GATHER, REVERSED, 0, 4, 0, 6);
	EVENT(Leave, 20, WAITALL);

	assert_string_equal(events_of(w, 0), "10 enter MPI_Waitall\n"
					     "11 send to 2 tag 7 bytes 64 request 1\n"
					     "12 send to 2 tag 7 bytes 64\n"
					     "13 send to 1 tag 7 bytes 64\n"
					     "14 post for -1 tag -1 bytes 0 request 2\n"
					     "15 receive from 0 tag 8 bytes 32 request 2\n"
					     "16 sent request 1\n"
					     "18 begin request 3\n"
					     "19 end kind 4 root 2 sent 4 received 0 request 3\n"
					     "20 leave\n");
	assert_warns(&w->in, "undefined communicator or peer are skipped: rank 1.");
	assert_warns(&w->in, "no data, so waits for them are not found: ranks 0, 2.");
	assert_string_equal(tree_text(&w->in.result.tree, w->in.result.locations.items->host),
			    "n1");
}

TEST(windows_and_grids_follow_their_communicator)
{
	scoped(writing_free) struct writing *w = writing_new(2);
	define_communicator(w, 1, 0, MEMBERS(1, 0));
	DEFINE(RmaWin, 0, 0, 1, 0);
	DEFINE(CartDimension, 0, 0, 2, OTF2_CART_PERIODIC_TRUE);
	DEFINE(CartTopology, 4, 0, 1, 1, (uint32_t[]){ 0 });
	DEFINE(CartCoordinate, 4, 1, 1, (uint32_t[]){ 1 });
	open_location(w, 0);
	EVENT(Enter, 10, WIN_POST);
	EVENT(RmaGroupSync, 11, OTF2_RMA_SYNC_LEVEL_NONE, 0, 1);
	EVENT(RmaRequestLock, 12, 0, 0, 0, OTF2_LOCK_EXCLUSIVE);
	EVENT(RmaAcquireLock, 13, 0, 0, 0, OTF2_LOCK_EXCLUSIVE);
	EVENT(RmaGet, 14, 0, 0, 8, 0);
	EVENT(RmaCollectiveBegin, 15);
	EVENT(RmaCollectiveEnd, 16, OTF2_COLLECTIVE_OP_BARRIER, 0, 0, NONE, 0, 0);
	EVENT(Leave, 20, WIN_POST);

	assert_string_equal(events_of(w, 0), "10 enter MPI_Win_post\n"
					     "11 epoch 0 target -1 partner 1 partner 0\n"
					     "12 epoch 5 target 1\n"
					     "14 access get 1 bytes 8\n"
					     "15 begin\n"
					     "16 end kind 11 root -1 sent 0 received 0\n"
					     "20 leave\n");
	struct grid_point point = { 0, 0, { 2 }, { 1 } };
	assert_int_equal(w->in.result.grid_points.count, 1);
	assert_memory_equal(w->in.result.grid_points.items, &point, sizeof point);
}

TEST(file_access_counts_the_bytes_that_were_moved)
{
	scoped(writing_free) struct writing *w = writing_new(1);
	open_location(w, 0);
	EVENT(Enter, 1, MAIN);
	EVENT(IoOperationBegin, 2, 0, OTF2_IO_OPERATION_MODE_READ, 0, 100, 7);
	EVENT(IoOperationBegin, 3, 0, OTF2_IO_OPERATION_MODE_WRITE, 0, 100, 8);
	EVENT(IoOperationComplete, 4, 0, 60, 7);
	EVENT(IoOperationComplete, 5, 0, 100, 8);
	EVENT(Leave, 6, MAIN);

	assert_string_equal(events_of(w, 0), "1 enter main\n4 file read 60 written 0\n"
					     "5 file read 0 written 100\n6 leave\n");
}

static void read_counters(struct writing *w, uint64_t time, uint64_t cycles, double degrees)
{
	EVENT(Metric, time, 0, 2, (OTF2_Type[]){ OTF2_TYPE_UINT64, OTF2_TYPE_DOUBLE },
	      (OTF2_MetricValue[]){ { .unsigned_int = cycles }, { .floating_point = degrees } });
}

TEST(counters_go_to_the_region_that_was_open_and_gauges_nowhere)
{
	scoped(writing_free) struct writing *w = writing_new(1);
	const uint64_t start = UINT64_C(1) << 60;

	DEFINE(MetricMember, 0, string(w, "PAPI_TOT_CYC"), string(w, ""), OTF2_METRIC_TYPE_PAPI,
	       OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0,
	       string(w, "#"));
	DEFINE(MetricMember, 1, string(w, "heat"), string(w, ""), OTF2_METRIC_TYPE_OTHER,
	       OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, string(w, "K"));
	DEFINE(MetricClass, 0, 2, (OTF2_MetricMemberRef[]){ 0, 1 }, OTF2_METRIC_SYNCHRONOUS_STRICT,
	       OTF2_RECORDER_KIND_CPU);
	open_location(w, 0);
	read_counters(w, 1, start, 300);
	EVENT(Enter, 1, MAIN);
	read_counters(w, 2, start + 10, 301);
	EVENT(Enter, 2, SOLVE);
	read_counters(w, 3, start + 510, 302);
	EVENT(Leave, 3, SOLVE);
	read_counters(w, 4, start + 513, 303);
	EVENT(Leave, 4, MAIN);
	events_of(w, 0);

	struct result *result = &w->in.result;
	result_seal(result);
	assert_int_equal(result->metrics.count, BUILTIN_METRIC_COUNT + 1);
	struct cell_span cells = result_cells(result, BUILTIN_METRIC_COUNT);
	assert_int_equal(cells.count, 2);
	vector_each(cell, &cells)
		assert_int_equal(cell->value,
				 strcmp(node_name(&result->tree, cell->node), "main") ? 500 : 13);
}

TEST(a_counter_that_is_read_with_a_sample_goes_to_its_path_in_its_unit)
{
	scoped(writing_free) struct writing *w = writing_new(1);

	DEFINE(InterruptGenerator, 0, 0, OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -6,
	       7);
	DEFINE(CallingContext, 0, MAIN, NONE, NONE);
	DEFINE(CallingContext, 1, SOLVE, NONE, 0);
	DEFINE(MetricMember, 0, string(w, "moved"), 0, OTF2_METRIC_TYPE_OTHER,
	       OTF2_METRIC_ACCUMULATED_POINT, OTF2_TYPE_UINT64, OTF2_BASE_BINARY, 10,
	       string(w, "bytes"));
	DEFINE(MetricClass, 0, 1, (OTF2_MetricMemberRef[]){ 0 }, OTF2_METRIC_SYNCHRONOUS_STRICT,
	       OTF2_RECORDER_KIND_CPU);
	open_location(w, 0);
	for (uint64_t time = 1; time <= 3; time++) {
		read_counters(w, time, 100 + 2 * time, 0);
		EVENT(CallingContextSample, time, 1, 1, 0);
	}
	EVENT(OmpFork, 4, 2);
	events_of(w, 0);

	struct result *result = &w->in.result;
	result_seal(result);
	assert_int_equal(result->cells.count, 1);
	assert_string_equal(node_name(&result->tree, result->cells.items->node), "solve");
	assert_int_equal(result->cells.items->value, 4 << 10);
	assert_int_equal(result->metrics.items[BUILTIN_METRIC_COUNT].unit, UNIT_BYTES);
	assert_warns(&w->in, "before OTF2 1.2");
}

TEST(clock_offsets_and_mappings_apply_and_no_location_is_read_without_them)
{
	scoped(writing_free) struct writing *w = writing_new(2);
	OTF2_IdMap *regions = OTF2_IdMap_CreateFromUint64Array(MEMBERS(SOLVE), false);
	open_location(w, 0);
	OK(OTF2_DefWriter_WriteMappingTable(w->local, OTF2_MAPPING_REGION, regions));
	OK(OTF2_DefWriter_WriteClockOffset(w->local, 0, 500, 0));
	OK(OTF2_DefWriter_WriteClockOffset(w->local, 1000, 600, 0));
	OTF2_IdMap_Free(regions);
	visit(w, 0, 100, 200);
	open_location(w, 1);
	visit(w, MAIN, 100, 200);

	assert_string_equal(events_of(w, 0), "610 enter solve\n720 leave\n");
	cut(w, "odd name/0.def", -1);
	assert_string_equal(events_of(w, 0), "100 enter main\n200 leave\n");
	assert_string_equal(imported_locations(&w->in), "1.0");
	assert_true(w->in.result.facts.incomplete);
}

TEST(threads_tasks_and_devices_get_their_call_paths)
{
	scoped(writing_free) struct writing *w = writing_new(1);
	DEFINE(LocationGroup, 7, 0, OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, 2, 0);
	DEFINE(Location, 1, string(w, "GPU"), OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, 2, 7);
	DEFINE(Location, 2, 0, OTF2_LOCATION_TYPE_METRIC, 2, 0);
	DEFINE(Location, 3, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 2, 0);
	DEFINE(Location, 4, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 2, 0);
	open_location(w, 0);
	EVENT(ProgramBegin, 0, string(w, "/bin/app"), 1, (uint32_t[]){ string(w, "-v") });
	for (uint64_t i = 0; i < 3; i++) {
		EVENT(Enter, 10 * i, i < 2 ? MAIN : SOLVE);
		EVENT(ThreadFork, 10 * i, OTF2_PARADIGM_OPENMP, 2);
		EVENT(ThreadTeamBegin, 10 * i, 5);
		EVENT(Leave, 10 * i + 9, i < 2 ? MAIN : SOLVE);
	}
	EVENT(ProgramEnd, 50, 3);
	open_location(w, 1);
	visit(w, SOLVE, 5, 6);
	open_location(w, 3);
	for (uint64_t i = 0; i < 3; i++) {
		EVENT(ThreadTeamBegin, 10 * i, 5);
		visit(w, PARALLEL, 10 * i + 1, 10 * i + 2);
	}
	open_location(w, 4);
	EVENT(ThreadBegin, 1, 6, 0);
	EVENT(Enter, 2, SOLVE);
	EVENT(ThreadTaskSwitch, 2, 5, 0, 1);
	visit(w, TASK, 3, 4);
	EVENT(ThreadTaskComplete, 4, 5, 0, 1);
	EVENT(ThreadTaskSwitch, 4, 5, 1, 0);
	EVENT(Leave, 5, SOLVE);

	assert_string_equal(events_of(w, 1),
			    "1 team\n1 enter app;main;parallel\n2 leave\n2 team ends\n"
			    "11 team\n11 enter app;main;parallel\n12 leave\n12 team ends\n"
			    "21 team\n21 enter app;solve;parallel\n22 leave\n22 team ends\n");
	assert_string_equal(imported_events(&w->in, 2),
			    "1 await\n2 enter app;THREADS;solve\n2 task app;THREADS;solve;task\n"
			    "3 enter app;TASKS;task\n4 leave\n4 task ends\n5 leave\n");
	assert_string_equal(imported_events(&w->in, 3),
			    "5 work\n5 enter solve\n6 leave\n6 count\n6 work ends\n");
	assert_string_equal(imported_locations(&w->in), "0.0 0.1 0.2 0.3:GPU");
	assert_string_equal(tree_text(&w->in.result.tree, w->in.result.facts.command),
			    "/bin/app -v");
	assert_int_equal(w->in.result.facts.exit_status, 3);
	assert_int_equal(w->in.result.warnings.count, 0);
}

static void analyse(struct writing *w)
{
	events_of(w, 0);
	assert_succeeds(analyze(&w->in.trace, &(struct analysis_options){ 0 }));
}

/* In nanoseconds, if it is a time. */
static long total(const struct writing *w, metric_id metric)
{
	struct quantity quantity = quantity_of_metric(&w->in.result, metric);
	double sum = quantity_total(&w->in.result, quantity, &(struct selection){ 0 });

	return __builtin_lround(quantity.unit == UNIT_BYTES ? sum : sum * NS_PER_SECOND);
}

TEST(a_lock_is_handed_over_by_its_number)
{
	scoped(writing_free) struct writing *w = writing_new(1);
	DEFINE(Location, 1, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 2, 0);
	for (uint64_t thread = 0; thread < 2; thread++) {
		open_location(w, thread);
		EVENT(Enter, 10 + thread * 90, CRITICAL);
		EVENT(ThreadAcquireLock, 10 + thread * 400, OTF2_PARADIGM_OPENMP, 3, thread);
		visit(w, SOLVE, 10 + thread * 400, 400 + thread * 100);
		EVENT(ThreadReleaseLock, 400 + thread * 100, OTF2_PARADIGM_OPENMP, 3, thread);
		EVENT(Leave, 400 + thread * 100, CRITICAL);
	}
	analyse(w);

	assert_int_equal(total(w, METRIC_CRITICAL_WAIT), 300);
	assert_int_equal(total(w, METRIC_DELAY_LOCK), 300);
}

TEST(calls_launch_and_await_the_kernels_and_copies_of_a_stream)
{
	const uint64_t us = 1000;
	scoped(writing_free) struct writing *w = writing_new(1);
	DEFINE(Location, 1, string(w, "CUDA[0:7]"), OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, 2, 0);
	open_location(w, 0);
	visit(w, LAUNCH, 20 * us, 25 * us);
	visit(w, SOLVE, 25 * us, 500 * us);
	visit(w, COPY, 500 * us, 810 * us);
	open_location(w, 1);
	visit(w, KERNEL, 30 * us, 200 * us);
	EVENT(RmaPut, 505 * us, 0, 0, 4096, 1);
	EVENT(RmaOpCompleteBlocking, 800 * us, 0, 1);
	analyse(w);

	assert_int_equal(total(w, METRIC_CUDA_KERNELS), 170 * us);
	assert_int_equal(total(w, METRIC_CUDA_COPIES), 295 * us);
	assert_int_equal(total(w, METRIC_GPU_BYTES_OUT), 4096);
	assert_int_equal(total(w, METRIC_CUDA_LAUNCH), 5 * us);
	assert_int_equal(total(w, METRIC_CUDA_TRANSFER), 310 * us);
	assert_int_equal(total(w, METRIC_GPU_IDLE), 305 * us);
	assert_int_equal(total(w, METRIC_GPU_WAIT), 295 * us);
	assert_int_equal(total(w, METRIC_CRITICAL_PATH), 790 * us);
}

static void launch_in(struct writing *w, enum test_region caller, uint64_t at,
		      OTF2_LocationRef stream)
{
	OTF2_AttributeList *attributes = OTF2_AttributeList_New();

	if (stream)
		OK(OTF2_AttributeList_AddLocationRef(attributes, 0, stream));
	EVENT(Enter, at, caller);
	OK(OTF2_EvtWriter_Enter(w->events, attributes, at, LAUNCH));
	EVENT(Leave, at + 1, LAUNCH);
	EVENT(Leave, at + 1, caller);
	OTF2_AttributeList_Delete(attributes);
}

/* Two launches in a row and a copy. The second kernel runs in the last stream. */
static struct writing *two_launches(uint64_t streams, bool names_them)
{
	struct writing *w = writing_new(1);

	for (uint64_t stream = 1; stream <= streams; stream++)
		DEFINE(Location, stream, 0, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, 2, 0);
	open_location(w, 0);
	EVENT(Enter, 1, MAIN);
	launch_in(w, SOLVE, 20000, names_them);
	launch_in(w, MAIN, 21000, names_them ? streams : 0);
	visit(w, COPY, 22000, 90000);
	EVENT(Leave, 90000, MAIN);
	open_location(w, 1);
	visit(w, KERNEL, 30000, 40000);
	if (streams > 1)
		open_location(w, streams);
	visit(w, KERNEL, 41000, 50000);
	EVENT(RmaPut, 51000, 0, 0, 4096, 1);
	EVENT(RmaOpCompleteBlocking, 80000, 0, 1);
	return w;
}

TEST(work_stands_below_its_launch)
{
	for (uint64_t streams = 1; streams <= 2; streams++) {
		scoped(writing_free) struct writing *w = two_launches(streams, streams > 1);

		assert_non_null(
			strstr(events_of(w, 1), "30000 enter main;solve;cuLaunchKernel;relax"));
		const char *last = imported_events(&w->in, streams);
		assert_non_null(strstr(last, "41000 enter main;main;cuLaunchKernel;relax"));
		assert_non_null(strstr(last, "enter main;cuMemcpyDtoH_v2;<copy from device>"));
	}
}

TEST(work_of_uncertain_launch_stands_below_what_is_certain)
{
	scoped(writing_free) struct writing *w = two_launches(2, false);

	assert_non_null(strstr(events_of(w, 1), "30000 enter main;relax"));
	assert_non_null(strstr(imported_events(&w->in, 2), "41000 enter main;relax"));
}

TEST(a_classic_result_counts_tasks_twice_and_is_consistent)
{
	scoped(writing_free) struct writing *w = writing_new(1);
	open_location(w, 0);
	EVENT(Enter, 0, MAIN);
	EVENT(ThreadTaskSwitch, 100, 5, 0, 1);
	visit(w, TASK, 100, 900);
	EVENT(ThreadTaskComplete, 900, 5, 0, 1);
	EVENT(Leave, 1000, MAIN);
	events_of(w, 0);
	assert_succeeds(analyze(&w->in.trace, &(struct analysis_options){ .classic = true }));

	assert_int_equal(total(w, METRIC_TIME), 1800);
	assert_succeeds(result_check(&w->in.result));
}

TEST(in_a_sampled_trace_only_calls_stay_open)
{
	scoped(writing_free) struct writing *w = writing_new(1);
	DEFINE(InterruptGenerator, 0, 0, OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -6,
	       7);
	DEFINE(SourceCodeLocation, 0, string(w, "src/a.c"), 12);
	DEFINE(CallingContext, 0, MAIN, NONE, NONE);
	DEFINE(CallingContext, 1, SOLVE, 0, 0);
	DEFINE(CallingContext, 2, WAITALL, NONE, 1);
	DEFINE(CallingContext, 3, SOLVE, NONE, 2);
	open_location(w, 0);
	EVENT(CallingContextEnter, 1, 0, 2);
	EVENT(CallingContextSample, 10, 1, 2, 0);
	EVENT(CallingContextEnter, 20, 2, 2);
	EVENT(CallingContextSample, 30, 3, 2, 0);
	EVENT(CallingContextLeave, 40, 2);
	EVENT(CallingContextLeave, 50, 0);

	assert_string_equal(events_of(w, 0), "1 enter main\n1 leave\n"
					     "10 sample main;solve cpu 7000\n"
					     "20 enter main;solve;MPI_Waitall\n"
					     "30 sample main;solve;MPI_Waitall cpu 7000\n"
					     "40 leave\n");
	const struct tree *tree = &w->in.result.tree;
	assert_string_equal(node_name(tree, node_parent(tree, tree->nodes.count - 1)), "a.c:12");
	assert_true(w->in.trace.sampled);
	assert_int_equal(w->in.result.facts.samples, 2);
}

TEST(a_sample_does_not_delay_a_fork)
{
	scoped(writing_free) struct writing *w = writing_new(1);
	DEFINE(InterruptGenerator, 0, 0, OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -6,
	       7);
	DEFINE(CallingContext, 0, PARALLEL, NONE, NONE);
	open_location(w, 0);
	EVENT(ThreadFork, 10, OTF2_PARADIGM_OPENMP, 2);
	EVENT(CallingContextSample, 20, 0, 2, 0);
	EVENT(ThreadTeamBegin, 30, 5);
	EVENT(CallingContextEnter, 30, 0, 2);
	EVENT(CallingContextLeave, 40, 0);

	assert_non_null(strstr(events_of(w, 0), "10 sample parallel cpu 7000\n10 fork"));
}

TEST(regions_that_do_not_nest_or_end_are_repaired)
{
	scoped(writing_free) struct writing *w = writing_new(1);
	open_location(w, 0);
	EVENT(MpiSend, 1, 0, WORLD, 0, 0);
	EVENT(Enter, 2, MAIN);
	EVENT(Enter, 3, SOLVE);
	EVENT(Enter, 4, 1234);
	EVENT(Leave, 5, SOLVE);
	EVENT(Leave, 6, SOLVE);

	assert_string_equal(events_of(w, 0),
			    "1 enter <no region>\n1 send to 0 tag 0 bytes 0\n1 leave\n"
			    "2 enter main\n3 enter main;solve\n"
			    "4 enter main;solve;<undefined region>\n"
			    "5 leave\n5 leave\n6 leave\n");
	assert_warns(&w->in, "not left in the order");
	assert_warns(&w->in, "still open");
}

TEST(a_truncated_file_gives_exactly_the_events_that_it_holds)
{
	enum {
		VISITS = 30000,
		HEADER_SIZE = 18,
		EVENT_SIZE = 12
	};
	enum {
		EVENTS_PER_CHUNK = (CHUNK_SIZE - HEADER_SIZE) / EVENT_SIZE
	};
	static const off_t sizes[] = { 2 * CHUNK_SIZE + 5000,
				       2 * CHUNK_SIZE + 5,
				       2 * CHUNK_SIZE,
				       CHUNK_SIZE + 101,
				       1003,
				       42,
				       41 };
	scoped(writing_free) struct writing *w = writing_new(1);
	open_location(w, 0);
	for (uint64_t i = 0; i < VISITS; i++)
		visit(w, SOLVE, 2 * i + 1, 2 * i + 2);
	scoped(free_pointer) char *whole = text_copy(events_of(w, 0));

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		cut(w, "odd name/0.evt", sizes[i]);
		const char *events = events_of(w, 0);
		uint64_t count = w->in.trace.event_estimate, chunks = sizes[i] / CHUNK_SIZE;
		uint64_t expected = chunks * EVENTS_PER_CHUNK +
				    MAX(sizes[i] % CHUNK_SIZE - HEADER_SIZE, 0) / EVENT_SIZE;

		assert_in_range(count, expected - 2 * chunks, expected); /* chunks end in padding */
		assert_memory_equal(events, whole, strlen(events) - strlen("99999 leave\n"));
		assert_true(w->in.result.locations.items->cut_short);
		assert_warns(&w->in, "truncated");
	}
}

TEST(many_ranks_need_few_descriptors)
{
	enum {
		RANKS = 100
	};
	scoped(writing_free) struct writing *w = writing_new(RANKS);
	struct rlimit usual, tight;
	for (uint32_t rank = 0; rank < RANKS; rank++) {
		open_location(w, rank);
		visit(w, rank % 2, rank, 500);
	}
	finish(w);
	getrlimit(RLIMIT_NOFILE, &usual);
	tight = (struct rlimit){ 32, usual.rlim_max };
	setrlimit(RLIMIT_NOFILE, &tight);
	imported_open(&w->in, w->directory, &(struct import_options){ .jobs = 4 });
	setrlimit(RLIMIT_NOFILE, &usual);

	assert_string_equal(imported_events(&w->in, RANKS - 1), "99 enter solve\n500 leave\n");
	assert_int_equal(w->in.result.tree.nodes.count, 3);
	assert_int_equal(w->in.result.warnings.count, 0);
}

static void assert_file_refused(struct writing *w, const char *name, const char *text,
				const char *words)
{
	scoped(free_pointer) char *path = text_format("%s/%s", w->directory, name);
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
	assert_refused(path, words);
}

TEST(what_cannot_be_read_is_named)
{
	scoped(writing_free) struct writing *w = writing_new(1);
	finish(w);
	assert_refused(w->directory, "has no events that can be read");
	cut(w, "odd name.def", 100);
	assert_refused(w->directory, "odd name.def, are truncated");
	cut(w, "odd name.def", -1);
	assert_refused(w->directory, "odd name.def, are missing");
	cut(w, "odd name.otf2", 20);
	assert_refused(w->directory, "odd name.otf2");
	assert_file_refused(w, "run.trace", "EPILOG", "an EPILOG trace");
	assert_file_refused(w, "events", "sion", "a SIONlib container");
	assert_file_refused(w, "anchor", "\3BOTF2", "call it NAME.otf2");
	assert_file_refused(w, "notes.otf2", "hello", "not an OTF2 anchor file");
	assert_refused(w->directory, "holds 2 OTF2 traces");
}

static void overwrite(struct writing *w, const char *name, long offset, uint8_t byte)
{
	scoped(free_pointer) char *path = text_format("%s/%s", w->directory, name);

	finish(w);
	FILE *file = fopen(path, "r+");
	assert_non_null(file);
	fseek(file, offset, SEEK_SET);
	fputc(byte, file);
	fclose(file);
}

TEST(sionlib_containers_and_a_damaged_anchor_are_named)
{
	enum {
		SUBSTRATE = 28,
		TOP_OF_PROPERTY_COUNT = 52
	};
	scoped(writing_free) struct writing *w = writing_new(1);

	overwrite(w, "odd name.otf2", SUBSTRATE, OTF2_SUBSTRATE_SION);
	assert_refused(w->directory, "SIONlib containers");
	overwrite(w, "odd name.otf2", TOP_OF_PROPERTY_COUNT, 0x7f);
	assert_refused(w->directory, "odd name.otf2 is damaged");
}

TEST(damage_inside_a_file_is_reported)
{
	enum {
		SECOND_TIME = 31,
		LAST_EVENT_NUMBER = 10
	};
	scoped(writing_free) struct writing *w = writing_new(1);
	open_location(w, 0);
	visit(w, SOLVE, 10, 20);
	visit(w, SOLVE, 30, 40);

	overwrite(w, "odd name/0.evt", SECOND_TIME, 5);
	assert_string_equal(events_of(w, 0),
			    "10 enter solve\n10 leave\n30 enter solve\n40 leave\n");
	assert_warns(&w->in, "run backwards");
	overwrite(w, "odd name/0.evt", LAST_EVENT_NUMBER, 9);
	events_of(w, 0);
	assert_warns(&w->in, "truncated or damaged");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(peers_and_roots_become_ranks_in_the_world),
		cmocka_unit_test(windows_and_grids_follow_their_communicator),
		cmocka_unit_test(a_counter_that_is_read_with_a_sample_goes_to_its_path_in_its_unit),
		cmocka_unit_test(counters_go_to_the_region_that_was_open_and_gauges_nowhere),
		cmocka_unit_test(file_access_counts_the_bytes_that_were_moved),
		cmocka_unit_test(
			clock_offsets_and_mappings_apply_and_no_location_is_read_without_them),
		cmocka_unit_test(threads_tasks_and_devices_get_their_call_paths),
		cmocka_unit_test(a_lock_is_handed_over_by_its_number),
		cmocka_unit_test(calls_launch_and_await_the_kernels_and_copies_of_a_stream),
		cmocka_unit_test(work_stands_below_its_launch),
		cmocka_unit_test(work_of_uncertain_launch_stands_below_what_is_certain),
		cmocka_unit_test(a_classic_result_counts_tasks_twice_and_is_consistent),
		cmocka_unit_test(in_a_sampled_trace_only_calls_stay_open),
		cmocka_unit_test(a_sample_does_not_delay_a_fork),
		cmocka_unit_test(regions_that_do_not_nest_or_end_are_repaired),
		cmocka_unit_test(a_truncated_file_gives_exactly_the_events_that_it_holds),
		cmocka_unit_test(many_ranks_need_few_descriptors),
		cmocka_unit_test(what_cannot_be_read_is_named),
		cmocka_unit_test(sionlib_containers_and_a_damaged_anchor_are_named),
		cmocka_unit_test(damage_inside_a_file_is_reported),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
