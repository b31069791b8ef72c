#include "import/perfsuite_inputs.h"

#include <string.h>

#include "import/text_file.h"

enum {
	HEAD_SIZE = 4096
};

bool perfsuite_recognises(const char *path, const struct stat *status)
{
	static const char *const roots[] = { "<hwpcreport", "<hwpcprofilereport", "<multihwpc",
					     "<resourcereport" };
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	char head[HEAD_SIZE + 1] = "";

	if (S_ISREG(status->st_mode))
		error_free(text_file_open(&file, path));
	if (!file.size)
		return false;
	memcpy(head, file.bytes, MIN(file.size, HEAD_SIZE));
	for (size_t i = 0; i < COUNT_OF(roots); i++)
		if (head[strspn(head, "\xef\xbb\xbf \t\r\n")] == '<' && strstr(head, roots[i]))
			return true;
	return strcmp(head, PERFSUITE_LIST_SIGNATURE) == 0;
}
