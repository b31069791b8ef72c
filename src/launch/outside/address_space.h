/* Another process's code, as /proc/PID/maps and the files that it names tell it. */
#pragma once

#include "base/vector.h"
#include "format/file_writer.h"
#include "launch/mapped_elf.h"
#include "unwind/unwind.h"

#define VDSO "[vdso]"

/* A file that is mapped as code. It is read when a stack first needs it. */
struct code_file {
	char *path;
	char *alias; /* where its contents are, if no longer there; or NULL */
	uintptr_t start, end, offset;
	uint64_t inode;
	bool was_read, is_announced;
	bool is_borrowed; /* its contents and index are another space's */
	uint32_t id;	  /* 0 unless it is a sound ELF file */
	struct mapped_file contents;
	void *index;
	struct unwind_module module;
};

struct address_space {
	pid_t pid;
	VECTOR(struct code_file) files; /* each stays until something else takes its place */
	uint64_t next_read_ns;		/* UINT64_MAX once the maps are another program's */
	uint32_t last_id;
	struct unwind_cache *cache;
	/* Optional: spaces that lend the files they have read. They must stay as they are. */
	const struct address_space *lenders;
	size_t lender_count;
};

/* Registers, and a copy of the top of the stack. */
struct snapshot {
	struct unwind_registers registers;
	const uint8_t *stack;
	size_t stack_size;
	/* Instead of the copy, for a process that stands still. It fails for a bad address. */
	bool (*read)(void *context, uintptr_t address, void *out, size_t size);
	void *context;
};

/* Reads the maps, if the process still has any and they were not read just now. */
void address_space_refresh(struct address_space *space);
void address_space_release(struct address_space *space);

enum unwind_end address_space_unwind(struct address_space *space, const struct snapshot *snapshot,
				     struct unwind_walk *walk);

/* The ELF file at `address`, or NULL. Good until the next refresh. */
struct code_file *address_space_find(struct address_space *space, uintptr_t address);

/* Writes the file's RECORD_MODULE, and keeps a copy with the experiment. */
void code_file_announce(const struct code_file *file, struct stream_writer *stream,
			const char *experiment);
