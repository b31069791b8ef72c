/* Taking blocks from the hub and giving them back. */
#pragma once

#include "runtime/signal/state.h"

/* Attaches a System V segment, or returns NULL. */
void *shared_memory_attach(int id);

/*
 * Sets `*slot` and `*block` to a claimed block. If none is free it waits for the
 * collector, and returns false if that is gone or stuck.
 */
bool block_claim(struct block_slot **slot, uint8_t **block);

void block_seal(struct block_slot *slot);

/* Has the collector write the open blocks too, and waits a little for that. */
void blocks_flush(void);
