#include "debug/gdb/session.h"

#include <poll.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "debug/gdb/line.h"
#include "launch/inspect/family.h"

#define REPLY_PATIENCE_NS (30 * NS_PER_SECOND)
#define STOP_PATIENCE_NS (10 * NS_PER_SECOND)
#define EXIT_PATIENCE_NS (5 * NS_PER_SECOND)

enum {
	NAP_MS = 20
};

volatile sig_atomic_t session_interrupted, session_terminated;

static void note_signal(int number)
{
	session_interrupted = number != SIGPIPE || session_interrupted;
	session_terminated |= number != SIGINT;
}

void session_init(struct session *session)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };

	*session = (struct session){ .forwarded = { -1, -1 }, .last_token = TOKEN_OF_CHECK };
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaction(signals[i],
			  &(struct sigaction){ .sa_handler = note_signal, .sa_flags = SA_RESTART },
			  NULL);
}

struct inferior *session_add(struct session *session, uint32_t rank, int line)
{
	struct inferior *inferior = allocate(1, sizeof *inferior);

	inferior->rank = rank;
	inferior->line = line;
	return vector_push(&session->inferiors, inferior);
}

bool session_listen(struct session *session, int timeout_ms, int also)
{
	size_t count = session->inferiors.count, others = COUNT_OF(session->forwarded);
	scoped(free_pointer) struct pollfd *lines = allocate(count + others + 1, sizeof *lines);

	for (size_t i = 0; i < count + others; i++)
		lines[i] = (struct pollfd){ i < count ? session->inferiors.items[i]->line
						      : session->forwarded[i - count],
					    POLLIN };
	lines[count + others] = (struct pollfd){ also, POLLIN };
	int ready = poll(lines, count + others + 1, timeout_ms);
	for (size_t i = 0; i < count; i++)
		if (lines[i].revents)
			inferior_hear(session, session->inferiors.items[i]);
	for (size_t i = 0; i < others; i++)
		if (lines[count + i].revents &&
		    !buffer_read_more(session->forwarded[i], &session->pending[i])) {
			close(session->forwarded[i]);
			session->forwarded[i] = -1;
		}
	if (!ready && session->launcher && waitpid(session->launcher, NULL, WNOHANG))
		session->launcher = 0;
	return lines[count + others].revents;
}

void session_flush(struct session *session)
{
	FILE *streams[] = { stdout, stderr };

	for (size_t i = 0; i < COUNT_OF(streams); i++) {
		if (session->pending[i].count)
			fwrite(session->pending[i].items, 1, session->pending[i].count, streams[i]);
		session->pending[i].count = 0;
		fflush(streams[i]);
	}
}

static size_t count_awaited(const inferior_list *inferiors)
{
	size_t count = 0;

	vector_each(inferior, inferiors)
		count += (*inferior)->awaited_token != 0;
	return count;
}

static size_t count_running(const inferior_list *inferiors)
{
	size_t count = 0;

	vector_each(inferior, inferiors)
		count += (*inferior)->state == INFERIOR_RUNNING;
	return count;
}

static size_t count_connected(const inferior_list *inferiors)
{
	size_t count = 0;

	vector_each(inferior, inferiors)
		count += (*inferior)->line >= 0;
	return count;
}

/* Listens until none is left, as long as they keep getting fewer. */
static void outwait(struct session *session, const inferior_list *inferiors,
		    size_t (*count)(const inferior_list *), uint64_t patience_ns)
{
	uint64_t change_ns = clock_ns(CLOCK_MONOTONIC);

	for (size_t left = count(inferiors); left && !session_interrupted;) {
		session_listen(session, NAP_MS, -1);

		size_t before = left;
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		if ((left = count(inferiors)) < before)
			change_ns = now;
		if (now - MAX(change_ns, MIN(session->news_ns, now)) > patience_ns)
			break;
	}
}

void session_await(struct session *session, const inferior_list *inferiors)
{
	outwait(session, inferiors, count_awaited, REPLY_PATIENCE_NS);
}

void session_ask(struct session *session, const inferior_list *inferiors, const char *command)
{
	vector_each(inferior, inferiors)
		session_send(session, *inferior, "%s", command);
	session_await(session, inferiors);
}

void session_stop(struct session *session, const inferior_list *inferiors)
{
	scoped(vector_release) inferior_list running = inferiors_in(inferiors, INFERIOR_RUNNING);

	vector_each(inferior, &running) {
		scoped(free_pointer) char *command =
			text_format("shell kill -s " STOP_SIGNAL " %d 2>&-", (*inferior)->pid);
		(*inferior)->wants_stop = true;
		if ((*inferior)->pid > 0)
			inferior_tell_console(*inferior, 0, command);
	}
	outwait(session, &running, count_running, STOP_PATIENCE_NS);
}

inferior_list inferiors_in(const inferior_list *inferiors, enum inferior_state state)
{
	inferior_list chosen = { 0 };

	vector_each(inferior, inferiors)
		if ((*inferior)->state == state)
			vector_push(&chosen, *inferior);
	return chosen;
}

static bool await_launcher(struct session *session, uint64_t patience_ns)
{
	for (uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + patience_ns;
	     session->launcher && clock_ns(CLOCK_MONOTONIC) < end_ns;)
		session_listen(session, NAP_MS, -1);
	return !session->launcher;
}

static void end_launcher(struct session *session)
{
	scoped(vector_release) pid_list family = { 0 };

	if (await_launcher(session, NS_PER_SECOND) || kill(session->launcher, SIGTERM) ||
	    await_launcher(session, EXIT_PATIENCE_NS))
		return;
	family_list(session->launcher, &family);
	vector_each(pid, &family)
		kill(*pid, SIGKILL);
	kill(session->launcher, SIGKILL);
	waitpid(session->launcher, NULL, 0);
}

void session_release(struct session *session)
{
	scoped(vector_release) inferior_list gone =
		inferiors_in(&session->inferiors, INFERIOR_GONE);
	bool has_run_out = gone.count == session->inferiors.count;

	session_flush(session);
	session_interrupted = false;
	if (session->is_attached)
		session_stop(session, &session->inferiors);
	vector_each(inferior, &session->inferiors)
		inferior_tell(*inferior, 0, "-gdb-exit");
	outwait(session, &session->inferiors, count_connected, EXIT_PATIENCE_NS);
	end_launcher(session);
	/* What a launcher says of the ranks that we have killed is no news. */
	if (has_run_out)
		session_flush(session);

	meeting_release(&session->meeting);
	vector_each(inferior, &session->inferiors)
		inferior_free(*inferior);
	vector_release(&session->inferiors);
	text_list_release(&session->breakpoints);
	vector_release(&session->focus);
	for (size_t i = 0; i < COUNT_OF(session->forwarded); i++) {
		descriptor_release(&session->forwarded[i]);
		vector_release(&session->pending[i]);
	}
}
