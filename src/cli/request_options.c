#include "cli/request_options.h"

struct error *option_percentage(const char *name, const char *argument, double most, double *share)
{
	char *end;
	double percent = strtod(argument, &end);

	if (end == argument || end[*end == '%'] || !(percent >= 0 && percent <= most))
		return error_new("--%s takes a percentage from 0 to %.0f, not '%s'", name, most,
				 argument);
	*share = percent / 100;
	return NULL;
}

struct error *request_set_option(struct request *request, size_t index, const char *argument)
{
	long depth;

	switch (index) {
	case REQUEST_METRIC:
		request->metric = argument;
		return NULL;
	case REQUEST_DETAIL:
		return request_set_detail(request, argument);
	case REQUEST_FORMAT:
		return request_set_format(request, argument);
	case REQUEST_RANK:
		return ranges_parse(&request->ranks, argument);
	case REQUEST_THREAD:
		return ranges_parse(&request->threads, argument);
	case REQUEST_SUBTREE:
		request->subtree = argument;
		return NULL;
	case REQUEST_THRESHOLD:
		request->has_threshold = true;
		return option_percentage("threshold", argument, 100, &request->threshold);
	default:
		TRY(option_integer("depth", argument, 1, INT32_MAX, &depth));
		request->depth = depth;
		return NULL;
	}
}
