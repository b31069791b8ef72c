#include "runtime/omp/roots.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/signal/memory.h"

enum {
	BUCKET_COUNT = 4096
};

/* By hash, so that all threads agree on one root for a path. */
static struct path_root *_Atomic buckets[BUCKET_COUNT];

static const struct path_root *intern(const struct path_root *draft)
{
	struct path_root *_Atomic *bucket = &buckets[hash_mix(0, draft->hash) % BUCKET_COUNT];
	size_t frames_size = draft->frame_count * sizeof *draft->frames;
	struct path_root *root = *bucket;

	for (; root; root = root->next)
		if (root->hash == draft->hash)
			return root;
	root = malloc(sizeof *root + frames_size);
	if (!root)
		return NULL;
	*root = *draft;
	root->frames = memcpy(root + 1, draft->frames, frames_size);
	while (!atomic_compare_exchange_weak(bucket, &root->next, root))
		continue;
	return root;
}

static __attribute__((noinline)) const struct path_root *
root_by_walking(struct thread *thread, struct construct construct, enum path_role role)
{
	struct path_root draft = { .construct = construct.code,
				   .name = { construct.place ?: "", role } };
	struct unwind_registers registers;
	KEEP_ERRNO;

	unwind_registers_here(&registers);
	path_root_capture(thread, &registers, &draft);
	return intern(&draft);
}

const struct path_root *root_for(struct thread *thread, struct construct construct,
				 enum path_role role)
{
	for (const struct path_root *root = thread->span->root; root; root = root->parent)
		if (root->construct == construct.code)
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
