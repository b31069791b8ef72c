/* The instructions of one function, cold parts included. */
#pragma once

#include "binary/image.h"
#include "binary/isa/slice.h"

/* All zero is empty, and decoding again reuses the memory. */
struct body {
	struct piece main;
	VECTOR(struct piece) fragments;
	VECTOR(struct instruction) instructions; /* by address */
};

void body_decode(struct body *body, const struct image *image, const struct piece *main);
void body_release(struct body *body);

/* The instruction that holds `address`, or NO_INSTRUCTION. */
uint32_t body_find(const struct body *body, uint64_t address);

/* The function that a fragment jumps back into, if it does. */
bool body_find_owner(const struct image *image, const struct piece *fragment, struct piece *owner);
