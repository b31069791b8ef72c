/*
 * Giving a communicator an id that all its members agree on, without a message.
 *
 * Creation is collective and ordered on the parent, so the id is a hash of the parent's, the number
 * of earlier creations on it, and the members.
 */
#pragma once

#include "runtime/mpi/objects.h"

/* Which processes take part in a creation, and so can count it. */
enum creation {
	CREATION_BY_PARENT,   /* all of the parent's */
	CREATION_OF_COPY,     /* the same, and they are the members */
	CREATION_BY_SUBGROUP, /* only the new members, within a parent and with a tag */
	CREATION_BY_MEMBERS,  /* only the new members, perhaps with a label */
};

/* For a handle that is predefined or was made out of our sight. NULL if MPI is not running. */
struct communicator *communicator_adopt(struct call *call, mpi_word handle);

/* Defines a group with the same members and an order of its own. Returns its number. */
uint32_t communicator_derive_group(struct call *call, struct communicator *parent);

void communicator_free(struct communicator *communicator);
