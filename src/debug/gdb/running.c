#include "debug/gdb/running.h"

#include "base/clock.h"
#include "debug/gdb/answers.h"
#include "debug/gdb/backtrace.h"
#include "debug/gdb/stops.h"
#include "import/libc_names.h"

#define FIRST_LOOK_NS (NS_PER_SECOND / 2)
#define RAREST_LOOK_NS (4 * NS_PER_SECOND)
#define BLOCKED_AFTER_NS NS_PER_SECOND

/*
 * How long to wait without news: for a step, which a look would spoil, and for ranks that poll for
 * one that is stopped.
 */
#define STEP_PATIENCE_NS (3 * NS_PER_SECOND)
#define STRAGGLER_PATIENCE_NS (10 * NS_PER_SECOND)

enum {
	NAP_MS = 20,
	IDLE_LOOKS_TO_BLOCK = 2
};

bool running_resume(struct session *session, const inferior_list *chosen, const char *command,
		    bool is_step)
{
	scoped(vector_release) inferior_list stopped = inferiors_in(chosen, INFERIOR_STOPPED),
					     failed = { 0 };
	scoped(free_pointer) char *in_background = text_format("%s &", command);

	vector_each(inferior, &stopped) {
		(*inferior)->is_stepping = is_step;
		(*inferior)->idle_looks = 0;
		session_send_console(session, *inferior, in_background);
	}
	session_await(session, &stopped);
	vector_each(inferior, &stopped)
		if (inferior_failure(*inferior))
			vector_push(&failed, *inferior);
	answers_print_replies(&failed);
	return !failed.count || failed.count < stopped.count;
}

/* From the reply to -thread-info. */
static bool are_all_threads_waiting(const struct inferior *inferior)
{
	const struct mi_value *threads = mi_find(&inferior->reply.value, "threads");

	vector_each(thread, &threads->items) {
		struct named_frame top = backtrace_frame(inferior, mi_find(thread, "frame"));
		if (!libc_is_library(basename(top.binary)) ||
		    !(strstr(top.function, "futex") || strstr(top.function, "poll") ||
		      strstr(top.function, "syscall_cancel") || strstr(top.function, "??")))
			return false;
	}
	return threads->items.count;
}

static void note_block(struct inferior *inferior, const char *call, uint64_t since_ns)
{
	inferior->blocking_call = text_copy(call);
	inferior->blocked_ns = since_ns;
}

/* Without libc's debug information pthread_join has no frame: it jumps to a function with no name.
 */
static bool is_in_nameless_libc_call(const struct named_frame *frames, size_t count)
{
	while (count > 1 && libc_is_library(basename(frames[count - 2].binary)))
		count--;
	return count && strstr(frames[count - 1].function, "??");
}

/* MPI spins, so only a breakpoint behind the call tells one long call from many short ones. */
static void judge_stack(struct session *session, struct inferior *inferior)
{
	scoped(backtrace_release) struct backtrace stack = backtrace_of(inferior);
	const struct named_frame *frames = stack.frames.items;
	size_t count = stack.frames.count, call = frames_find_mpi_call(frames, count);

	if (call && call < count) {
		note_block(inferior, frames_call_name(frames[call].function),
			   clock_ns(CLOCK_MONOTONIC));
		session_send(session, inferior, "-break-insert -p 1 *%s",
			     mi_text(stack.values.items[call - 1], "addr"));
	} else if (inferior->idle_looks >= IDLE_LOOKS_TO_BLOCK &&
		   frames_mention(frames, count, "pthread_")) {
		note_block(inferior, "a wait for its other threads", 0);
	} else if (inferior->idle_looks >= IDLE_LOOKS_TO_BLOCK &&
		   is_in_nameless_libc_call(frames, count)) {
		note_block(inferior, "a call of libc", 0);
	}
}

static void look_at(struct session *session, const inferior_list *unsure)
{
	scoped(vector_release) inferior_list held = { 0 };

	session_stop(session, unsure);
	vector_each(inferior, unsure)
		if (inferior_was_interrupted(*inferior))
			vector_push(&held, *inferior);
	session_ask(session, &held, "-thread-info");
	vector_each(inferior, &held)
		(*inferior)->idle_looks =
			are_all_threads_waiting(*inferior) ? (*inferior)->idle_looks + 1 : 0;
	session_ask(session, &held, "-stack-list-frames --thread 1 --no-frame-filters 0 2000");
	vector_each(inferior, &held)
		judge_stack(session, *inferior);
	session_await(session, &held);
	if (session_interrupted)
		return;
	vector_each(inferior, unsure)
		(*inferior)->wants_stop = false;
	vector_each(inferior, &held) {
		(*inferior)->sentinel = strtoull(
			mi_text(mi_find(&(*inferior)->reply.value, "bkpt"), "number"), NULL, 10);
		mi_release(&(*inferior)->stop);
	}
	session_ask(session, &held, "-exec-continue");
}

static void look_at_the_unsure(struct session *session)
{
	scoped(vector_release) inferior_list unsure = { 0 };

	vector_each(inferior, &session->inferiors)
		if ((*inferior)->state == INFERIOR_RUNNING && !(*inferior)->is_stepping &&
		    !(*inferior)->sentinel)
			vector_push(&unsure, *inferior);
	look_at(session, &unsure);
}

/* Starting and ending MPI take their time, and block only if some rank does not take part. */
static bool are_all_blocked(const struct session *session, uint64_t now)
{
	bool has_obstacle = false;

	vector_each(item, &session->inferiors) {
		const struct inferior *inferior = *item;
		if (inferior->state == INFERIOR_GONE)
			continue;
		if (inferior->state == INFERIOR_STOPPED || inferior->is_stepping) {
			has_obstacle = true;
			continue;
		}
		if (!inferior->blocking_call ||
		    now < MAX(inferior->blocked_ns, session->news_ns) + BLOCKED_AFTER_NS)
			return false;
		has_obstacle |= !strstr(inferior->blocking_call, "MPI_Init") &&
				!strstr(inferior->blocking_call, "MPI_Finalize");
	}
	return has_obstacle;
}

static bool is_worth_waiting(const struct session *session, const inferior_list *running,
			     uint64_t now)
{
	scoped(vector_release) inferior_list stopped =
		inferiors_in(&session->inferiors, INFERIOR_STOPPED);
	bool has_step = false, has_run = false;

	vector_each(inferior, running) {
		has_step |= (*inferior)->is_stepping;
		has_run |= !(*inferior)->is_stepping;
	}
	if (has_step && now - session->news_ns < STEP_PATIENCE_NS)
		return true;
	return has_run && !are_all_blocked(session, now) &&
	       (!stopped.count || now - session->news_ns < STRAGGLER_PATIENCE_NS);
}

void running_await(struct session *session, const inferior_list *chosen, uint64_t limit_ns)
{
	uint64_t start_ns = session->news_ns = clock_ns(CLOCK_MONOTONIC),
		 look_ns = start_ns + FIRST_LOOK_NS;

	while (!session_interrupted) {
		scoped(vector_release) inferior_list running =
			inferiors_in(chosen, INFERIOR_RUNNING);
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (!running.count || (limit_ns ? now - start_ns >= limit_ns
						: !is_worth_waiting(session, &running, now)))
			break;
		if (!limit_ns && now >= look_ns) {
			look_at_the_unsure(session);
			look_ns = clock_ns(CLOCK_MONOTONIC) +
				  MIN(MAX((now - start_ns) / 4, FIRST_LOOK_NS), RAREST_LOOK_NS);
		}
		session_listen(session, NAP_MS, -1);
		session_flush(session);
	}
	if (session_terminated)
		return;
	if (session_interrupted) {
		session_interrupted = false;
		session_stop(session, &session->inferiors);
		session_await(session, &session->inferiors);
	}
	stops_tell(session);

	scoped(vector_release) inferior_list running = inferiors_in(chosen, INFERIOR_RUNNING);
	stops_print_status(&running);
}
