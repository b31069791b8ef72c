/*
 * halo_trace DIR RANKS STEPS [mpi-only]: writes a simulated run in OTF2, the same each time.
 *
 * A step is a halo exchange on a ring between nested compute regions, and every fourth ends in an
 * MPI_Allreduce. Work is noisy and grows with the rank, and the ranks take turns at being slow.
 * That makes 45 events per rank and step, or 19 with the MPI calls alone.
 */
#include <otf2/otf2.h>

#include "bench.h"

#define MUST(call) ((call) == OTF2_SUCCESS ? (void)0 : die(#call))
#define WRITE(rank, kind, ...) \
	MUST(OTF2_EvtWriter_##kind((rank)->writer, NULL, tick(rank), ##__VA_ARGS__))
#define DEFINE(kind, ...) MUST(OTF2_GlobalDefWriter_Write##kind(definitions, __VA_ARGS__))

enum region {
	STEP,
	SOLVE,
	FLUX,
	LIMITER,
	UPDATE,
	EXCHANGE,
	PACK,
	BOUNDARY,
	UNPACK,
	NORM,
	MAIN,
	INIT,
	FINALIZE,
	IRECV,
	ISEND,
	WAITALL,
	ALLREDUCE,
	REGION_COUNT
};

static const char *const region_names[REGION_COUNT] = {
	"step",		"solve",     "flux",	  "limiter",	 "update",	  "exchange",
	"pack",		"boundary",  "unpack",	  "norm",	 "main",	  "MPI_Init",
	"MPI_Finalize", "MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce",
};

enum {
	WORLD = 0,
	MESSAGE_BYTES = 65536,
	LATENCY_NS = 3000
};

struct rank {
	OTF2_EvtWriter *writer;
	uint64_t now_ns, sent_ns, random, events;
	uint32_t peers[2];
};

static struct rank *ranks;
static uint32_t rank_count;
static enum region first_recorded;
static OTF2_GlobalDefWriter *definitions;

static _Noreturn void die(const char *what)
{
	fprintf(stderr, "halo_trace: failed: %s\n", what);
	exit(1);
}

static uint64_t noise(struct rank *rank, uint64_t below)
{
	rank->random = rank->random * 6364136223846793005u + 1442695040888963407u;
	return (rank->random >> 33) % below;
}

static uint64_t tick(struct rank *rank)
{
	rank->events++;
	return rank->now_ns += 40 + noise(rank, 60);
}

static void enter(struct rank *rank, enum region region)
{
	if (region >= first_recorded)
		WRITE(rank, Enter, region);
}

static void leave(struct rank *rank, enum region region)
{
	if (region >= first_recorded)
		WRITE(rank, Leave, region);
}

static void work(struct rank *rank, enum region region, uint64_t ns)
{
	enter(rank, region);
	rank->now_ns += ns + noise(rank, ns / 4 + 1);
	leave(rank, region);
}

/* A call that nobody leaves before all have entered it. */
static void meet(enum region region)
{
	uint64_t last_ns = 0;

	for (struct rank *rank = ranks; rank < ranks + rank_count; rank++) {
		enter(rank, region);
		if (region == ALLREDUCE)
			WRITE(rank, MpiCollectiveBegin);
		last_ns = MAX(last_ns, rank->now_ns);
	}
	for (struct rank *rank = ranks; rank < ranks + rank_count; rank++) {
		rank->now_ns = last_ns + LATENCY_NS + noise(rank, LATENCY_NS);
		if (region == ALLREDUCE)
			WRITE(rank, MpiCollectiveEnd, OTF2_COLLECTIVE_OP_ALLREDUCE, WORLD,
			      OTF2_UNDEFINED_UINT32, 8 * rank_count, 8 * rank_count);
		leave(rank, region);
	}
}

static void solve(struct rank *rank, uint64_t load_ns)
{
	enter(rank, SOLVE);
	for (int side = 0; side < 2; side++) {
		enter(rank, FLUX);
		work(rank, LIMITER, load_ns / 4);
		rank->now_ns += load_ns / 2;
		leave(rank, FLUX);
	}
	work(rank, UPDATE, load_ns);
	leave(rank, SOLVE);
}

static void start_exchange(struct rank *rank, uint64_t first_request)
{
	enter(rank, EXCHANGE);
	work(rank, PACK, 2000);
	for (int side = 0; side < 2; side++) {
		enter(rank, IRECV);
		WRITE(rank, MpiIrecvRequest, first_request + side);
		leave(rank, IRECV);
	}
	for (int side = 0; side < 2; side++) {
		enter(rank, ISEND);
		WRITE(rank, MpiIsend, rank->peers[side], WORLD, side, MESSAGE_BYTES,
		      first_request + 2 + side);
		leave(rank, ISEND);
	}
	rank->sent_ns = rank->now_ns;
}

static void finish_exchange(struct rank *rank, uint64_t first_request)
{
	work(rank, BOUNDARY, 1500);
	enter(rank, WAITALL);
	for (int side = 0; side < 2; side++)
		rank->now_ns = MAX(rank->now_ns, ranks[rank->peers[side]].sent_ns + LATENCY_NS);
	for (int side = 0; side < 2; side++)
		WRITE(rank, MpiIrecv, rank->peers[side], WORLD, 1 - side, MESSAGE_BYTES,
		      first_request + side);
	for (int side = 0; side < 2; side++)
		WRITE(rank, MpiIsendComplete, first_request + 2 + side);
	leave(rank, WAITALL);
	work(rank, UNPACK, 2000);
	leave(rank, EXCHANGE);
}

static void simulate_step(uint64_t step)
{
	for (uint32_t i = 0; i < rank_count; i++) {
		bool slow = step / 8 % rank_count == i;
		enter(&ranks[i], STEP);
		solve(&ranks[i], 20000 + 6000 * i / rank_count + 15000 * slow);
		start_exchange(&ranks[i], 4 * step + 1);
	}
	for (uint32_t i = 0; i < rank_count; i++) {
		finish_exchange(&ranks[i], 4 * step + 1);
		work(&ranks[i], NORM, 3000);
		work(&ranks[i], UPDATE, 1000);
	}
	if (step % 4 == 3)
		meet(ALLREDUCE);
	for (uint32_t i = 0; i < rank_count; i++)
		leave(&ranks[i], STEP);
}

static void write_events(OTF2_Archive *archive, long steps)
{
	MUST(OTF2_Archive_OpenEvtFiles(archive));
	for (uint32_t i = 0; i < rank_count; i++) {
		ranks[i] = (struct rank){
			.writer = OTF2_Archive_GetEvtWriter(archive, i),
			.random = 0x9E3779B97F4A7C15u * (i + 1),
			.peers = { (i + rank_count - 1) % rank_count, (i + 1) % rank_count },
		};
		enter(&ranks[i], MAIN);
	}
	meet(INIT);
	for (long step = 0; step < steps; step++)
		simulate_step(step);
	meet(FINALIZE);
	MUST(OTF2_Archive_OpenDefFiles(archive));
	for (uint32_t i = 0; i < rank_count; i++) {
		leave(&ranks[i], MAIN);
		MUST(OTF2_Archive_CloseEvtWriter(archive, ranks[i].writer));
		MUST(OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, i)));
	}
	MUST(OTF2_Archive_CloseDefFiles(archive));
	MUST(OTF2_Archive_CloseEvtFiles(archive));
}

static OTF2_StringRef define_string(const char *text)
{
	static OTF2_StringRef next;

	DEFINE(String, next, text);
	return next++;
}

static void define_regions(void)
{
	OTF2_StringRef file = define_string("halo.c");

	for (enum region region = 0; region < REGION_COUNT; region++) {
		OTF2_StringRef name = define_string(region_names[region]);
		OTF2_RegionRole role = region == ALLREDUCE ? OTF2_REGION_ROLE_COLL_ALL2ALL
				       : region >= IRECV   ? OTF2_REGION_ROLE_POINT2POINT
							   : OTF2_REGION_ROLE_FUNCTION;
		DEFINE(Region, region, name, name, name, role,
		       region >= INIT ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_COMPILER,
		       OTF2_REGION_FLAG_NONE, file, 0, 0);
	}
}

static void define_ranks(void)
{
	OTF2_StringRef node = define_string("node"), name = define_string("rank");
	OTF2_StringRef world = define_string("MPI_COMM_WORLD");
	uint64_t members[rank_count];

	DEFINE(SystemTreeNode, 0, node, node, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
	for (uint32_t i = 0; i < rank_count; i++) {
		DEFINE(LocationGroup, i, name, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
		       OTF2_UNDEFINED_LOCATION_GROUP);
		DEFINE(Location, i, name, OTF2_LOCATION_TYPE_CPU_THREAD, ranks[i].events, i);
		members[i] = i;
	}
	DEFINE(Group, 0, world, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
	       OTF2_GROUP_FLAG_NONE, rank_count, members);
	DEFINE(Group, 1, world, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
	       rank_count, members);
	DEFINE(Comm, WORLD, world, 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

static void write_definitions(OTF2_Archive *archive)
{
	uint64_t end_ns = 0;

	for (uint32_t i = 0; i < rank_count; i++)
		end_ns = MAX(end_ns, ranks[i].now_ns);
	definitions = OTF2_Archive_GetGlobalDefWriter(archive);
	DEFINE(ClockProperties, NS_PER_SECOND, 0, end_ns, OTF2_UNDEFINED_TIMESTAMP);
	define_regions();
	define_ranks();
}

static OTF2_FlushType always_flush(void *user UNUSED, OTF2_FileType type UNUSED,
				   OTF2_LocationRef location UNUSED, void *caller UNUSED,
				   bool last UNUSED)
{
	return OTF2_FLUSH;
}

int main(int argc, char **argv)
{
	static const OTF2_FlushCallbacks flush = { always_flush, NULL };
	long steps = number_argument(argc, argv, 3);

	rank_count = number_argument(argc, argv, 2);
	first_recorded = argc > 4 ? MAIN : STEP;
	ranks = calloc(rank_count, sizeof *ranks);
	OTF2_Archive *archive =
		OTF2_Archive_Open(argv[1], "traces", OTF2_FILEMODE_WRITE, 1 << 20, 4 << 20,
				  OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
	if (!ranks || !archive)
		die("opening the archive");
	MUST(OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL));
	MUST(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
	write_events(archive, steps);
	write_definitions(archive);
	MUST(OTF2_Archive_Close(archive));
	free(ranks);
	return 0;
}
