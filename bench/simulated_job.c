/*
 * simulated_job DIRECTORY RANKS STEPS [CLOCK_ERROR_US]: writes the experiment of a job that never
 * ran, and prints what its analysis must find.
 *
 * In each step a rank calls solve(), exchanges halos on a ring and joins an MPI_Allreduce. The
 * culprit calls refine() as well. Every time follows from the rank and the step, so ranks are
 * written one after another, in memory that does not grow. The clocks of every other host are
 * ahead by the error given.
 *
 * Samples name the functions of this very program, so build it with -no-pie and without a build id
 * or debug information.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "bench.h"
#include "format/experiment.h"
#include "format/file_writer.h"

/* A tick is a nanosecond. */
enum {
	START_NS = 1000000,
	CALL_NS = 200,
	LATENCY_NS = 3000,
	SOLVE_NS = 2000000,
	NOISE_NS = 20000,
	REFINE_NS = 5000000,
	STEP_NS = SOLVE_NS + REFINE_NS + 2 * NOISE_NS,
	SAMPLE_NS = 4000000,
};

enum {
	RANKS_PER_HOST = 64,
	HALO_BYTES = 65536,
	WORLD = 1,
	PROGRAM = 1,
};

static const uint64_t UNIX_START_NS = UINT64_C(1700000000) * NS_PER_SECOND;

enum path {
	MAIN = 1,
	SOLVE,
	REFINE,
	EXCHANGE,
	INIT,
	IRECV,
	ISEND,
	WAITALL,
	ALLREDUCE,
	FINALIZE,
	PATH_END
};

static struct {
	uint32_t ranks, culprit;
	uint64_t steps, clock_error_ns;
	char program[4096];
	struct stat status;
	uint64_t events, late_sender_ns, allreduce_wait_ns;
} job;

static struct file_writer file;
static struct stream_writer stream;
static uint64_t next_sample;

static void add(enum record_kind kind, struct record_fields fields)
{
	stream_writer_add(&stream, kind, fields, NULL, 0);
}

static void add_text(enum record_kind kind, struct record_fields fields, const char *text)
{
	stream_writer_add(&stream, kind, fields, text, strlen(text));
}

static void add_event(enum record_kind kind, struct record_fields fields)
{
	add(kind, fields);
	job.events++;
}

static void run_until(enum path path, uint64_t ns)
{
	for (; next_sample < ns; next_sample += SAMPLE_NS)
		add_event(RECORD_SAMPLE, FIELDS(next_sample, path, SAMPLE_NS / 1000));
}

static void enter(enum path call, uint64_t ns)
{
	add_event(RECORD_ENTER, FIELDS(ns, call));
}

static void leave(enum path call, uint64_t ns)
{
	run_until(call, ns);
	add_event(RECORD_LEAVE, FIELDS(ns));
}

static uint32_t neighbour(uint32_t rank, int side)
{
	return (rank + (side ? 1 : job.ranks - 1)) % job.ranks;
}

static uint64_t step_start(uint64_t step)
{
	return 2 * (uint64_t)START_NS + step * STEP_NS;
}

static uint64_t solved_at(uint32_t rank, uint64_t step)
{
	return step_start(step) + SOLVE_NS + hash_mix(hash_mix(1, rank), step) % NOISE_NS;
}

/* The start of the step's n-th call: two receives, two sends and the wait. */
static uint64_t call_at(uint32_t rank, uint64_t step, uint64_t n)
{
	return solved_at(rank, step) + (rank == job.culprit ? REFINE_NS : 0) + n * CALL_NS;
}

static uint64_t halos_sent_at(uint32_t rank, uint64_t step)
{
	return MAX(call_at(neighbour(rank, 0), step, 3), call_at(neighbour(rank, 1), step, 2));
}

static uint64_t exchanged_at(uint32_t rank, uint64_t step)
{
	return MAX(call_at(rank, step, 5), halos_sent_at(rank, step) + LATENCY_NS);
}

static __attribute__((noinline)) void solve(uint32_t rank, uint64_t step)
{
	run_until(SOLVE, solved_at(rank, step));
}

static __attribute__((noinline)) void refine(uint32_t rank, uint64_t step)
{
	run_until(REFINE, call_at(rank, step, 0));
}

static __attribute__((noinline)) void exchange(uint32_t rank, uint64_t step)
{
	uint64_t now = call_at(rank, step, 0), sent = halos_sent_at(rank, step);

	for (int side = 0; side < 2; side++) {
		enter(IRECV, now);
		add_event(RECORD_RECEIVE_START, FIELDS(WORLD, neighbour(rank, side) + 1, 2 - side));
		leave(IRECV, now += CALL_NS);
	}
	for (int side = 0; side < 2; side++) {
		enter(ISEND, now);
		add_event(RECORD_SEND_START,
			  FIELDS(WORLD, neighbour(rank, side) + 1, 1 + side, HALO_BYTES));
		leave(ISEND, now += CALL_NS);
	}
	enter(WAITALL, now);
	for (int side = 0; side < 2; side++) {
		add_event(RECORD_RECEIVE_DONE,
			  FIELDS(3 - side, 0, neighbour(rank, side) + 1, 2 - side, HALO_BYTES));
		add_event(RECORD_REQUEST_DONE, FIELDS(1 - side));
	}
	leave(WAITALL, exchanged_at(rank, step));
	job.late_sender_ns += sent - MIN(now, sent);
}

/* The last to come is the culprit's right neighbour, whose halo is sent last. */
static void reduce(uint32_t rank, uint64_t step)
{
	uint64_t now = exchanged_at(rank, step);

	enter(ALLREDUCE, now);
	add_event(RECORD_COLLECTIVE, FIELDS(WORLD, COLLECTIVE_ALL_TO_ALL, 0, 8, 8));
	leave(ALLREDUCE, step_start(step + 1));
	job.allreduce_wait_ns += exchanged_at(neighbour(job.culprit, 1), step) - now;
}

int main(int argc, char **argv);

static void define_paths(void)
{
	const struct {
		enum path parent;
		const char *call;
		uintptr_t code;
	} paths[PATH_END] = {
		[MAIN] = { .code = (uintptr_t)main },
		[SOLVE] = { MAIN, .code = (uintptr_t)solve },
		[REFINE] = { MAIN, .code = (uintptr_t)refine },
		[EXCHANGE] = { MAIN, .code = (uintptr_t)exchange },
		[INIT] = { MAIN, "MPI_Init" },
		[IRECV] = { EXCHANGE, "MPI_Irecv" },
		[ISEND] = { EXCHANGE, "MPI_Isend" },
		[WAITALL] = { EXCHANGE, "MPI_Waitall" },
		[ALLREDUCE] = { MAIN, "MPI_Allreduce" },
		[FINALIZE] = { MAIN, "MPI_Finalize" },
	};

	add_text(RECORD_MODULE,
		 FIELDS(PROGRAM, 0, job.status.st_size, timespec_ns(job.status.st_mtim)),
		 job.program);
	for (enum path id = MAIN; id < PATH_END; id++)
		if (paths[id].call)
			add_text(RECORD_NAMED_PATH, FIELDS(id, paths[id].parent, PATH_MPI_CALL),
				 paths[id].call);
		else
			add(RECORD_PATH, FIELDS(id, paths[id].parent, PROGRAM, paths[id].code));
}

static void write_process(uint32_t rank, uint64_t end)
{
	uint8_t members[32];
	uint8_t *members_end =
		encode_uleb(encode_uleb(encode_uleb(members, 0), job.ranks), zigzag_encode(1));

	stream = (struct stream_writer){ &file, .process = 1 };
	next_sample = START_NS + hash_mix(2, rank) % SAMPLE_NS;
	add(RECORD_THREAD_BEGIN, FIELDS(START_NS));
	add_text(RECORD_PROCESS, FIELDS(100 + rank, 1, PROCESS_STARTED, rank + 1), "ring");
	add(RECORD_RANK, FIELDS(rank, job.ranks));
	stream_writer_add(&stream, RECORD_GROUP, FIELDS(WORLD, 1, job.ranks), members,
			  members_end - members);
	define_paths();
	enter(INIT, START_NS);
	leave(INIT, step_start(0));
	for (uint64_t step = 0; step < job.steps; step++) {
		solve(rank, step);
		refine(rank, step);
		exchange(rank, step);
		reduce(rank, step);
	}
	enter(FINALIZE, step_start(job.steps));
	leave(FINALIZE, end);
	add(RECORD_THREAD_END, FIELDS(end, 0, THREAD_PROCESS_EXITED));
	stream_writer_flush(&stream);
}

static void write_collector(uint32_t rank, uint64_t end)
{
	uint32_t host = rank / RANKS_PER_HOST;
	uint64_t unix_ns = UNIX_START_NS + host % 2 * job.clock_error_ns;
	char settings[128];
	int size = snprintf(settings, sizeof settings, "host=node%u%cboot=%u%claunch=1", host, 0,
			    host, 0);

	stream = (struct stream_writer){ &file };
	stream_writer_add(&stream, RECORD_COLLECTOR,
			  FIELDS(NS_PER_SECOND / SAMPLE_NS, SAMPLER_CPU_TIMER, rank + 1), settings,
			  size + 1);
	add(RECORD_CLOCK, FIELDS(START_NS, START_NS, unix_ns + START_NS));
	add(RECORD_CLOCK, FIELDS(end, end, unix_ns + end));
	add(RECORD_OUTCOME, FIELDS(end));
	stream_writer_flush(&stream);
}

static struct error *write_host(uint32_t host)
{
	scoped(free_pointer) char *name = text_format("node%u" EXPERIMENT_DATA_SUFFIX, host);
	uint64_t end = step_start(job.steps) + LATENCY_NS;

	file.descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL, 0666);
	for (uint32_t rank = host * RANKS_PER_HOST;
	     rank < MIN((host + 1) * RANKS_PER_HOST, job.ranks); rank++) {
		file.collector = rank;
		write_collector(rank, end);
		write_process(rank, end);
	}
	file_writer_flush(&file);
	return close(file.descriptor) || file.failure ? error_new("cannot write %s", name) : NULL;
}

static struct error *write_marks(const char *name)
{
	FILE *marks = fopen(name, "w");

	for (uint32_t rank = 0; marks && rank < job.ranks; rank++)
		fputc('.', marks);
	return !marks || fclose(marks) ? error_errno("cannot write %s", name) : NULL;
}

static struct error *write_experiment(const char *directory)
{
	struct manifest manifest = { "1", "ring", "", UNIX_START_NS, job.ranks };

	if (readlink("/proc/self/exe", job.program, sizeof job.program - 1) < 0 ||
	    stat(job.program, &job.status))
		return error_errno("cannot find this program");
	if (mkdir(directory, 0777) || chdir(directory))
		return error_errno("cannot create %s", directory);
	TRY(manifest_write(&manifest, "."));
	for (uint32_t host = 0; host * RANKS_PER_HOST < job.ranks; host++)
		TRY(write_host(host));
	TRY(write_marks(EXPERIMENT_STARTED));
	return write_marks(EXPERIMENT_FINISHED);
}

int main(int argc, char **argv)
{
	job.ranks = number_argument(argc, argv, 2);
	job.steps = number_argument(argc, argv, 3);
	job.clock_error_ns = argc > 4 ? number_argument(argc, argv, 4) * 1000 : 0;
	job.culprit = job.ranks * UINT64_C(2) / 3;

	struct error *err = write_experiment(argv[1]);
	if (err)
		return error_report(err, EXIT_FAILURE);
	printf("events %" PRIu64 "\nculprit %u\nrefine %.9f\n", job.events, job.culprit,
	       (double)job.steps * REFINE_NS / NS_PER_SECOND);
	printf("mpi_latesender %.9f\nmpi_wait_nxn %.9f\n",
	       (double)job.late_sender_ns / NS_PER_SECOND,
	       (double)job.allreduce_wait_ns / NS_PER_SECOND);
	return 0;
}
