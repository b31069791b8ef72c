/*
 * A plume of heat spreads over a plate, and the plate's coating reacts where it is hot.
 *
 *     mpicc -O2 -g plume.c -o plume -lm
 *     mpirun -n 2 ./plume [--balance] [STEPS]
 *
 * Each rank owns a band of rows and trades its edge rows with its neighbours. Diffusion costs the
 * same in every cell, so bands of equal height look fair. But the reaction needs many small steps
 * in hot cells, and those lie near the top. --balance cuts the plate by cost instead.
 */
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	ROWS = 1024,
	COLUMNS = 1024,
	REACTION_STEPS = 8,
	HOT_CELL_COST = 24 /* in cold cells */
};

static const double IGNITION = 0.5;

typedef double row[COLUMNS];

/* Rows 1 to `height` are this rank's; rows 0 and `height` + 1 are copies of its neighbours'. */
struct band {
	int first_row, height;
	int above, below;
	row *heat, *next, *coating;
};

static double initial_heat(int y, int x)
{
	double down = (y - 0.25 * ROWS) / ROWS, across = (x - 0.5 * COLUMNS) / COLUMNS;
	return exp(-16 * (down * down + across * across));
}

static long cost_of_row(int y, bool balance)
{
	long cost = 0;

	for (int x = 0; x < COLUMNS; x++)
		cost += balance && initial_heat(y, x) > IGNITION ? HOT_CELL_COST : 1;
	return cost;
}

static int first_row_of(int rank, int ranks, bool balance)
{
	long total = 0, before = 0;
	int first = 0;

	for (int y = 0; y < ROWS; y++)
		total += cost_of_row(y, balance);
	while (before * ranks < total * rank)
		before += cost_of_row(first++, balance);
	return first;
}

static row *new_rows(int count)
{
	row *rows = calloc(count, sizeof *rows);

	if (!rows) {
		perror("plume");
		exit(1);
	}
	return rows;
}

static struct band new_band(int rank, int ranks, bool balance)
{
	struct band band = { .first_row = first_row_of(rank, ranks, balance) };

	band.height = first_row_of(rank + 1, ranks, balance) - band.first_row;
	band.above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
	band.below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
	band.heat = new_rows(band.height + 2);
	band.next = new_rows(band.height + 2);
	band.coating = new_rows(band.height + 2);
	for (int y = 1; y <= band.height; y++)
		for (int x = 0; x < COLUMNS; x++) {
			band.heat[y][x] = initial_heat(band.first_row + y - 1, x);
			band.coating[y][x] = 1;
		}
	return band;
}

static void exchange_edges(const struct band *band)
{
	row *heat = band->heat;
	int last = band->height;
	MPI_Request requests[4];

	MPI_Irecv(heat[0], COLUMNS, MPI_DOUBLE, band->above, 0, MPI_COMM_WORLD, &requests[0]);
	MPI_Irecv(heat[last + 1], COLUMNS, MPI_DOUBLE, band->below, 0, MPI_COMM_WORLD,
		  &requests[1]);
	MPI_Isend(heat[1], COLUMNS, MPI_DOUBLE, band->above, 0, MPI_COMM_WORLD, &requests[2]);
	MPI_Isend(heat[last], COLUMNS, MPI_DOUBLE, band->below, 0, MPI_COMM_WORLD, &requests[3]);
	MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void diffuse(struct band *band)
{
	row *old = band->heat, *new = band->next;

	for (int y = 1; y <= band->height; y++)
		for (int x = 1; x < COLUMNS - 1; x++)
			new[y][x] = 0.2 * (old[y][x] + old[y - 1][x] + old[y + 1][x] +
					   old[y][x - 1] + old[y][x + 1]);
	band->heat = new;
	band->next = old;
}

static void react(const struct band *band)
{
	for (int y = 1; y <= band->height; y++)
		for (int x = 1; x < COLUMNS - 1; x++) {
			double heat = band->heat[y][x], coating = band->coating[y][x];
			if (heat <= IGNITION)
				continue;
			for (int step = 0; step < REACTION_STEPS; step++) {
				double burnt = 1e-4 * coating * heat * heat / (1 + heat * heat);
				coating -= burnt;
				heat += 0.01 * burnt;
			}
			band->heat[y][x] = heat;
			band->coating[y][x] = coating;
		}
}

static double total_heat(const struct band *band)
{
	double own = 0, total;

	for (int y = 1; y <= band->height; y++)
		for (int x = 0; x < COLUMNS; x++)
			own += band->heat[y][x];
	MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	return total;
}

int main(int argc, char **argv)
{
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	bool balance = argc > 1 && strcmp(argv[1], "--balance") == 0;
	long steps = argc > 1 + balance ? strtol(argv[1 + balance], NULL, 10) : 400;
	struct band band = new_band(rank, ranks, balance);
	double start = MPI_Wtime();

	for (long step = 0; step < steps; step++) {
		exchange_edges(&band);
		diffuse(&band);
		react(&band);
	}
	double heat = total_heat(&band);
	if (rank == 0)
		printf("%ld steps in %.2f s, total heat %.3f\n", steps, MPI_Wtime() - start, heat);

	free(band.heat);
	free(band.next);
	free(band.coating);
	MPI_Finalize();
	return 0;
}
