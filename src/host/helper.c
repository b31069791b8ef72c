#include "host/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/installation.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	TEXT_LIMIT = 4 << 20
};

static const char *chosen_path;

void helper_set_path(const char *path)
{
	chosen_path = path;
}

static struct error *read_text(int descriptor, const char *name, byte_vector *text)
{
	for (ssize_t got = 1; got; text->count += MAX(got, 0)) {
		if (text->count > TEXT_LIMIT)
			return error_new("%s is over %d MiB long", name, TEXT_LIMIT >> 20);
		vector_reserve(text, text->count + BUFSIZ);
		got = read(descriptor, text->items + text->count, BUFSIZ);
		if (got < 0 && errno != EINTR)
			return error_errno("cannot read %s", name);
	}
	text->items[text->count] = '\0';
	return NULL;
}

static struct error *run(char **arguments, const int streams[3], int *status)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < 3; i++)
		posix_spawn_file_actions_adddup2(&actions, streams[i], i);
	errno = posix_spawn(&pid, arguments[0], &actions, NULL, arguments, environ);
	struct error *err = errno ? error_errno("cannot run %s", arguments[0]) : NULL;
	posix_spawn_file_actions_destroy(&actions);
	while (!err && waitpid(pid, status, 0) < 0 && errno == EINTR)
		continue;
	return err;
}

/* Its first line, less what say() puts before that. */
static struct error *complaint_in(int descriptor)
{
	scoped(vector_release) byte_vector text = { 0 };

	lseek(descriptor, 0, SEEK_SET);
	TRY(read_text(descriptor, "an answer", &text));
	const char *said = strstr(text.items, "tarry: ");
	said = said ? said + strlen("tarry: ") : text.count ? text.items : "`tarry info` failed";
	return error_new("%.*s", (int)strcspn(said, "\n"), said);
}

struct error *helper_ask(const char *option, const name_list *operands, const byte_vector *input,
			 byte_vector *answer)
{
	scoped(free_pointer) char *path =
		chosen_path ? text_copy(chosen_path) : installation_path(INSTALLED_ANALYSIS);
	scoped(free_pointer) const char **arguments =
		allocate(operands->count + 5, sizeof *arguments);
	scoped(descriptor_release) int in = memfd_create("in", MFD_CLOEXEC),
				       out = memfd_create("out", MFD_CLOEXEC),
				       errors = memfd_create("errors", MFD_CLOEXEC);
	int status = 0;

	if (access(path, F_OK))
		return error_new("this tarry was built to measure only, without libpfm4, PAPI and "
				 "libxml2");
	if (errors < 0 || (input && pwrite(in, input->items, input->count, 0) < 0))
		return error_errno("cannot ask %s", path);
	memcpy(arguments, (const char *[]){ path, "info", option, "--" }, 4 * sizeof *arguments);
	for (size_t i = 0; i < operands->count; i++)
		arguments[4 + i] = operands->items[i];
	TRY(run((char **)arguments, (int[]){ in, out, errors }, &status));
	lseek(out, 0, SEEK_SET);
	TRY(read_text(out, "an answer", answer));
	return answer->count && !WIFSIGNALED(status) ? NULL : complaint_in(errors);
}

struct error *helper_read_lines(const char *path, const char *option, byte_vector *text)
{
	scoped(descriptor_release) int file = open(path, O_RDONLY | O_CLOEXEC);
	scoped(vector_release) byte_vector xml = { 0 };

	if (file < 0)
		return error_errno("cannot read %s", path);
	TRY(read_text(file, path, text));
	size_t mark = strncmp(text->items, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
	bool is_text = strlen(text->items) == text->count;
	if (is_text && text->items[mark + strspn(text->items + mark, " \t\r\n")] != '<') {
		memset(text->items, ' ', mark);
		return NULL;
	}
	xml = *text;
	*text = (byte_vector){ 0 };
	struct error *err =
		helper_ask(option, &(name_list){ (const char *[]){ "-" }, 1 }, &xml, text);
	return err ? error_wrap(err, "%s", path) : NULL;
}
