#include "launch/inspect/family.h"

#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/installation.h"
#include "format/launchers.h"

void family_list_threads(pid_t pid, pid_list *threads)
{
	scoped(free_pointer) char *path = text_format("/proc/%d/task", pid);
	scoped(listing_release) DIR *listing = opendir(path);

	for (struct dirent *entry; listing && (entry = readdir(listing));)
		if (entry->d_name[0] != '.')
			vector_push(threads, (pid_t)strtol(entry->d_name, NULL, 10));
}

void family_list_children(pid_t pid, pid_t tid, pid_list *children)
{
	scoped(vector_release) byte_vector text =
		system_file_read("/proc/%d/task/%d/children", pid, tid);
	char *rest = text.items;

	for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10));)
		vector_push(children, child);
}

bool family_strip_deleted(char *path)
{
	static const char mark[] = " (deleted)";
	char *suffix = strstr(path, mark);

	if (!suffix || suffix[strlen(mark)])
		return false;
	*suffix = '\0';
	return true;
}

char *family_program(pid_t pid)
{
	scoped(free_pointer) char *link = text_format("/proc/%d/exe", pid);
	scoped(free_pointer) char *name = text_format("/proc/%d/comm", pid);
	char path[PATH_MAX] = "";

	if (readlink(link, path, sizeof path - 1) <= 0)
		return system_file_line(name);
	family_strip_deleted(path);
	return text_copy(basename(path));
}

char family_thread_state(pid_t pid, pid_t tid)
{
	scoped(vector_release) byte_vector status =
		system_file_read("/proc/%d/task/%d/stat", pid, tid);
	const char *name_end = strrchr(status.items, ')');

	return (char)(name_end && name_end[1] ? name_end[2] : 0);
}

static bool is_listed(const pid_list *list, pid_t pid)
{
	vector_each(item, list)
		if (*item == pid)
			return true;
	return false;
}

bool family_list(pid_t root, pid_list *members)
{
	scoped(vector_release) pid_list found = { 0 }, threads = { 0 };
	bool has_launcher = false;

	vector_push(&found, root);
	for (size_t i = 0; i < found.count; i++) {
		pid_t pid = found.items[i];
		scoped(free_pointer) char *program = family_program(pid);

		threads.count = 0;
		family_list_threads(pid, &threads);
		vector_each(tid, &threads)
			family_list_children(pid, *tid, &found);
		bool has_ended = threads.count <= 1 && strchr("ZX", family_thread_state(pid, pid));
		has_launcher |= launcher_is_program(program);
		if (!has_ended && !launcher_is_program(program) && strcmp(program, "tarry") != 0 &&
		    strcmp(program, INSTALLED_ANALYSIS) != 0 && !is_listed(members, pid))
			vector_push(members, pid);
	}
	return has_launcher;
}

static __thread const byte_vector *environment_in_hand;

static char *value_of(const char *name)
{
	const byte_vector *entries = environment_in_hand;
	size_t length = strlen(name);

	for (size_t at = 0; at < entries->count; at += strlen(entries->items + at) + 1)
		if (strncmp(entries->items + at, name, length) == 0 &&
		    entries->items[at + length] == '=')
			return entries->items + at + length + 1;
	return NULL;
}

uint32_t family_rank(const byte_vector *environment, bool *is_all_here)
{
	environment_in_hand = environment;

	const struct launcher *launcher = launcher_detect(value_of);
	const char *size = launcher && launcher->size ? value_of(launcher->size) : NULL;
	const char *here = value_of("OMPI_COMM_WORLD_LOCAL_SIZE") ?: value_of("MPI_LOCALNRANKS");
	uint32_t rank = launcher ? strtoul(value_of(launcher->rank), NULL, 10) : PORTRAIT_NO_RANK;

	if (is_all_here)
		*is_all_here = size && here && strcmp(size, here) == 0;
	environment_in_hand = NULL;
	return rank;
}

size_t family_read(pid_t pid, uintptr_t address, void *out, size_t size)
{
	ssize_t got = process_vm_readv(pid, &(struct iovec){ out, size }, 1,
				       &(struct iovec){ (void *)address, size }, 1, 0);
	return MAX(got, 0);
}

static long status_number(const byte_vector *status, const char *key)
{
	const char *line = strstr(status->items, key);
	return line ? strtol(line + strlen(key), NULL, 10) : 0;
}

pid_t family_leader(pid_t tid)
{
	scoped(vector_release) byte_vector status = system_file_read("/proc/%d/status", tid);
	return (pid_t)status_number(&status, "\nTgid:");
}

pid_t family_tracer(pid_t pid)
{
	scoped(vector_release) byte_vector status = system_file_read("/proc/%d/status", pid);
	return (pid_t)status_number(&status, "\nTracerPid:");
}

static char *yama_refusal(void)
{
	scoped(vector_release) byte_vector scope =
		system_file_read("/proc/sys/kernel/yama/ptrace_scope");

	if (*scope.items == '1')
		return text_copy(
			"Yama lets only its ancestors trace it (kernel.yama.ptrace_scope is "
			"1); start it with 'tarry run' and name its experiment, or with "
			"'tarry debug'");
	if (*scope.items == '2' || *scope.items == '3')
		return text_format("Yama lets %s trace processes (kernel.yama.ptrace_scope is %c)",
				   *scope.items == '2' ? "only administrators" : "nobody",
				   *scope.items);
	return NULL;
}

char *family_refusal(pid_t pid)
{
	scoped(vector_release) byte_vector status = system_file_read("/proc/%d/status", pid);
	scoped(free_pointer) char *memory = text_format("/proc/%d/mem", pid);
	pid_t tracer = family_tracer(pid);
	uid_t owner = status_number(&status, "\nUid:");
	struct stat file;

	if (!status.count || stat(memory, &file))
		return text_copy("it has ended");
	if (tracer) {
		scoped(free_pointer) char *name = family_program(tracer);
		return text_format("it is already traced by process %d (%s)", tracer, name);
	}
	if (owner != getuid() && geteuid())
		return text_format("its owner is user %u, and you are user %u", owner, getuid());
	if (!strstr(status.items, "\nVmSize:"))
		return text_copy("it is a thread of the kernel");
	if (file.st_uid != owner && geteuid())
		return text_copy("it is setuid, or has made itself undumpable");
	return yama_refusal()
		       ?: text_copy("ptrace is forbidden, as by a container or a security module");
}
