/* The bytes of every collective in every form, on three ranks. Expected values are in ints. */
#include "scenes.h"

static int out[64], in[64];
static const int counts[] = { 1, 2, 3 }, offsets[] = { 0, 8, 16 }, byte_offsets[] = { 0, 32, 64 };
static const MPI_Datatype *types;
static MPI_Request request;

#define BY_RANK(a, b, c) (rank == 0 ? (a) : rank == 1 ? (b) : (c))
#define EXPECT_INTS(call, sent, received)                          \
	(EXPECT_BETWEEN(call, bytes_cout, 4 * (sent), 4 * (sent)), \
	 EXPECT_BETWEEN(call, bytes_cin, 4 * (received), 4 * (received)))

#if MOST_OF_MPI_4
#define PERSISTENT_FORM(name, sent, received, ...)               \
	MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request); \
	MPI_Start(&request);                                     \
	MPI_Waitall(1, &request, &(MPI_Status){ 0 });            \
	MPI_Request_free(&request);                              \
	EXPECT_INTS("Start", sent, received)
#else
#define PERSISTENT_FORM(...)
#endif

/* Runs the operation in each form. One that does not block has its bytes where it starts. */
#define ALL_FORMS(scene, name, immediate, sent, received, ...)      \
	SCENE(scene)                                                \
	{                                                           \
		MPI_##name(__VA_ARGS__);                            \
		EXPECT_INTS(#name, sent, received);                 \
		MPI_##immediate(__VA_ARGS__, &request);             \
		MPI_Wait(&request, MPI_STATUS_IGNORE);              \
		EXPECT_INTS(#immediate, sent, received);            \
		PERSISTENT_FORM(name, sent, received, __VA_ARGS__); \
	}

#define OWN counts[rank]
#define OWN_COUNTS ((int[]){ OWN, OWN, OWN })
/* Only the root may look at these. */
#define AT_ROOT(value, otherwise) (rank == 1 ? (value) : (otherwise))

ALL_FORMS(bcast, Bcast, Ibcast, BY_RANK(0, 6, 0), 2, out, 2, MPI_INT, 1, WORLD)
ALL_FORMS(scatter, Scatter, Iscatter, BY_RANK(0, 6, 0), 2, out, 2,
	  AT_ROOT(MPI_INT, MPI_DATATYPE_NULL), in, 2, MPI_INT, 1, WORLD)
ALL_FORMS(scatterv, Scatterv, Iscatterv, BY_RANK(0, 4, 0), BY_RANK(1, 0, 3), out,
	  AT_ROOT(counts, NULL), offsets, MPI_INT, AT_ROOT(MPI_IN_PLACE, in), OWN, MPI_INT, 1,
	  WORLD)
ALL_FORMS(gather, Gather, Igather, BY_RANK(2, 0, 2), BY_RANK(0, 4, 0), AT_ROOT(MPI_IN_PLACE, out),
	  2, MPI_INT, in, 2, MPI_INT, 1, WORLD)
ALL_FORMS(gatherv, Gatherv, Igatherv, OWN, BY_RANK(0, 6, 0), out, OWN, MPI_INT, in,
	  AT_ROOT(counts, NULL), offsets, MPI_INT, 1, WORLD)
ALL_FORMS(reduce, Reduce, Ireduce, 2, BY_RANK(6, 0, 0), out, in, 2, MPI_INT, MPI_SUM, 0, WORLD)
ALL_FORMS(allreduce, Allreduce, Iallreduce, 6, 6, out, in, 2, MPI_INT, MPI_SUM, WORLD)
ALL_FORMS(allreduce_in_place, Allreduce, Iallreduce, 4, 4, MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM,
	  WORLD)
ALL_FORMS(scan, Scan, Iscan, BY_RANK(3, 2, 1), BY_RANK(1, 2, 3), out, in, 1, MPI_INT, MPI_SUM,
	  WORLD)
ALL_FORMS(exscan, Exscan, Iexscan, BY_RANK(2, 1, 0), BY_RANK(0, 1, 2), out, in, 1, MPI_INT, MPI_SUM,
	  WORLD)
ALL_FORMS(reduce_scatter, Reduce_scatter, Ireduce_scatter, 6, 3 * OWN, out, in, counts, MPI_INT,
	  MPI_SUM, WORLD)
ALL_FORMS(reduce_scatter_block, Reduce_scatter_block, Ireduce_scatter_block, 6, 6, out, in, 2,
	  MPI_INT, MPI_SUM, WORLD)
ALL_FORMS(allgather, Allgather, Iallgather, 6, 6, out, 2, MPI_INT, in, 2, MPI_INT, WORLD)
ALL_FORMS(allgatherv, Allgatherv, Iallgatherv, 2 * OWN, 6 - OWN, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL,
	  in, counts, offsets, MPI_INT, WORLD)
ALL_FORMS(alltoall, Alltoall, Ialltoall, 6, 6, out, 2, MPI_INT, in, 2, MPI_INT, WORLD)
ALL_FORMS(alltoallv, Alltoallv, Ialltoallv, 6, 3 * OWN, out, counts, offsets, MPI_INT, in,
	  OWN_COUNTS, offsets, MPI_INT, WORLD)
ALL_FORMS(alltoallw, Alltoallw, Ialltoallw, 6, 3 * OWN, out, counts, byte_offsets, types, in,
	  OWN_COUNTS, byte_offsets, types, WORLD)

static MPI_Comm line, ring, star;

SCENE(make_topologies)
{
	int hub = 0, tips[] = { 1, 2 };

	MPI_Cart_create(WORLD, 1, (int[]){ 3 }, (int[]){ false }, false, &line);
	MPI_Graph_create(WORLD, 3, (int[]){ 2, 4, 6 }, (int[]){ 1, 2, 0, 2, 0, 1 }, false, &ring);
	MPI_Dist_graph_create_adjacent(WORLD, rank != 0, &hub, counts, rank ? 0 : 2, tips, counts,
				       MPI_INFO_NULL, false, &star);
	EXPECT(Cart_create, visits, 1);
}

ALL_FORMS(along_a_line, Neighbor_alltoall, Ineighbor_alltoall, BY_RANK(2, 4, 2), BY_RANK(2, 4, 2),
	  out, 2, MPI_INT, in, 2, MPI_INT, line)
ALL_FORMS(around_a_ring, Neighbor_allgather, Ineighbor_allgather, 6, 6, out, 3, MPI_INT, in, 3,
	  MPI_INT, ring)
ALL_FORMS(out_of_a_star, Neighbor_alltoallv, Ineighbor_alltoallv, BY_RANK(3, 0, 0),
	  BY_RANK(0, 1, 2), out, counts, offsets, MPI_INT, in, &rank, offsets, MPI_INT, star)

SCENE(large_counts)
{
#if MPI_VERSION >= 4
	MPI_Allgatherv_c(out, OWN, MPI_INT, in, (MPI_Count[]){ 1, 2, 3 }, (MPI_Aint[]){ 0, 8, 16 },
			 MPI_INT, WORLD);
	EXPECT_INTS("Allgatherv_c", 3 * OWN, 6);
#endif
}

SCENE(waits)
{
	EXPECT_WAIT(2, 0, Allreduce, mpi_wait_nxn,
		    MPI_Allreduce(&rank, in, 1, MPI_INT, MPI_SUM, WORLD));
	CHECK(in[0] == 3);
	EXPECT_WAIT(1, 2, Bcast, mpi_latebroadcast, MPI_Bcast(out, 1, MPI_INT, 1, WORLD));
	EXPECT_WAIT(0, 1, Neighbor_allgather, mpi_wait_neighbours,
		    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, star));
}

int main(void)
{
	types = (MPI_Datatype[]){ MPI_INT, MPI_INT, MPI_INT };
	return PLAY(bcast, scatter, scatterv, gather, gatherv, reduce, allreduce,
		    allreduce_in_place, scan, exscan, reduce_scatter, reduce_scatter_block,
		    allgather, allgatherv, alltoall, alltoallv, alltoallw, make_topologies,
		    along_a_line, around_a_ring, out_of_a_star, large_counts, waits);
}
