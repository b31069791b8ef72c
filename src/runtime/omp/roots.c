#include "runtime/omp/roots.h"

#include "runtime/core/lasting.h"
#include "runtime/signal/memory.h"

static __attribute__((noinline)) const struct path_root *
root_by_walking(struct thread *thread, struct construct construct, enum path_role role)
{
	struct path_root draft = { .construct = construct.code,
				   .name = { construct.place ?: "", role } };
	struct unwind_registers registers;
	KEEP_ERRNO;

	unwind_registers_here(&registers);
	path_root_capture(thread, &registers, &draft);
	return lasting_root(&draft);
}

const struct path_root *root_for(struct thread *thread, struct construct construct,
				 enum path_role role)
{
	for (const struct path_root *root = thread->span->root; root; root = root->parent)
		if (root->construct == construct.code && root->name.role != PATH_REGION)
			return root;

	/* The memo of a call's path spares the walk. No event names that path. */
	static const struct path_name here = { "<tarry>", PATH_OWN_WORK };
	uint32_t path = call_path_from(thread, construct.code, &here);
	uint64_t key = hash_mix(hash_mix(process.number, construct.code),
				(uint64_t)thread->number << 32 | path);
	struct known_root *known = &thread->known_roots[key % KNOWN_ROOT_COUNT];

	if (unlikely(known->key != key || !known->root))
		*known = (struct known_root){ key, root_by_walking(thread, construct, role) };
	return known->root;
}
