/* Naming the kernel's addresses, which mean nothing on another machine or after a reboot. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "format/file_writer.h"

/* All zero is empty. */
struct kernel_names {
	struct map seen;
	VECTOR(uint64_t) unnamed;
};

void kernel_names_want(struct kernel_names *names, uint64_t address);

/* Records a name for each new address. That reads all of /proc/kallsyms, so do it seldom. */
void kernel_names_record(struct kernel_names *names, struct stream_writer *stream);

void kernel_names_release(struct kernel_names *names);
