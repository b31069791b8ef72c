/* Where each instruction of a function comes from: its line, and the inlined calls around it. */
#pragma once

#include "binary/dwarf/declarations.h"
#include "binary/flow/body.h"
#include "binary/source/loop_statement.h"

struct position {
	uint32_t inlining; /* 0 in the function's own text */
	string_id file;	   /* 0 if unknown */
	uint32_t line;
};

static inline bool position_equal(struct position a, struct position b)
{
	return a.inlining == b.inlining && a.file == b.file && a.line == b.line;
}

/* As map_slot() and map_find(), with a position as the key. */
static inline uint64_t *position_slot(struct map *map, struct position key)
{
	return map_slot(map, key.inlining, map_pair(key.file, key.line));
}

static inline const uint64_t *position_find(const struct map *map, struct position key)
{
	return map_find(map, key.inlining, map_pair(key.file, key.line));
}

/* Calls of one function from one line are one inlining, however the compiler copied them. */
struct inlining {
	struct declaration callee;
	struct position call; /* its inlining has a lower number */
};

/* For one thread.  */
struct source {
	struct declarations declarations;
	struct source_texts *texts;

	/* Of the function that was described last. */
	struct unit *unit; /* or NULL */
	VECTOR(struct inlining)
	inlinings; /* item 0 is the function; nameless if its symbol will do */
	VECTOR(struct position) positions; /* one for each instruction */
};

void source_init(struct source *source, struct image *image);
void source_describe(struct source *source, const struct body *body);
void source_release(struct source *source);

static inline const char *source_path(const struct source *source, string_id id)
{
	return string_pool_text(&source->declarations.paths, id);
}

/* The innermost inlining that holds both. */
uint32_t source_common_inlining(const struct source *source, uint32_t a, uint32_t b);

/* Moves out of inlined calls until `position` is in `inlining`. False if that is not around it. */
bool source_lift(const struct source *source, struct position *position, uint32_t inlining);

/* Whether going from one instruction to another would return from an inlined call that never does.
 */
bool source_forbids_step(const struct source *source, uint32_t from, uint32_t to);

/* Moves `place` to `position`, as seen from its inlining, if it has no line or a later one. */
void source_keep_earlier(const struct source *source, struct position *place,
			 struct position position);
