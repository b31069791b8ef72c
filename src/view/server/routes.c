#include "view/server/routes.h"

#include <math.h>
#include <string.h>

#include "view/page.h"

enum {
	WINDOW_PIXEL_LIMIT = 1 << 20 /* over all its rows */
};

#define PACK_TYPE "application/octet-stream"

void routes_init(struct routes *routes, const struct serving *serving)
{
	*routes = (struct routes){ serving, resources_of(serving->result, true),
				   PTHREAD_MUTEX_INITIALIZER };
}

void routes_release(struct routes *routes)
{
	resources_release(&routes->resources);
	reel_free(&routes->reel);
	error_free(routes->reel_failure);
}

struct answer refusal(unsigned status, const char *reason)
{
	struct answer answer = { status, "text/plain; charset=utf-8" };

	buffer_add_format(&answer.body, "%s\n", reason);
	return answer;
}

static struct answer refusal_for(unsigned status, struct error *err)
{
	struct answer answer = refusal(status, error_message(err));

	error_free(err);
	return answer;
}

static struct answer answer_page(void)
{
	struct answer answer = { MHD_HTTP_OK, "text/html; charset=utf-8" };
	FILE *stream = memory_stream(&answer.body.items, &answer.body.count);

	page_write_shell(stream);
	fclose(stream);
	return answer;
}

static const char *argument(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name) ?: "";
}

static double number_argument(struct MHD_Connection *connection, const char *name)
{
	const char *text = argument(connection, name);
	char *end;
	double number = strtod(text, &end);

	return end > text && !*end && isfinite(number) ? number : NAN;
}

static struct error *read_window(struct window *window, struct MHD_Connection *connection)
{
	double pixels = number_argument(connection, "pixels");

	window->from = number_argument(connection, "from");
	window->to = number_argument(connection, "to");
	TRY(ranges_parse(&window->locations, argument(connection, "locations")));
	if (!(window->from < window->to && pixels >= 1 &&
	      pixels * MAX(ranges_size(&window->locations), 1) <= WINDOW_PIXEL_LIMIT))
		return error_new("a window needs from < to, and 1 to %d pixels in all",
				 WINDOW_PIXEL_LIMIT);
	window->pixels = pixels;
	return NULL;
}

static struct error *cut_window(struct routes *routes, const struct window *window,
				span_list *spans)
{
	const struct serving *serving = routes->serving;

	if (!serving->input)
		return error_new("this result has no events");
	if (!routes->reel) {
		routes->reel = reel_new();
		routes->reel_failure = reel_record(routes->reel, serving->result, serving->input,
						   *serving->options);
	}
	if (routes->reel_failure)
		return error_new("%s", error_message(routes->reel_failure));
	return reel_cut(routes->reel, window, spans);
}

static struct answer answer_window(struct routes *routes, struct MHD_Connection *connection)
{
	scoped(vector_release) span_list spans = { 0 };
	scoped(pack_release) struct pack pack = { 0 };
	struct window window = { 0 };
	struct error *err = read_window(&window, connection);
	unsigned failure = err ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_CONFLICT;

	if (!err) {
		pthread_mutex_lock(&routes->reel_lock);
		err = cut_window(routes, &window, &spans);
		pthread_mutex_unlock(&routes->reel_lock);
	}
	vector_release(&window.locations);
	if (err)
		return refusal_for(failure, err);
	pack_spans(&pack, spans.items, spans.count);
	return (struct answer){ MHD_HTTP_OK, PACK_TYPE, pack_finish(&pack) };
}

struct answer route(struct routes *routes, const char *path, struct MHD_Connection *connection)
{
	if (!*path)
		return answer_page();
	if (strcmp(path, "window") == 0)
		return answer_window(routes, connection);
	vector_each(resource, &routes->resources)
		if (strcmp(path, resource->name) == 0)
			return (struct answer){ MHD_HTTP_OK, PACK_TYPE,
						resource_bytes(resource, routes->serving->result) };
	return refusal(MHD_HTTP_NOT_FOUND, "There is no such part of this result.");
}
