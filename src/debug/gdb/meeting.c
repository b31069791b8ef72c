#include "debug/gdb/meeting.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

#define TO_SESSION ".up"
#define TO_RANK ".down"

enum {
	LEAST_NAP_MS = 5,
	MOST_NAP_MS = 200,
	PIECE = 1 << 16
};

/* The directory's own path may be too long for an address. */
static int open_socket(const char *directory, bool listens)
{
	scoped(descriptor_release) int parent = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listens ? SOCK_NONBLOCK : 0), 0);
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	const struct sockaddr *address = (const struct sockaddr *)&name;

	snprintf(name.sun_path, sizeof name.sun_path, "/proc/self/fd/%d/socket", parent);
	if (line < 0 || (listens ? !bind(line, address, sizeof name) && !listen(line, SOMAXCONN)
				 : !connect(line, address, sizeof name)))
		return line;
	close(line);
	return -1;
}

struct error *meeting_open(struct meeting *meeting)
{
	scoped(free_pointer) char *here = getcwd(NULL, 0);
	const char *parents[] = { here ?: temporary_directory(), temporary_directory() };

	for (size_t i = 0; i < COUNT_OF(parents); i++) {
		scoped(free_pointer) char *path = text_format("%s/.tarry-debug-XXXXXX", parents[i]);
		if (!mkdtemp(path))
			continue;
		*meeting = (struct meeting){ .listener = open_socket(path, true) };
		meeting->directory = take(&path);
		return NULL;
	}
	return error_errno("cannot create a directory here or in %s", temporary_directory());
}

void meeting_release(struct meeting *meeting)
{
	if (!meeting->directory)
		return;

	scoped(listing_release) DIR *listing = opendir(meeting->directory);
	for (struct dirent *entry; listing && (entry = readdir(listing));)
		unlinkat(dirfd(listing), entry->d_name, 0);
	rmdir(meeting->directory);
	descriptor_release(&meeting->listener);
	map_release(&meeting->relayed);
	free(take(&meeting->directory));
}

/* NFS passes data on only as files are closed and opened. */
static bool append(const char *path, const char *bytes, size_t size)
{
	scoped(descriptor_release) int file = open(path, O_WRONLY | O_APPEND);
	return file >= 0 && write(file, bytes, size) == (ssize_t)size;
}

static ssize_t read_at(const char *path, char *bytes, off_t offset)
{
	scoped(descriptor_release) int file = open(path, O_RDONLY);
	return file < 0 ? -1 : pread(file, bytes, PIECE, offset);
}

/* GDB/MI has no zero bytes, so one can stand for the end. */
static void relay(int line, const char *outgoing, const char *incoming)
{
	static char bytes[PIECE];
	off_t offset = 0;

	for (int nap_ms = LEAST_NAP_MS;; nap_ms = MIN(nap_ms + 1, MOST_NAP_MS)) {
		if (poll(&(struct pollfd){ line, POLLIN }, 1, nap_ms) > 0) {
			ssize_t size = read(line, bytes, sizeof bytes);
			if (size <= 0 || !append(outgoing, bytes, size))
				break;
			nap_ms = LEAST_NAP_MS;
		}

		ssize_t size = read_at(incoming, bytes, offset);
		size_t text = size > 0 ? strnlen(bytes, size) : 0;
		if (size < 0 || send(line, bytes, text, MSG_NOSIGNAL) != size)
			break;
		offset += size;
		nap_ms = size ? LEAST_NAP_MS : nap_ms;
	}
	append(outgoing, "", 1);
}

static char *relay_path(const char *directory, uint32_t rank, const char *suffix)
{
	return text_format("%s/%u%s", directory, rank, suffix);
}

/* The relay is nobody's child, and holds none of the launcher's descriptors. */
static int start_relay(const char *directory, uint32_t rank, const char *to, const char *from)
{
	scoped(free_pointer) char *outgoing = relay_path(directory, rank, to);
	scoped(free_pointer) char *incoming = relay_path(directory, rank, from);
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	pid_t between = fork();
	if (between == 0) {
		if (fork() == 0 && setsid() && dup2(ends[1], STDIN_FILENO) == STDIN_FILENO) {
			DIR *listing = opendir("/proc/self/fd");
			for (struct dirent *entry; listing && (entry = readdir(listing));) {
				int descriptor = (int)strtol(entry->d_name, NULL, 10);
				if (descriptor && descriptor != dirfd(listing))
					close(descriptor);
			}
			relay(STDIN_FILENO, outgoing, incoming);
		}
		_exit(0);
	}
	waitpid(between, NULL, 0);
	close(ends[1]);
	return ends[0];
}

int meeting_accept(struct meeting *meeting)
{
	int line =
		meeting->listener < 0 ? -1 : accept4(meeting->listener, NULL, NULL, SOCK_CLOEXEC);
	scoped(listing_release) DIR *listing = line < 0 ? opendir(meeting->directory) : NULL;
	char *suffix;

	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		uint32_t rank = strtoul(entry->d_name, &suffix, 10);
		if (strcmp(suffix, TO_SESSION) == 0 && !(*map_slot(&meeting->relayed, rank, 0))++)
			return start_relay(meeting->directory, rank, TO_RANK, TO_SESSION);
	}
	return line;
}

static struct error *create(const char *directory, uint32_t rank, const char *suffix)
{
	scoped(free_pointer) char *path = relay_path(directory, rank, suffix);
	scoped(descriptor_release) int file =
		open(path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);

	return file < 0 ? error_errno("cannot create %s", path) : NULL;
}

struct error *meeting_join(const char *directory, uint32_t rank, int *line)
{
	struct stat status;

	if (stat(directory, &status))
		return error_errno(
			"rank %u cannot reach the session, which must run in a directory "
			"that all machines share: %s",
			rank, directory);
	if (status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)))
		return error_new("%s is not private to you, so rank %u does not join it", directory,
				 rank);
	*line = open_socket(directory, false);
	if (*line >= 0)
		return NULL;
	TRY(create(directory, rank, TO_RANK));
	TRY(create(directory, rank, TO_SESSION));
	*line = start_relay(directory, rank, TO_SESSION, TO_RANK);
	return *line < 0 ? error_errno("cannot start a relay") : NULL;
}
