/*
 * Carries structures from one process to another of the same build. One function describes a
 * structure for both: the sender's calls write, and the same calls of a receiver read.
 */
#pragma once

#include <stdio.h>

#include "base/map.h"
#include "base/vector.h"

struct parcel {
	FILE *stream;
	bool is_incoming;
	uint32_t sender;
	struct crew *crew;
};

void parcel_bytes(struct parcel *parcel, void *bytes, size_t size);

/* Pointers in the value arrive as they were, so each must be replaced. */
#define parcel_value(parcel, value) parcel_bytes(parcel, value, sizeof *(value))

/* A receiver's vector, map or text is overwritten, and not freed first. */
#define parcel_vector(parcel, vector) parcel_items(parcel, vector, sizeof *(vector)->items)
void parcel_items(struct parcel *parcel, void *vector, size_t item_size);
void parcel_map(struct parcel *parcel, struct map *map);
void parcel_text(struct parcel *parcel, char **text); /* may be NULL */

struct error;
void parcel_error(struct parcel *parcel, struct error **err); /* likewise */

/* Where each process has something at an address of its own: what a receiver adds to pointers. */
uintptr_t parcel_shift(struct parcel *parcel, const void *base);

static inline void shift_pointer(const uint8_t **pointer, uintptr_t shift)
{
	*pointer = *pointer ? (const uint8_t *)((uintptr_t)*pointer + shift) : NULL;
}

/* Ends the crew with the text for errno, which tells why the files could not be used. */
_Noreturn void parcel_fail(const struct parcel *parcel);
