#include "base/process_status.h"

#include <string.h>

#include "base/system_file.h"

bool process_status_read(struct process_status *status, pid_t pid)
{
	scoped(vector_release) byte_vector text = system_file_read("/proc/%d/stat", pid);
	char *name = strchr(text.items, '('), *rest = strrchr(text.items, ')');

	*status = (struct process_status){ 0 };
	if (!name || rest < name || strlen(rest) < strlen(") S "))
		return false;
	snprintf(status->name, sizeof status->name, "%.*s", (int)(rest - name - 1), name + 1);
	status->state = rest[strlen(") ")];
	rest += strlen(") S ");
	for (size_t i = STATUS_PARENT; rest && i < STATUS_FIELD_COUNT; i++)
		status->field[i] = strtoull(strsep(&rest, " "), NULL, 10);
	return true;
}
