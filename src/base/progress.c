#include "base/progress.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

static const char *stage_name;
static uint64_t total_units;
static _Atomic uint64_t done_units, next_draw_ns;
static atomic_bool line_is_drawn;

void progress_begin(const char *stage, uint64_t total)
{
	stage_name = stage;
	total_units = MAX(total, 1);
	done_units = 0;
	if (!next_draw_ns)
		next_draw_ns = clock_ns(CLOCK_MONOTONIC_COARSE) + NS_PER_SECOND;
}

void progress_advance(uint64_t units)
{
	uint64_t done = atomic_fetch_add(&done_units, units) + units, due = next_draw_ns;
	uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
	if (!stage_name || now < due)
		return;

	bool terminal = isatty(STDERR_FILENO);
	uint64_t next = now + (terminal ? NS_PER_SECOND / 10 : NS_PER_SECOND * 10);
	if (!atomic_compare_exchange_strong(&next_draw_ns, &due, next))
		return;
	double percent = 100.0 * MIN(done, total_units) / total_units;
	fprintf(stderr, terminal ? "\rtarry: %s, %.0f %%\033[K" : "tarry: %s, %.0f %%\n",
		stage_name, percent);
	line_is_drawn = terminal;
}

void progress_narrow(uint64_t part, uint64_t whole)
{
	if (part < whole)
		total_units = MAX((double)total_units * part / whole, 1);
}

void progress_silence(void)
{
	next_draw_ns = UINT64_MAX;
}

void progress_end(void)
{
	if (line_is_drawn)
		fputs("\r\033[K", stderr);
	line_is_drawn = false;
	stage_name = NULL;
}
