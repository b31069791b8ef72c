/*
 * What the MPI adapter keeps in its process for a reader from outside: whom each thread waits for.
 * The reader finds the board by its mark in the runtime's data, and follows the addresses in it.
 */
#pragma once

#include "base/macros.h"

/* Change it with any layout in this file. */
#define BOARD_MARK "tarry's board 1"

enum operation_kind {
	OPERATION_NONE,
	OPERATION_OPAQUE, /* its partners are not known */
	OPERATION_SEND,
	OPERATION_SYNCHRONOUS_SEND,
	OPERATION_RECEIVE,
	OPERATION_PROBE,
	OPERATION_COLLECTIVE,
	OPERATION_KIND_COUNT
};

/* `group`, `peer` and `tag` are as in records. A collective has its root and its kind there. */
struct operation {
	uint32_t kind, group, peer, tag;
	/* A collective's place in its group's sequence, or a message's in its channel; from 1. */
	uint64_t number;
};

/* All the sends, or all the receives, that were begun with one group, peer and tag. */
struct channel {
	struct operation latest;
	uint64_t most_bytes;
};

struct call_notice {
	const char *name;
	uint64_t enter_ticks;
	struct operation operations[2];
	const uintptr_t *handles; /* of the requests that it would complete */
	uint32_t handle_count;
	bool needs_only_one, polls;
};

struct request_notice {
	struct operation operation;
	uint64_t is_active;
};

/* Ranks in MPI_COMM_WORLD. */
struct rank_range {
	uint32_t first, count;
	int64_t stride;
};

enum {
	REMEMBERED_COLLECTIVES = 8,
	GROUP_NAME_SIZE = 64,
	LISTED_THREAD_LIMIT = 1024
};

struct group_notice {
	uint64_t id; /* which all members agree on */
	uint32_t number, size, remote_size, range_count;
	const struct rank_range *ranges; /* the local half first */
	uint64_t collectives;		 /* begun so far */
	struct {
		const char *name;
		uint64_t root;
	} latest[REMEMBERED_COLLECTIVES]; /* by number, modulo their count */
	char name[GROUP_NAME_SIZE];	  /* that the program gave it, or "" */
};

/* A hash table. Each entry starts with the address of the next in its bucket, and its key. */
struct table_notice {
	const void *shards;
	uint32_t shard_count, shard_size;
	uint32_t bucket_count_offset, buckets_offset; /* in a shard */
	uint64_t notice_offset;			      /* in an entry */
};

struct thread_notice {
	_Atomic int32_t tid;
	const struct call_notice *const *open_call; /* which is NULL outside calls */
};

struct board {
	char mark[sizeof BOARD_MARK];
	const struct board *self;
	int32_t pid; /* 0 until the rank is known; a forked child inherits its parent's */
	uint32_t rank, size;
	uint32_t world_group; /* MPI_COMM_WORLD's number */
	uint64_t world;	      /* as in RECORD_RANK */
	uintptr_t null_request;
	bool is_serial, has_begun_to_finalize;
	bool counts_channels;	       /* and has missed no message so far */
	struct thread_notice *threads; /* LISTED_THREAD_LIMIT of them */
	struct table_notice requests, groups, channels;
};
