/* The line to one gdb: what is sent, and what its replies and news make of the rank's state. */
#pragma once

#include "debug/gdb/session.h"

/* The tokens of commands follow this one. With token 0, the reply is dropped. */
enum {
	TOKEN_OF_CHECK = 1
};

/* These do not fail: if gdb has gone, the line's end will tell. */
void inferior_tell(const struct inferior *inferior, uint64_t token, const char *command);
void inferior_tell_console(const struct inferior *inferior, uint64_t token, const char *command);

/* Call it when the line can be read. */
void inferior_hear(struct session *session, struct inferior *inferior);

void inferior_free(struct inferior *inferior);

/* Appends what one read gives. Returns false at the end. */
bool buffer_read_more(int descriptor, text_buffer *buffer);
