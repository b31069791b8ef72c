/* A process at one moment: the stack of each thread, and what it waits for. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/string_pool.h"
#include "format/build_id.h"
#include "format/notices.h"

#define PORTRAIT_NO_RANK UINT32_MAX

/* Rows are stored as they lie in memory, so they have no padding. */
struct portrait_facts {
	uint32_t pid, rank;
	string_id host, program;
	string_id refusal;		/* why it has no stacks */
	uint32_t signal, signalled_tid; /* that a core was dumped for */
	uint16_t has_mpi;
	uint16_t is_among_all; /* all ranks of its job that still run were portrayed with it */

	/* From its collector, under --hang-after: how long it has made no progress, since when. */
	uint64_t still_ns, still_since;

	/* From its board. `world_size` is 0 if it has none. */
	uint64_t world;
	uint32_t world_size, world_group;
	uint8_t is_serial, has_begun_to_finalize, counts_channels, reserved[5];
};

struct portrait_module {
	string_id path, alias; /* as in struct code_file */
	uint32_t is_missing, build_id_size;
	uint64_t bias;
	uint8_t build_id[BUILD_ID_LIMIT];
};

struct portrait_frame {
	uint64_t address; /* in the module's ELF file */
	uint64_t module;  /* its index plus 1, or 0 */
};

/* A sleep without a time limit, on a futex that only this process can wake. */
struct futex_wait {
	uint64_t address; /* 0 if there is none */
	uint32_t holder;  /* the thread that has it, if it should be a mutex */
	uint32_t value;	  /* for which it sleeps: in a join, the thread */
};

struct portrait_thread {
	uint32_t tid;
	uint32_t first_frame, frame_count; /* innermost first */
	string_id caveat;		   /* a marker to stand for the outer frames */
	uint64_t cpu_ns;
	struct futex_wait futex;
	uint64_t call_ticks;
	string_id call; /* the open MPI call */
	uint8_t needs_only_one, polls;
	char state; /* the kernel's letter; 0 in a core */
	uint8_t reserved;
};

struct portrait_operation {
	struct operation operation;
	uint64_t tid; /* whose open call waits for it, or 0 */
};

struct portrait_group {
	uint64_t id, collectives;
	uint32_t number, size, remote_size;
	string_id name; /* that the program gave it */
	uint32_t first_range, range_count;
	string_id names[REMEMBERED_COLLECTIVES]; /* as in struct group_notice */
	uint32_t roots[REMEMBERED_COLLECTIVES];
};

/* All zero is empty. */
struct portrait {
	struct portrait_facts facts;
	struct string_pool strings;
	VECTOR(struct portrait_module) modules;
	VECTOR(struct portrait_frame) frames;
	VECTOR(struct portrait_thread) threads; /* the main one first */
	VECTOR(struct portrait_operation) operations;
	VECTOR(struct portrait_group) groups;
	VECTOR(struct rank_range) ranges;
	VECTOR(struct channel) channels;
};

typedef VECTOR(struct portrait) portrait_list;

void portrait_release(struct portrait *portrait);
void portraits_release(portrait_list *portraits);

void portraits_write(const portrait_list *portraits, FILE *stream);

/* Appends what portraits_write() wrote. Every index in them is then valid. */
struct error *portraits_read(portrait_list *portraits, struct cursor bytes);

static inline string_id portrait_string(struct portrait *portrait, const char *text)
{
	return string_pool_add(&portrait->strings, text);
}

static inline const char *portrait_text(const struct portrait *portrait, string_id id)
{
	return string_pool_text(&portrait->strings, id);
}
