#include "import/operands.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "import/perfsuite_inputs.h"

/* Importers read a file more than once, so the pipe is replaced by a file. */
static struct error *keep_standard_input(void)
{
	scoped(descriptor_release) int copy = temporary_file_open();
	char piece[1 << 16];
	ssize_t got;

	while ((got = read(STDIN_FILENO, piece, sizeof piece)) > 0 &&
	       write(copy, piece, got) == got)
		continue;
	return got || dup2(copy, STDIN_FILENO) < 0 ? error_errno("cannot read standard input")
						   : NULL;
}

static struct error *list_reports(char **path, char *const *reports, size_t count)
{
	struct stat status;

	for (size_t i = 0; i < count; i++) {
		if (stat(reports[i], &status))
			return error_errno("cannot read %s", reports[i]);
		if (!perfsuite_recognises(reports[i], &status))
			return error_new("one input is enough: '%s' follows '%s'", reports[1],
					 reports[0]);
	}

	int list = temporary_file_open(); /* it lasts as long as the program */
	bool written = dprintf(list, PERFSUITE_LIST_SIGNATURE) > 0;
	for (size_t i = 0; i < count; i++)
		written &= dprintf(list, "%c%s", 0, reports[i]) > 0;
	*path = text_format("/proc/self/fd/%d", list);
	return written ? NULL : error_errno("cannot write to %s", temporary_directory());
}

struct error *inputs_gather(char **path, char *const *operands, size_t count)
{
	scoped(globfree) glob_t matches = { 0 };

	if (count == 1 && strcmp(*operands, "-") == 0) {
		*path = text_copy("/dev/stdin");
		return keep_standard_input();
	}
	if (count == 1 && access(*operands, F_OK) && glob(*operands, 0, NULL, &matches) == 0) {
		operands = matches.gl_pathv;
		count = matches.gl_pathc;
	}
	if (count > 1)
		return list_reports(path, operands, count);
	*path = text_copy(*operands);
	return NULL;
}
