#include "runtime/core/lasting.h"

#include <string.h>

#include "base/hash.h"
#include "runtime/signal/memory.h"

enum {
	CHUNK_SIZE = 256 << 10,
	ROOT_BUCKET_COUNT = 4096
};

struct chunk {
	_Atomic size_t used;
	_Alignas(8) char bytes[CHUNK_SIZE - 8];
};

static struct chunk *_Atomic open_chunk;
static struct path_root *_Atomic root_buckets[ROOT_BUCKET_COUNT];

void *lasting_allocate(size_t size)
{
	size = roundup(size, 8);
	if (size > CHUNK_SIZE / 8)
		return pages_allocate(size);
	for (;;) {
		struct chunk *chunk = open_chunk;
		size_t start = chunk ? atomic_fetch_add(&chunk->used, size) : CHUNK_SIZE;
		if (start + size <= sizeof chunk->bytes)
			return chunk->bytes + start;

		struct chunk *fresh = pages_allocate(sizeof *fresh);
		if (!fresh)
			return NULL;
		if (!atomic_compare_exchange_strong(&open_chunk, &chunk, fresh))
			pages_free(fresh, sizeof *fresh);
	}
}

const struct path_root *lasting_root(const struct path_root *draft)
{
	struct path_root *_Atomic *bucket =
		&root_buckets[hash_mix(0, draft->hash) % ROOT_BUCKET_COUNT];
	size_t frames_size = draft->frame_count * sizeof *draft->frames;
	struct path_root *root = *bucket;

	for (; root; root = root->next)
		if (root->hash == draft->hash)
			return root;
	root = lasting_allocate(sizeof *root + frames_size);
	if (!root)
		return NULL;
	*root = *draft;
	root->frames = memcpy(root + 1, draft->frames, frames_size);
	while (!atomic_compare_exchange_weak(bucket, &root->next, root))
		continue;
	return root;
}
