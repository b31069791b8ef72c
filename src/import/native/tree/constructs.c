#include "import/native/tree/constructs.h"

#include <stdlib.h>

#include "import/signature.h"

bool is_openmp_runtime(const char *file_name)
{
	static const char *const prefixes[] = { "libgomp.", "libgomp-", "libomp.", "libomp-",
						"libiomp5" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (starts_with(file_name, prefixes[i]))
			return true;
	return false;
}

frame_id runtime_frame(struct tree *tree)
{
	return tree_frame(tree,
			  (struct frame){ tree_string(tree, "<OpenMP runtime>"),
					  .kind = FRAME_MARKER, .paradigm = PARADIGM_OPENMP });
}

/* In ";FILE;FUNCTION;LINE;COLUMN;;". 0 if there is none. */
static uint32_t line_in(const char *place)
{
	for (int i = 0; place && i < 3; i++)
		if ((place = strchr(place, ';')))
			place++;
	return place ? strtoul(place, NULL, 10) : 0;
}

struct frame construct_frame(struct tree *tree, enum path_role role, const char *place,
			     struct frame line)
{
	const char *prefix = role == PATH_TASK			? TASK_PREFIX
			     : strcmp(place, LEAGUE_PLACE) == 0 ? TEAMS_PREFIX
								: PARALLEL_PREFIX;
	struct frame frame = { .file = line.file, line.module, line_in(place), FRAME_FUNCTION };
	scoped(free_pointer) char *name = NULL;

	if (frame.line) {
		scoped(free_pointer) char *file =
			text_format("%.*s", (int)strcspn(place + 1, ";"), place + 1);
		name = text_format("%s%s:%u", prefix, basename(file), frame.line);
		if (strcmp(basename(file), basename(tree_text(tree, line.file))) != 0)
			frame.file = tree_string(tree, file);
	} else {
		name = text_format("%s%s", prefix, tree_text(tree, line.name));
		frame.line = line.line;
	}
	frame.name = tree_string(tree, name);
	return frame;
}

static bool share_template(const struct tree *tree, const struct frame *a, const struct frame *b)
{
	const char *name = tree_text(tree, a->name);

	return a->line && a->line == b->line && a->file == b->file &&
	       strncmp(name, tree_text(tree, b->name), strcspn(name, "<") + 1) == 0;
}

/* Without debug information a body may have any name, and Clang's in a lambda has the outer one. */
node_id region_site(struct tree *tree, node_id site, frame_id host)
{
	const struct frame *holder = &tree->frames.items[host];
	const struct frame *opener = node_frame(tree, node_function(tree, site));

	if (!holder->line || holder->name == opener->name || share_template(tree, holder, opener) ||
	    strstr(tree_text(tree, opener->name), "operator()"))
		return site;
	return tree_child(tree, site, host);
}

frame_id body_frame(struct tree *tree, node_id parent, frame_id code)
{
	if (!frame_is_team_or_task(tree, node_frame(tree, parent)))
		return code;

	const struct frame *host = node_frame(tree, node_function(tree, node_parent(tree, parent)));
	struct frame body = tree->frames.items[code];
	if (!share_template(tree, &body, host))
		return code;
	body.name = host->name;
	return tree_frame(tree, body);
}

enum paradigm paradigm_of_wait(enum path_role role)
{
	switch ((int)role - PATH_HANDOVER) {
	case HANDOVER_MUTEX:
	case HANDOVER_CONDITION:
	case HANDOVER_SEMAPHORE:
	case HANDOVER_BARRIER:
	case HANDOVER_THREAD_START:
	case HANDOVER_THREAD_END:
		return PARADIGM_PTHREAD;
	default:
		return PARADIGM_OPENMP;
	}
}

enum call_role call_role_of_wait(enum path_role role)
{
	if (role == PATH_TEAM_BARRIER)
		return CALL_TEAM_BARRIER;
	if (role == PATH_IMPLICIT_BARRIER)
		return CALL_IMPLICIT_BARRIER;
	return role == PATH_TASKWAIT ? CALL_TASKWAIT : CALL_OTHER;
}

static node_id move_into(struct tree *tree, node_id function, node_id site)
{
	struct node node = tree->nodes.items[site];

	if (!frame_is_inside_function(node_frame(tree, site)))
		return function;
	return tree_child(tree, move_into(tree, function, node.parent), node.frame);
}

node_id task_site(struct tree *tree, node_id site)
{
	string_id function = node_frame(tree, node_function(tree, site))->name;

	for (node_id node = site; node && !starts_with(node_name(tree, node), PARALLEL_PREFIX);
	     node = node_parent(tree, node)) {
		if (!starts_with(node_name(tree, node), TASK_PREFIX))
			continue;
		node_id maker = node_function(tree, node_parent(tree, node));
		if (node_frame(tree, maker)->name == function)
			return move_into(tree, maker, site);
	}
	return site;
}

node_id sleep_in(struct tree *tree, node_id wait, enum path_role role)
{
	struct frame frame = *node_frame(tree, wait);

	if (role != PATH_HANDOVER + HANDOVER_CONDITION &&
	    role != PATH_HANDOVER + HANDOVER_SEMAPHORE)
		return ROOT_NODE;
	frame.paradigm = PARADIGM_USER;
	return tree_child(tree, node_parent(tree, wait), tree_frame(tree, frame));
}

node_id enclosing_task(const struct tree *tree, node_id node)
{
	for (node_id above = node; above; above = node_parent(tree, above))
		if (starts_with(node_name(tree, above), TASK_PREFIX))
			return above;
	return node_parent(tree, node);
}
