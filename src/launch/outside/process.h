/* A process below the collector, and those of its threads that the runtime does not measure. */
#pragma once

#include "format/hub.h"
#include "launch/inspect/family.h"
#include "launch/outside/task.h"

/* What all processes share. */
struct surroundings {
	struct hub *hub;
	uint32_t rate_hz;
	const char *experiment;
	struct stream_writer *notes;
	struct map holders;	   /* of blocks: (pid, tid), and (pid, 0) -> the process's number */
	bool has_nameless_holders; /* in another pid namespace */
	struct moment first, now;
	bool told_of_refusal, told_of_program;
};

enum process_kind {
	PROCESS_UNDECIDED,
	PROCESS_IGNORED,   /* a launcher, or beyond our rights */
	PROCESS_PRELOADED, /* the runtime measures its main thread, and most others */
	PROCESS_BARE,
};

struct outside_process {
	pid_t parent;
	enum process_kind kind;
	uint64_t program; /* identifies the executable, and so tells of an exec */
	unsigned looks;
	/* It has the runtime but holds no block. The times are those at the first such look. */
	struct escape {
		bool is_suspected, is_certain;
		uint64_t user_ticks, main_cpu_ns, all_cpu_ns;
	} escape;
	uint64_t earlier_cpu_ns; /* recorded before an exec, but still on the main thread's clock */
	uint32_t number, thread_count;
	struct map threads; /* (tid, 0) -> enum standing */
	VECTOR(struct task *) tasks;
	uint64_t ended_cpu_ns, missed_cpu_ns;
	struct address_space space;
};

/* Looks for new threads, and adds the children to the list. Returns false if it has ended. */
bool process_look(struct outside_process *process, struct surroundings *around, pid_list *children);

/* Records what its tasks have done, and ends those that have gone. */
void process_advance(struct outside_process *process, const struct surroundings *around);

/* Records CPU time of the program's descendants that no stream has, as a process of its own. */
void process_record_missed(const struct surroundings *around, pid_t program, uint64_t cpu_ns);

/* Ends every task, and leaves the process as if it had not been looked at. */
void process_end(struct outside_process *process, const struct surroundings *around,
		 enum thread_end how);
