/*
 * How the ranks that a launcher starts reach the session: through a directory that only the user
 * may enter. A rank on the session's machine connects to a socket in it. Any other keeps a pair of
 * files there, which a relay at each end makes look like a socket.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"

struct meeting {
	char *directory;
	int listener;
	struct map relayed; /* (rank, 0) */
};

/* Prefers the working directory, which other machines are likely to share. */
struct error *meeting_open(struct meeting *meeting);
void meeting_release(struct meeting *meeting);

/* The line to a rank that has newly come, or -1. */
int meeting_accept(struct meeting *meeting);

/* A rank's end of it. */
struct error *meeting_join(const char *directory, uint32_t rank, int *line);
