/*
 * Who is there. The directory holds, besides parcels:
 *
 *   here-N   member N's; its time is a heartbeat. It becomes gone-N as the member leaves.
 *   annex-N  member N's: see struct crew
 *   failed   whoever makes this says why, and clears up
 *   made     the parent was made for this job
 */
#include "crew/crew.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/progress.h"

enum {
	USUAL_PATIENCE_S = 30,
	BEATS_PER_SECOND = 4,
	FIRST_NAP_US = 200,
	LONGEST_NAP_US = 20000,
	PARTING_US = 3000000,
	/* Launchers kill soon after they ask. */
	HASTY_PARTING_US = 300000,
	WAKE_SIGNAL = SIGURG,
};

static char *path_of(const struct crew *crew, const char *state, uint32_t member)
{
	return text_format("%s/%s-%" PRIu32, crew->directory, state, member);
}

/* Opening, unlike stat(), makes an NFS client ask the server. Returns 0 if there is no file. */
static uint64_t time_of(const char *path)
{
	scoped(descriptor_release) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	return descriptor < 0 || fstat(descriptor, &status) ? 0 : timespec_ns(status.st_mtim);
}

static uint64_t member_time(const struct crew *crew, const char *state, uint32_t member)
{
	scoped(free_pointer) char *path = path_of(crew, state, member);

	return time_of(path);
}

/* Returns an errno, which is 0 for the one member that is first. */
static int make_mark(const struct crew *crew, const char *name)
{
	scoped(free_pointer) char *path = text_format("%s/%s", crew->directory, name);
	scoped(descriptor_release) int descriptor =
		open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	return descriptor < 0 ? errno : 0;
}

static bool has_mark(const struct crew *crew, const char *name)
{
	scoped(free_pointer) char *path = text_format("%s/%s", crew->directory, name);

	return time_of(path);
}

/* Opening a directory makes an NFS client forget which names were missing. */
static unsigned nap(const struct crew *crew, unsigned slept_us)
{
	unsigned us = MIN(FIRST_NAP_US + slept_us / 8, LONGEST_NAP_US);

	usleep(us);
	time_of(crew->directory);
	return MIN(slept_us + us, UINT32_MAX / 2);
}

/* A link of that name is none of ours. */
static void remove_directory(const char *path)
{
	scoped(listing_release) DIR *listing =
		fdopendir(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));

	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		unlinkat(dirfd(listing), entry->d_name, 0);
	rmdir(path);
}

/* The name is free at once, as the launch may go on to another job in the same place. */
static void clear_up(const struct crew *crew)
{
	scoped(free_pointer) char *aside = text_format("%s-over", crew->directory);

	remove_directory(rename(crew->directory, aside) ? crew->directory : aside);
}

static void await_leavers(const struct crew *crew, unsigned limit_us)
{
	unsigned slept_us = 0;

	for (uint32_t member = 0; member < crew->size; member++)
		while (member != crew->member && slept_us < limit_us &&
		       !member_time(crew, "gone", member))
			slept_us = nap(crew, slept_us);
}

/* A launcher ends all at the first that fails, so none exits until the directory is gone. */
static void leave(const struct crew *crew, unsigned limit_us)
{
	scoped(free_pointer) char *here = path_of(crew, "here", crew->member);
	scoped(free_pointer) char *gone = path_of(crew, "gone", crew->member);

	rename(here, gone);
	for (unsigned slept_us = 0; slept_us < limit_us && time_of(gone);)
		slept_us = nap(crew, slept_us);
}

/* `err` is NULL if another member has failed. The lock is never given back. */
static void abandon(struct crew *crew, struct error *err, unsigned limit_us)
{
	pthread_mutex_lock(&crew->leaving);
	progress_end();
	if (!err || make_mark(crew, "failed") == EEXIST) {
		leave(crew, 2 * limit_us);
		return;
	}
	bool made_parent = has_mark(crew, "made");
	say("%s", error_message(err));
	await_leavers(crew, limit_us);
	clear_up(crew);
	if (made_parent)
		rmdir(crew->parent);
}

void crew_fail(struct crew *crew, struct error *err)
{
	abandon(crew, err, PARTING_US);
	_exit(EXIT_FAILURE);
}

static void die_of(struct crew *crew, int number)
{
	abandon(crew, error_new("a process of the launch was ended: %s", strsignal(number)),
		HASTY_PARTING_US);
	pthread_sigmask(SIG_UNBLOCK, &crew->signals, NULL);
	raise(number);
	_exit(EXIT_FAILURE);
}

struct pulse {
	uint64_t time;
	unsigned silent_beats; /* our own, so that a job that was suspended has missed none */
};

static void feel_pulse(struct crew *crew, uint32_t member, struct pulse *pulse)
{
	uint64_t time = member_time(crew, "here", member);

	if (time != pulse->time)
		*pulse = (struct pulse){ time };
	if (++pulse->silent_beats <= crew->patience_s * BEATS_PER_SECOND)
		return;
	crew_fail(crew, error_new(time ? "a process of the launch has died or hangs: it has not "
					 "touched %s for %u s (TARRY_PATIENCE sets that time)"
				       : "a process of the launch has not come to %s in %u s: all "
					 "must run this command, and be able to write there",
				  crew->parent, crew->patience_s));
}

/* The leader looks after all, and all after the leader. */
static void *look_out(void *argument)
{
	struct crew *crew = argument;
	scoped(free_pointer) char *here = path_of(crew, "here", crew->member);
	const struct timespec beat = { .tv_nsec = NS_PER_SECOND / BEATS_PER_SECOND };
	struct pulse pulses[CREW_LIMIT] = { 0 };

	for (int number; (number = sigtimedwait(&crew->signals, NULL, &beat)) != WAKE_SIGNAL;) {
		if (number > 0)
			die_of(crew, number);
		if (has_mark(crew, "failed"))
			crew_fail(crew, NULL);
		if (utimensat(AT_FDCWD, here, NULL, 0))
			crew_fail(crew, error_errno("cannot write to %s", crew->directory));
		for (uint32_t member = 0; member < (crew->member ? 1 : crew->size); member++)
			feel_pulse(crew, member, &pulses[member]);
	}
	return NULL;
}

/* What crews that were killed have left. Times are the file server's. */
static void sweep(const struct crew *crew)
{
	scoped(listing_release) DIR *listing = opendir(crew->parent);
	uint64_t now = member_time(crew, "here", crew->member);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (!is_work_directory(entry->d_name))
			continue;
		scoped(free_pointer) char *path = text_format("%s/%s", crew->parent, entry->d_name);
		scoped(free_pointer) char *leader = text_format("%s/here-0", path);
		if (MAX(time_of(path), time_of(leader)) + crew->patience_s * NS_PER_SECOND < now)
			remove_directory(path);
	}
}

static void post_lookout(struct crew *crew)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGTERM };

	sigemptyset(&crew->signals);
	sigaddset(&crew->signals, WAKE_SIGNAL);
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		struct sigaction action;
		if (!sigaction(endings[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&crew->signals, endings[i]);
	}
	pthread_sigmask(SIG_BLOCK, &crew->signals, NULL);
	if ((errno = pthread_create(&crew->lookout, NULL, look_out, crew)))
		crew_fail(crew, error_errno("cannot start a thread"));
}

void crew_reopen_annex(struct crew *crew, uint32_t member)
{
	scoped(free_pointer) char *path = path_of(crew, "annex", member);
	bool is_own = member == crew->member;
	int *annex = &crew->annexes[member];

	if ((*annex >= 0 && close(*annex)) ||
	    (*annex = open(path, O_CLOEXEC | (is_own ? O_RDWR | O_CREAT : O_RDONLY), 0666)) < 0)
		crew_fail(crew,
			  error_errno("cannot %s %s", is_own ? "write to" : "read", crew->parent));
}

struct error *crew_join(struct crew *crew, const char *parent, bool made_parent)
{
	const char *patience = getenv("TARRY_PATIENCE");
	scoped(free_pointer) char *here = text_format("here-%" PRIu32, crew->member);
	scoped(free_pointer) char *directory =
		text_format("%s/" WORK_DIRECTORY_PREFIX "%016" PRIx64, parent, crew->launch);

	if (mkdir(directory, 0777) && errno != EEXIST)
		return error_errno("cannot write to %s", parent);
	crew->parent = text_copy(parent);
	crew->directory = take(&directory);
	crew->patience_s = (patience ? strtoul(patience, NULL, 10) : 0) ?: USUAL_PATIENCE_S;
	pthread_mutex_init(&crew->leaving, NULL);
	signal(SIGXFSZ, SIG_IGN);
	if (made_parent)
		make_mark(crew, "made");
	if ((errno = make_mark(crew, here)))
		crew_fail(crew, error_errno("cannot write to %s", parent));
	for (uint32_t member = 0; member < crew->size; member++)
		crew->annexes[member] = -1;
	crew_reopen_annex(crew, crew->member);
	post_lookout(crew);
	if (crew->member)
		progress_silence();
	else
		sweep(crew);
	return NULL;
}

int crew_await_file(struct crew *crew, const char *path)
{
	for (unsigned slept_us = 0;; slept_us = nap(crew, slept_us)) {
		int descriptor = open(path, O_RDONLY | O_CLOEXEC);
		if (descriptor >= 0)
			return descriptor;
		if (errno != ENOENT)
			crew_fail(crew, error_errno("cannot read %s", path));
	}
}

void crew_finish(struct crew *crew)
{
	crew_announce(crew, &(uint64_t){ 0 });
	pthread_kill(crew->lookout, WAKE_SIGNAL);
	pthread_join(crew->lookout, NULL);
	for (uint32_t member = 0; member < crew->size; member++)
		descriptor_release(&crew->annexes[member]);
	if (crew->member) {
		leave(crew, PARTING_US);
	} else {
		await_leavers(crew, MIN(crew->patience_s, 1000) * 1000000);
		clear_up(crew);
	}
	pthread_sigmask(SIG_UNBLOCK, &crew->signals, NULL);
	free(take(&crew->parent));
	free(take(&crew->directory));
}
