/*
 * A signal sent to our pid is meant for the program and must be passed on. One sent to the process
 * group, by a terminal or a launcher, has reached it already, and must not. The kernel does not
 * say which it was, so a witness in the group blocks every signal, and is asked if it got it too.
 */
#pragma once

#include <sys/types.h>

#include "format/hub.h"

/* Call it with all signals blocked. Returns its pid. If we are killed, it closes the hub. */
pid_t witness_start(pid_t program, struct hub *hub);
void witness_dismiss(void);

/* Safe in a signal handler. */
bool witness_got(int number);

/* Until its next question, the witness continues us whenever the program is not stopped. */
void witness_stand_guard(void);
