#include "analysis/findings/spin_loops.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text_buffer.h"

/* Patterns for the instructions of x86-64, AArch64 and POWER. */
#define LOAD "@(mov?([sz]x|sxd)|ld?(a)r?([bh]|sw)|l[bhw]z|lwa|ld) +([a-z0-9]), *[[(]*"
#define COMPARISON "@(cmp?(l)?([wd]?(i))|test|tst) *"
#define BRANCH "@(j+([a-z])|b?(.??|@(eq|ne|[lg][te])?([-+]))|[ct]b?(n)z) *"
#define PAUSE "@(nop|pause|yield|wfe|[ml]fence|isb|dmb|?(lw|hw|i)sync)?( *)"
#define OLD_FENCE "lock or ?word ptr \\[rsp\\], 0x00"
/* An address with an index, or one that moves on. */
#define MOVING_ADDRESS "*@(\\[*[*]*|\\[*, [wx]*\\]|\\]!|\\], #)*"

/* What is known of the instructions of one loop. */
struct loop_body {
	bool works;
	text_buffer loaded, bases; /* registers, each between spaces */
};

static bool matches(const char *instruction, const char *pattern)
{
	return fnmatch(pattern, instruction, FNM_EXTMATCH) == 0;
}

static void add_register(text_buffer *list, const char *name)
{
	buffer_add_format(list, " %.*s ", (int)strcspn(name, ",+-])"), name);
}

static void note_instruction(struct loop_body *loop, const char *instruction)
{
	bool loads = matches(instruction, LOAD), compares = matches(instruction, COMPARISON);
	const char *address = strpbrk(instruction, "[(");

	loop->works = loads || compares
			      ? matches(instruction, MOVING_ADDRESS)
			      : !matches(instruction, "@(" BRANCH "|" PAUSE "|" OLD_FENCE ")");
	if (loads)
		add_register(&loop->loaded, strchr(instruction, ' ') + 1);
	if ((loads || compares) && address)
		add_register(&loop->bases, address + 1);
}

/* A loop that loads its next address follows a chain, and so gets on. */
static bool only_spins(struct loop_body *loop)
{
	if (loop->works || !loop->bases.count)
		return false;
	for (const char *base = buffer_text(&loop->bases); *base;) {
		size_t size = strcspn(base + 1, " ") + strlen("  ");
		if (memmem(buffer_text(&loop->loaded), loop->loaded.count, base, size))
			return false;
		base += size;
	}
	return true;
}

/* By frame. */
static bool *find_spinning_frames(const struct result *result)
{
	const struct tree *tree = &result->tree;
	scoped(free_pointer) struct loop_body *loops = allocate(tree->frames.count, sizeof *loops);
	bool *spins = allocate(tree->frames.count, sizeof *spins);

	vector_each(instruction, &result->instructions)
		if (instruction->loop && !loops[instruction->loop].works)
			note_instruction(&loops[instruction->loop],
					 tree_text(tree, instruction->text));
	for (frame_id id = 0; id < tree->frames.count; id++) {
		spins[id] =
			only_spins(&loops[id]) ||
			strcmp(tree_text(tree, tree->frames.items[id].name), "sched_yield") == 0;
		vector_release(&loops[id].loaded);
		vector_release(&loops[id].bases);
	}
	return spins;
}

bool *find_spin_loops(const struct result *result)
{
	const struct tree *tree = &result->tree;
	scoped(free_pointer) bool *spins = find_spinning_frames(result);
	bool *spinning = allocate(tree->nodes.count, sizeof *spinning);

	/* A loop's own instructions leave out those of the loops in it. */
	for (node_id node = 1; node < tree->nodes.count; node++)
		spinning[node] = spins[tree->nodes.items[node].frame] ||
				 (node_frame(tree, node)->kind != FRAME_LOOP &&
				  spinning[node_parent(tree, node)]);
	return spinning;
}
