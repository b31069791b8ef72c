/* How well a run uses its ranks and threads, by the multiplicative model of the POP centre. */
#pragma once

#include "model/selection.h"

/*
 *   parallel = of_ranks x of_threads
 *   of_ranks = load_balance x communication
 *   communication = serialisation x transfer
 *   of_threads = serial_code x thread_balance x synchronisation
 */
struct efficiency {
	size_t ranks;	/* if 0, the rest is unset */
	size_t threads; /* that share the work at one time, in all ranks */
	double runtime, mean_useful, most_useful; /* of ranks: their time outside MPI */
	double startup; /* of the average rank: in MPI_Init and MPI_Finalize, less waits */
	double parallel, of_ranks, load_balance, communication;
	double serialisation, transfer; /* NAN if the run on an ideal network is unknown */
	double of_threads, serial_code, thread_balance, synchronisation;
};

/*
 * A rank's useful time is that of its first selected thread outside MPI, and a thread's is that in
 * the program's own code. If only some call paths are selected, the runtime is the longest that a
 * rank spends in them. Jobs that follow each other are averaged, each weighted by its ranks.
 */
struct efficiency efficiency_of(const struct result *result, const struct selection *selection);
