#include "debug/gdb/start.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/installation.h"
#include "debug/gdb/command_line.h"
#include "launch/inspect/portray.h"
#include "launch/place.h"
#include "launch/program.h"

/* Unlike some other shells, it can name a descriptor above 9. */
#define SHELL "/bin/bash"
#define LATECOMER_NS (3 * NS_PER_SECOND)

enum {
	NAP_MS = 10,
	FIRST_SPARE_DESCRIPTOR = 100
};

static word_list gdb_words(const char *gdb)
{
	static const char *const settings[] = {
		"set mi-async on",
		"set confirm off",
		"set width 0",
		"set print thread-events off",
		"set debuginfod enabled off",
		"handle SIG32 nostop noprint pass",
	};
	word_list words = { 0 };

	vector_push(&words, gdb);
	vector_push(&words, "--interpreter=mi3");
	vector_push(&words, "--quiet");
	vector_push(&words, "--nx");
	vector_push(&words, "-iex=handle " STOP_SIGNAL " stop nopass");
	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		vector_push(&words, "-iex");
		vector_push(&words, settings[i]);
	}
	return words;
}

static struct error *become_gdb(word_list *words, int line)
{
	vector_push(words, NULL);
	if (dup2(line, STDIN_FILENO) >= 0 && dup2(line, STDOUT_FILENO) >= 0 &&
	    !setenv("SHELL", SHELL, true))
		execvp(*words->items, (char **)words->items);
	return error_errno("cannot run %s", *words->items);
}

/* gdb changes a few variables, which the program is to see as they were. */
static char *restore_variable(const char *name)
{
	const char *value = getenv(name);
	return value ? text_format("-iex=set environment %s=%s", name, value)
		     : text_format("-iex=unset environment %s", name);
}

struct error *start_rank(const char *meeting, const char *gdb, char *const *command)
{
	struct place place = place_find();
	scoped(free_pointer) char *program = NULL;
	scoped(vector_release) word_list words = gdb_words(gdb);
	int line = -1;

	TRY(program_find(*command, &program));
	TRY(meeting_join(meeting, place.rank, &line));
	dprintf(line, "=rank,rank=\"%u\",size=\"%u\"\n", place.rank, place.size);

	/* gdb's own input and output are the line, and the program gets the rank's back. */
	int input = fcntl(STDIN_FILENO, F_DUPFD, FIRST_SPARE_DESCRIPTOR);
	int output = fcntl(STDOUT_FILENO, F_DUPFD, FIRST_SPARE_DESCRIPTOR);
	scoped(free_pointer) char *reading =
		input < 0 ? text_copy("</dev/null") : text_format("<&%d-", input);
	scoped(free_pointer) char *wrapper = text_format(
		"-iex=set exec-wrapper %s >&%d- /bin/sh -c 'exec \"$0\" \"$@\"'", reading, output);
	scoped(free_pointer) char *shell = restore_variable("SHELL"),
				  *lines = restore_variable("LINES"),
				  *columns = restore_variable("COLUMNS");
	const char *more[] = { wrapper, shell, lines, columns, "--args", program };

	for (size_t i = 0; i < COUNT_OF(more); i++)
		vector_push(&words, more[i]);
	while (*++command)
		vector_push(&words, *command);
	return become_gdb(&words, line);
}

/* A child that the terminal's keys do not reach. */
static pid_t fork_apart(void)
{
	fflush(NULL);

	pid_t pid = fork();
	if (pid == 0)
		setsid();
	return pid;
}

static struct error *start_launcher(struct session *session, const word_list *words,
				    bool is_forwarded, int input)
{
	int ends[COUNT_OF(session->forwarded)][2];

	for (size_t i = 0; is_forwarded && i < COUNT_OF(ends); i++)
		if (pipe2(ends[i], O_CLOEXEC))
			return error_errno("cannot make a pipe");
	session->launcher = fork_apart();
	if (session->launcher == 0) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		dup2(input, STDIN_FILENO);
		for (size_t i = 0; is_forwarded && i < COUNT_OF(ends); i++)
			dup2(ends[i][1], STDOUT_FILENO + (int)i);
		execvp(*words->items, (char **)words->items);
		_exit(error_report(error_errno("cannot run %s", *words->items), 1));
	}
	for (size_t i = 0; is_forwarded && i < COUNT_OF(ends); i++) {
		session->forwarded[i] = ends[i][0];
		close(ends[i][1]);
	}
	if (session->launcher > 0)
		return NULL;
	session->launcher = 0;
	return error_errno("cannot start %s", *words->items);
}

static int compare_ranks(const void *left, const void *right)
{
	return COMPARE((*(struct inferior *const *)left)->rank,
		       (*(struct inferior *const *)right)->rank);
}

/* Returns the size of the job, as the rank's first line tells it. */
static uint32_t admit(struct session *session, int line)
{
	scoped(vector_release) text_buffer text = { 0 };

	for (char next; read(line, &next, 1) == 1 && next != '\n';)
		vector_push(&text, next);
	scoped(mi_release) struct mi_record greeting = mi_parse(buffer_text(&text));
	session_add(session, strtoul(mi_text(&greeting.value, "rank"), NULL, 10), line);
	return strtoul(mi_text(&greeting.value, "size"), NULL, 10);
}

/* Not every launcher tells the size, and not every rank need be debugged. */
static struct error *gather_ranks(struct session *session)
{
	uint64_t arrival_ns = 0;

	for (uint32_t size = 0; !size || session->inferiors.count < size;) {
		int line = meeting_accept(&session->meeting);
		if (line >= 0) {
			size = admit(session, line);
			arrival_ns = clock_ns(CLOCK_MONOTONIC);
			continue;
		}
		session_listen(session, NAP_MS, -1);
		session_flush(session);
		if (session_interrupted || !session->launcher)
			return error_new("the job %s before all ranks had started",
					 session_interrupted ? "was interrupted" : "ended");
		if (arrival_ns &&
		    clock_ns(CLOCK_MONOTONIC) - arrival_ns > LATECOMER_NS * (size ? 10 : 1))
			break;
	}
	if (!session->meeting.relayed.count)
		meeting_release(&session->meeting);
	vector_sort(&session->inferiors, compare_ranks);
	return NULL;
}

static struct error *first_failure(const struct session *session, const char *what)
{
	vector_each(inferior, &session->inferiors)
		if (inferior_failure(*inferior))
			return error_new("gdb cannot %s rank %u: %s", what, (*inferior)->rank,
					 inferior_failure(*inferior));
	return NULL;
}

static struct error *await_stops(struct session *session)
{
	vector_each(inferior, &session->inferiors)
		while (!(*inferior)->stop.kind && !session_interrupted)
			session_listen(session, NAP_MS, -1);
	session_ask(session, &session->inferiors, "-gdb-set breakpoint pending on");
	return session_interrupted ? error_new("interrupted before all ranks were ready") : NULL;
}

/* A program without symbols stops at its first instruction instead. */
static struct error *run_to_main(struct session *session)
{
	session_ask(session, &session->inferiors, "-break-insert -t --qualified main");
	vector_each(inferior, &session->inferiors)
		session_send_console(session, *inferior,
				     inferior_failure(*inferior) ? "starti &" : "run &");
	session_await(session, &session->inferiors);
	TRY(first_failure(session, "start"));
	return await_stops(session);
}

/* Each rank takes a descriptor. The limit is raised only once the job has inherited the old one. */
static void allow_many_lines(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static struct error *find_gdb(const char *gdb)
{
	scoped(free_pointer) char *path = NULL;
	struct error *err = program_find(gdb, &path);

	return err ? error_wrap(err, "debugging needs gdb") : NULL;
}

struct error *start_job(struct session *session, const char *gdb, char *const *command,
			const char *input)
{
	scoped(descriptor_release) int reading = open(input ?: "/dev/null", O_RDONLY | O_CLOEXEC);
	scoped(free_pointer) char *self = realpath("/proc/self/exe", NULL), *first = NULL;
	scoped(vector_release) word_list words = { 0 };
	bool has_launcher;

	if (reading < 0)
		return error_errno("cannot read %s", input);
	TRY(find_gdb(gdb));
	TRY(program_find(*command, &first));
	TRY(meeting_open(&session->meeting));

	const char *agent[] = { self, "debug", "--gdb", gdb, "--join", session->meeting.directory,
				"--" };
	TRY(command_line_insert(&words, command, &(word_list){ agent, COUNT_OF(agent) },
				&has_launcher));
	TRY(start_launcher(session, &words, has_launcher, reading));
	allow_many_lines();
	TRY(gather_ranks(session));
	return run_to_main(session);
}

static struct error *start_own_gdb(struct session *session, const char *gdb, uint32_t rank,
				   pid_t pid)
{
	scoped(vector_release) word_list words = gdb_words(gdb);
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot make a line to gdb");
	struct inferior *inferior = session_add(session, rank, ends[0]);
	pid_t child = fork_apart();
	if (child == 0)
		_exit(error_report(become_gdb(&words, ends[1]), 1));
	close(ends[1]);
	if (child < 0)
		return error_errno("cannot start %s", gdb);
	inferior->own_gdb = child;
	session_send(session, inferior, "-target-attach %d", pid);
	return NULL;
}

struct error *start_attached(struct session *session, const char *gdb, const pid_list *roots)
{
	scoped(portraits_release) portrait_list portraits = { 0 };
	scoped(vector_release) pid_list members = { 0 };
	scoped(map_release) struct map taken = { 0 };
	bool has_mpi = false;

	TRY(find_gdb(gdb));
	vector_each(root, roots)
		family_list(*root, &members);
	portray_processes(&portraits, &members, false);
	vector_each(portrait, &portraits) {
		if (portrait->facts.refusal)
			return error_new("cannot attach to process %u: %s", portrait->facts.pid,
					 portrait_text(portrait, portrait->facts.refusal));
		has_mpi |= portrait->facts.has_mpi;
	}
	session->is_attached = true;
	allow_many_lines();
	vector_each(portrait, &portraits) {
		uint32_t rank = portrait->facts.rank == PORTRAIT_NO_RANK ? 0 : portrait->facts.rank;
		if (has_mpi && !portrait->facts.has_mpi)
			continue;
		while ((*map_slot(&taken, rank, 0))++)
			rank++;
		TRY(start_own_gdb(session, gdb, rank, (pid_t)portrait->facts.pid));
	}
	if (!session->inferiors.count)
		return error_new("no program runs in or below process %d on this machine",
				 *roots->items);
	vector_sort(&session->inferiors, compare_ranks);
	session_await(session, &session->inferiors);
	TRY(first_failure(session, "attach to"));
	return await_stops(session);
}
