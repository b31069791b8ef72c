/* Whatever a stored result holds, reading it and reporting on it are safe. */
#include "analysis/check.h"
#include "model/store.h"
#include "report/report.h"

static void write_every_view(const struct result *result, const char *format, FILE *sink)
{
	for (size_t i = 0; view_name(i); i++) {
		struct request request = { 0 };
		error_free(request_set_view(&request, view_name(i)));
		error_free(request_set_format(&request, format));
		error_free(report_write(result, &request, &(struct output){ sink, { 60 } }));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static FILE *sink;
	scoped(result_release) struct result result;

	if (!sink)
		sink = fopen("/dev/null", "we");
	result_init(&result);
	struct error *err = store_decode(bytes, size, &result, &(struct provenance){ 0 });
	if (!err) {
		error_free(result_check(&result));
		write_every_view(&result, "text", sink);
		/* For scripts these would go to standard error. */
		result.warnings.count = 0;
		result.facts.incomplete = result.facts.exit_status = result.facts.fatal_signal = 0;
		write_every_view(&result, size / 8 % 2 ? "csv" : "json", sink);
	}
	error_free(err);
	return 0;
}
