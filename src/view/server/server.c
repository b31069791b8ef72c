#include "view/server/server.h"

#include <arpa/inet.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/file.h"
#include "view/server/routes.h"

enum {
	TOKEN_BYTES = 16,
	PREFIX_LENGTH = 2 * TOKEN_BYTES + 2,
	CONNECTION_LIMIT = 64,
	IDLE_SECONDS = 60,
};

struct server {
	struct routes routes;
	char prefix[PREFIX_LENGTH + 1]; /* "/TOKEN/" */
};

static struct error *choose_prefix(char *prefix)
{
	uint8_t token[TOKEN_BYTES];

	if (getrandom(token, sizeof token, 0) != sizeof token)
		return error_errno("cannot get random bytes for the page's address");
	for (size_t i = 0; i < TOKEN_BYTES; i++)
		snprintf(prefix + 1 + 2 * i, 3, "%02x", token[i]);
	prefix[0] = prefix[PREFIX_LENGTH - 1] = '/';
	return NULL;
}

/* Its time does not tell how much of a guess was right. */
static bool has_token(const struct server *server, const char *path)
{
	char difference = 0;

	if (strlen(path) < PREFIX_LENGTH)
		return false;
	for (size_t i = 0; i < PREFIX_LENGTH; i++)
		difference |= path[i] ^ server->prefix[i];
	return !difference;
}

/* A web site could point a name of its own at this machine. Any port will do, as ssh maps them. */
static bool names_loopback(const char *host)
{
	static const char *const names[] = { "localhost", "127.0.0.1", "[::1]" };

	for (size_t i = 0; host && i < COUNT_OF(names); i++) {
		if (strncasecmp(host, names[i], strlen(names[i])) != 0)
			continue;
		const char *port = host + strlen(names[i]);
		return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
	}
	return false;
}

static struct answer decide(struct server *server, struct MHD_Connection *connection,
			    const char *path, const char *method)
{
	if (!names_loopback(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
		return refusal(MHD_HTTP_FORBIDDEN, "Use localhost or 127.0.0.1 as the host.");
	if (!has_token(server, path))
		return refusal(MHD_HTTP_FORBIDDEN, "Use the whole address that tarry printed.");
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return refusal(MHD_HTTP_METHOD_NOT_ALLOWED, "This server only answers GET.");
	return route(&server->routes, path + PREFIX_LENGTH, connection);
}

static enum MHD_Result respond(void *server, struct MHD_Connection *connection, const char *path,
			       const char *method, const char *version UNUSED,
			       const char *upload UNUSED, size_t *upload_size, void **seen)
{
	/* An answer before the request has ended would close the connection. */
	if (!*seen && !*upload_size) {
		*seen = server;
		return MHD_YES;
	}
	if (*upload_size)
		return MHD_NO;

	struct answer answer = decide(server, connection, path, method);
	struct MHD_Response *response = MHD_create_response_from_buffer(
		answer.body.count, answer.body.items, MHD_RESPMEM_MUST_FREE);
	if (!response) {
		vector_release(&answer.body);
		return MHD_NO;
	}
	MHD_add_response_header(response, "Content-Type", answer.type);
	MHD_add_response_header(response, "Cache-Control", "no-store");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, "X-Frame-Options", "DENY");
	enum MHD_Result queued = MHD_queue_response(connection, answer.status, response);
	MHD_destroy_response(response);
	return queued;
}

static struct error *listen_on_loopback(int listener, uint16_t *port)
{
	struct sockaddr_in address = { AF_INET, htons(*port), { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof address;

	if (listener < 0 ||
	    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(listener, (struct sockaddr *)&address, size) || listen(listener, SOMAXCONN) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		return error_errno("cannot listen on port %u of 127.0.0.1", *port);
	*port = ntohs(address.sin_port);
	return NULL;
}

static void announce(const struct server *server, unsigned port)
{
	char host[HOST_NAME_MAX + 1] = "HOST";

	gethostname(host, sizeof host - 1);
	printf("http://127.0.0.1:%u%s\n", port, server->prefix);
	fflush(stdout);
	say("open that address in a browser; Ctrl-C ends the server");
	say("from another machine, first run there: ssh -C -N -L %u:127.0.0.1:%u %s", port, port,
	    host);
}

static bool is_recording(struct routes *routes)
{
	if (pthread_mutex_trylock(&routes->reel_lock))
		return true;
	pthread_mutex_unlock(&routes->reel_lock);
	return false;
}

static struct error *serve(struct server *server, int listener, uint16_t port)
{
	sigset_t endings;
	int ending;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);

	struct MHD_Daemon *daemon =
		MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, 0,
				 NULL, NULL, respond, server, MHD_OPTION_LISTEN_SOCKET,
				 dup(listener), MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT,
				 MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	if (!daemon)
		return error_new("cannot start the server");
	announce(server, port);
	sigwait(&endings, &ending);
	/* Stopping would wait for a large trace to be read, and its files have no names. */
	if (is_recording(&server->routes))
		_exit(0);
	MHD_stop_daemon(daemon);
	return NULL;
}

struct error *server_run(const struct serving *serving)
{
	scoped(descriptor_release) int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct server server = { 0 };
	uint16_t port = serving->port;

	TRY(choose_prefix(server.prefix));
	TRY(listen_on_loopback(listener, &port));
	routes_init(&server.routes, serving);
	struct error *err = serve(&server, listener, port);
	routes_release(&server.routes);
	return err;
}
