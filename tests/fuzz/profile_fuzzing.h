/* What the fuzzers of profiles share. A profile that is accepted must be one that views can show.
 */
#pragma once

#include <string.h>

#include "base/file.h"
#include "import/profile.h"
#include "model/validate.h"
#include "report/report.h"

/* Takes the part before the next line "----" off `rest`, so that one input can be several files. */
static inline struct mapped_file next_part(struct mapped_file *rest)
{
	static const char separator[] = "\n----\n";
	const uint8_t *end = memmem(rest->bytes, rest->size, separator, strlen(separator));
	struct mapped_file part = { rest->bytes, end ? (size_t)(end - rest->bytes) : rest->size };
	size_t taken = MIN(part.size + strlen(separator), rest->size);

	*rest = (struct mapped_file){ rest->bytes + taken, rest->size - taken };
	return part;
}

static inline int fuzz_profile(struct error *(*decode)(struct result *, struct mapped_file),
			       const uint8_t *bytes, size_t size)
{
	static const char *const views[] = { "summary", "top-down", "ranks", "topology" };
	static FILE *sink;
	scoped(result_release) struct result result;
	struct request request = { 0 };

	if (!sink)
		sink = fopen("/dev/null", "we");
	result_init(&result);
	struct error *err = decode(&result, (struct mapped_file){ bytes, size });
	if (!err)
		err = profile_finish(&result);
	error_free(err);
	if (err)
		return 0;
	if (result_validate(&result))
		abort();
	size_t view = hash_bytes(0, bytes, size) % 64; /* a view costs far more than reading */
	if (view >= COUNT_OF(views))
		return 0;
	error_free(request_set_view(&request, views[view]));
	error_free(request_complete(&request));
	error_free(report_write(&result, &request, &(struct output){ sink, { 60 } }));
	return 0;
}
