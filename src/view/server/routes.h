/* What the server answers, once it has accepted who asks. */
#pragma once

#include <microhttpd.h>
#include <pthread.h>

#include "view/reel.h"
#include "view/resources.h"
#include "view/server/server.h"

struct routes {
	const struct serving *serving;
	resource_list resources;

	pthread_mutex_t reel_lock;
	struct reel *reel; /* recorded when it is first wanted */
	struct error *reel_failure;
};

struct answer {
	unsigned status;
	const char *type;
	text_buffer body;
};

void routes_init(struct routes *routes, const struct serving *serving);
void routes_release(struct routes *routes);

/* `path` is what follows the token. Any thread may call this. */
struct answer route(struct routes *routes, const char *path, struct MHD_Connection *connection);

struct answer refusal(unsigned status, const char *reason);
