/* Any bytes as the collectors' answers, through to the explanation of a deadlock. */
#include "debug/waits/explain.h"

/* Work grows with the members that a few bytes can claim. */
enum {
	MEMBER_LIMIT = 1000
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(job_release) struct job job = { 0 };
	scoped(document_release) struct document document = { 0 };

	error_free(portraits_read(&job.portraits, cursor_over(data, size)));
	vector_each(portrait, &job.portraits) {
		vector_each(group, &portrait->groups)
			if (group->size + group->remote_size > MEMBER_LIMIT)
				return 0;
		vector_each(module, &portrait->modules)
			module->path = module->alias = 0; /* no file is to be opened */
	}
	job_complete(&job, NULL, &(struct import_options){ 0 });

	scoped(waits_release) struct waits waits = waits_find(&job, NULL, NS_PER_SECOND);
	if (waits.has_deadlock)
		explain_deadlock(&document, &waits);
	explain_standstill(&document, &waits, NS_PER_SECOND);
	explain_waits(&document, &waits, SIZE_MAX);
	return 0;
}
