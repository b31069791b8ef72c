/* Reading the notices of a process's MPI adapter (format/notices.h). */
#pragma once

#include "format/portrait.h"
#include "launch/outside/address_space.h"

/* Adds nothing if the process has no board. The portrait must list its threads already. */
void board_read(struct portrait *portrait, struct address_space *space);
