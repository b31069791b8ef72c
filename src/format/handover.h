/*
 * The two variables that make a new program join a collector. They go last in its environment,
 * where the loader lets them override the user's own LD_PRELOAD, and the runtime removes them
 * again. Nothing here allocates, so it works between vfork and exec.
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define HANDOVER_PREFIX "TARRY_HUB="
#define PRELOAD_PREFIX "LD_PRELOAD="

struct handover {
	uint64_t segment, cookie;  /* of the hub */
	uint64_t pid, ticks;	   /* who called exec or spawn, and when */
	uint64_t accounted_cpu_ns; /* exec does not reset the thread's CPU clock */
};

enum {
	HANDOVER_WORDS = sizeof(struct handover) / sizeof(uint64_t),
	HANDOVER_TEXT_SIZE = sizeof HANDOVER_PREFIX + HANDOVER_WORDS * 17
};

static inline void handover_print(const struct handover *handover, char *text)
{
	uint64_t words[HANDOVER_WORDS];

	memcpy(words, handover, sizeof words);
	text = stpcpy(text, HANDOVER_PREFIX);
	for (size_t i = 0; i < HANDOVER_WORDS; i++) {
		for (int shift = 60; shift >= 0; shift -= 4)
			*text++ = "0123456789abcdef"[words[i] >> shift & 15];
		*text++ = ':';
	}
	*text = '\0';
}

static inline bool handover_parse(struct handover *handover, const char *entry)
{
	uint64_t words[HANDOVER_WORDS];
	char *at = (char *)entry + strlen(HANDOVER_PREFIX);

	for (size_t i = 0; i < HANDOVER_WORDS; i++) {
		words[i] = strtoull(at, &at, 16);
		if (*at++ != ':')
			return false;
	}
	memcpy(handover, words, sizeof words);
	return true;
}

/* The list of libraries that the loader would preload, or "". */
static inline const char *environment_preload(char *const *environment)
{
	const char *list = "";

	for (; environment && *environment; environment++)
		if (starts_with(*environment, PRELOAD_PREFIX))
			list = *environment + strlen(PRELOAD_PREFIX);
	return list;
}

static inline size_t environment_count(char *const *environment)
{
	size_t count = 0;

	while (environment && environment[count])
		count++;
	return count;
}

/* The words of space that handover_extend() needs. */
static inline size_t handover_space(char *const *environment, const char *runtime)
{
	size_t text = HANDOVER_TEXT_SIZE + sizeof PRELOAD_PREFIX + strlen(runtime) + 1 +
		      strlen(environment_preload(environment));
	return environment_count(environment) + 3 + howmany(text, sizeof(char *));
}

/* Builds `environment` with the two variables added, in `space`, and returns that. */
static inline char **handover_extend(char **space, char *const *environment, const char *runtime,
				     const struct handover *handover)
{
	size_t count = environment_count(environment);
	const char *theirs = environment_preload(environment);
	char *text = (char *)(space + count + 3);

	for (size_t i = 0; i < count; i++)
		space[i] = environment[i];
	handover_print(handover, text);
	space[count] = text + HANDOVER_TEXT_SIZE;
	stpcpy(stpcpy(stpcpy(stpcpy(space[count], PRELOAD_PREFIX), runtime), *theirs ? ":" : ""),
	       theirs);
	space[count + 1] = text;
	space[count + 2] = NULL;
	return space;
}
