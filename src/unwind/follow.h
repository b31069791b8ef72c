/*
 * Finds a caller without CFI, by a dry run of the function from its pc to its return. Only
 * branches and what moves the stack pointer or a saved register are modelled: the function must
 * undo all else, or it would not work.
 */
#pragma once

#include "unwind/walker.h"

/* A register's contents, as far as the dry run can tell. */
struct content {
	uintptr_t value;
	bool known;
};

#define UNKNOWN ((struct content){ 0, false })

enum machine_state {
	MACHINE_RUNNING,
	MACHINE_RETURNED,
	MACHINE_STUCK
};

struct machine {
	struct walker *walker;
	struct frame *frame; /* the registers; the pc is that of the running instruction */
	enum machine_state state;
	uintptr_t next;	  /* the following instruction; the architecture's code sets it first */
	uintptr_t lowest; /* what lay below the first stack pointer is not to be believed */
	uint64_t choices; /* a source of random bits, or 0 in the first attempt */
	size_t store_count;
	struct store { /* kept here, as the real stack must not change */
		uintptr_t address;
		struct content content;
	} stores[24];
};

static inline struct content known(uintptr_t value)
{
	return (struct content){ value, true };
}

static inline struct content plus(struct content content, int64_t offset)
{
	return (struct content){ content.value + offset, content.known };
}

struct content machine_get(struct machine *machine, unsigned number);
void machine_set(struct machine *machine, unsigned number, struct content content);

/* Both ignore memory that cannot be the stack. */
struct content machine_load(struct machine *machine, struct content address);
void machine_store(struct machine *machine, struct content address, struct content content);

/* Picks one of two ways: the likelier in the first attempt, either in later ones. */
bool machine_choose(struct machine *machine, bool likelier);
void machine_branch(struct machine *machine, uintptr_t target); /* a conditional one */
void machine_return(struct machine *machine, struct content address);

bool follow_to_return(struct walker *walker, const struct frame *frame, struct frame *caller);
