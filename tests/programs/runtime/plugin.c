#include "runtime/work.h"

#ifndef ENTRY
#define ENTRY first
#define FRAME_BYTES 64
#endif

void ENTRY(double cpu_seconds)
{
	volatile char frame[FRAME_BYTES];

	frame[0] = 1;
	burn(cpu_seconds * frame[0]);
	frame[0] = 0;
}
