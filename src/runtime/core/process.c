#include "runtime/core/process.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "format/launchers.h"
#include "runtime/core/calls.h"
#include "runtime/core/environment.h"
#include "runtime/core/hook.h"
#include "runtime/core/threads.h"
#include "runtime/signal/blocks.h"
#include "runtime/signal/descriptors.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/modules.h"

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

static const struct path_name loading = { "<loading the program>", PATH_UNSEEN };
static uint32_t launcher_rank_plus_1;
static bool *original;

/* The layout of struct dl_find_object, which older headers lack, with room to spare. */
struct found_object {
	uint64_t flags;
	void *start, *end;
	struct link_map *map;
	uint64_t rest[12];
};

static int (*find_object)(void *address, struct found_object *found);

static struct link_map *object_at(uintptr_t address)
{
	struct found_object found;
	return find_object((void *)address, &found) == 0 ? found.map : NULL;
}

static void learn_loader_facts(void)
{
	loader_facts.program_headers = (const void *)getauxval(AT_PHDR);
	loader_facts.program_header_count = getauxval(AT_PHNUM);
	loader_facts.vdso = getauxval(AT_SYSINFO_EHDR);
	if (!getcwd(loader_facts.first_directory, PATH_MAX))
		loader_facts.first_directory[0] = '\0';
	/* Started as `ld.so PROGRAM`, the kernel knows only the loader. */
	const char *name = getauxval(AT_BASE) ? "/proc/self/exe" : program_invocation_name;
	if (readlink(name, loader_facts.program, PATH_MAX - 1) < 0 &&
	    !realpath(name, loader_facts.program))
		strncpy(loader_facts.program, (const char *)getauxval(AT_EXECFN), PATH_MAX - 1);

	/* The variable lets tests take the way that older C libraries must. */
	if (!environment_value("TARRY_TEST_OLD_LOADER"))
		find_object = dlsym(RTLD_DEFAULT, "_dl_find_object");
	if (find_object)
		loader_facts.object_at = object_at;
	else
		dlerror();
}

/* libc refuses our signal, so a signal that it allows is set to what it was, and copied. */
static bool install_handler(void)
{
	struct sigaction unchanged;
	struct kernel_sigaction before, model;

	return syscall(SYS_rt_sigaction, SIGURG, NULL, &before, sizeof before.mask) == 0 &&
	       sigaction(SIGURG, NULL, &unchanged) == 0 &&
	       sigaction(SIGURG, &unchanged, NULL) == 0 &&
	       syscall(SYS_rt_sigaction, SIGURG, &before, &model, sizeof model.mask) == 0 &&
	       handler_install(&model);
}

static void take_identity(void)
{
	bool same_namespace =
		getppid() && (kill(process.hub->collector_pid, 0) == 0 || errno != ESRCH);

	*original = true;
	process.is_original = original;
	process.pid = getpid();
	process.pid_for_collector = same_namespace ? process.pid : 0;
	process.number = ++process.hub->process_count;
	process.thread_count = process.sampling_threads = 0;
}

static void record_process(struct thread *thread, enum process_origin origin)
{
	record_with_text(thread, RECORD_PROCESS,
			 FIELDS(process.pid, getppid(), origin, launcher_rank_plus_1),
			 program_invocation_short_name);
}

static void record_own_time(struct thread *thread, uint64_t since_ticks)
{
	record_with_blob(thread, RECORD_OWN_TIME, FIELDS(0, ticks_now() - since_ticks), NULL, 0);
}

/* Some kernels restart a fork at every signal, so a large one would never end. */
static void before_fork(void)
{
	sample_signal_mask(SIG_BLOCK);
}

static void after_fork_in_parent(void)
{
	sample_signal_mask(SIG_UNBLOCK);
}

void process_after_fork(void)
{
	uint64_t start = ticks_now();
	struct thread *thread = current_thread;
	KEEP_ERRNO;

	if (!process.hub) {
		sample_signal_mask(SIG_UNBLOCK);
		return;
	}
	descriptors_forget_parent();
	process.is_forked = true;
	current_regions = NULL;
	process.unloading_threads = thread && thread->unloading;
	/* A fork from inside a recorded call: its second half must not reach the parent's block. */
	if (thread && !thread->stopped && (thread->busy || thread->call_path))
		writer_abandon(thread);
	if (!thread || thread->stopped) {
		process.hub = NULL;
		thread_leave_unmeasured();
		sample_signal_mask(SIG_UNBLOCK);
		return;
	}
	take_identity();
	thread_restart_after_fork(thread);
	record_process(thread, PROCESS_FORKED);
	record_own_time(thread, start);
	thread_release(thread);
}

struct thread *process_own_thread(void)
{
	struct thread *thread = current_thread;
	return thread && !thread->stopped && !thread->busy && getpid() == process.pid ? thread
										      : NULL;
}

void process_end(void)
{
	struct thread *thread = process_own_thread();
	KEEP_ERRNO;

	if (thread)
		thread_close(thread, THREAD_PROCESS_EXITED, NULL);
}

static void end_at_exit(int status UNUSED, void *argument UNUSED)
{
	if (!current_thread)
		thread_adopt();
	process_end();
}

static void begin_main_thread(struct thread *thread, const struct handover *handover)
{
	const uintptr_t largest_stack = (uintptr_t)4 << 30;
	bool continues = handover->pid == (uint64_t)getpid();
	bool fresh = continues || handover->pid == (uint64_t)getppid();
	struct rlimit limit = { 0 };

	/* The kernel keeps other mappings out of the room that the limit gives the stack. */
	getrlimit(RLIMIT_STACK, &limit);
	thread->stack_high = getauxval(AT_RANDOM);
	thread->stack_low = thread->stack_high - MIN(limit.rlim_cur, largest_stack);
	thread->accounted_cpu_ns = continues ? handover->accounted_cpu_ns : 0;

	thread_begin(thread, fresh ? MIN(handover->ticks, ticks_now()) : ticks_now());
	record_process(thread, PROCESS_STARTED);
	record_own_time(thread, process.first_ticks);
	sample_record(thread, path_of_name(thread, &loading), ticks_now());
	thread_release(thread);
}

static struct hub *attach_hub(const struct handover *handover)
{
	struct hub *hub = shared_memory_attach((int)handover->segment);

	/* On another machine the number may be that of a stranger's segment. */
	if (hub && (hub->cookie != handover->cookie || hub->closed))
		syscall(SYS_shmdt, take(&hub));
	return hub;
}

static void start(void)
{
	struct handover handover;
	struct hub *hub = environment_take(&handover) ? attach_hub(&handover) : NULL;
	const struct launcher *launcher = launcher_detect(environment_value);

	thread_leave_unmeasured();
	if (!hub)
		return;
	process.tick_source = hub->tick_source;
	process.first_ticks = ticks_now();
	process.first_ns = clock_ns(CLOCK_MONOTONIC);
	original = pages_allocate(sizeof *original);
	if (!original)
		return;
	madvise(original, getpagesize(), MADV_WIPEONFORK);
	learn_loader_facts();
	if (launcher_is_program(basename(loader_facts.program))) {
		hub->has_launcher = true;
		return;
	}
	if (!install_handler() || !threads_start())
		return;

	process.hub = hub;
	process.page_size = getpagesize();
	process.signal_frame_size = MAX(getauxval(AT_MINSIGSTKSZ), 3584);
	launcher_rank_plus_1 =
		launcher ? strtoul(environment_value(launcher->rank), NULL, 10) + 1 : 0;
	take_identity();
	struct thread *thread = thread_new();
	if (!thread) {
		process.hub = NULL;
		return;
	}
	begin_main_thread(thread, &handover);
	pthread_atfork(before_fork, after_fork_in_parent, process_after_fork);
	/* Registered before the loader's own, so they run after every destructor. */
	on_exit(end_at_exit, NULL);
	at_quick_exit(process_end);
}

bool process_start(void)
{
	static atomic_bool started;

	/* Before libc has its environment, only a program's pre-initialisers have run. */
	if (unlikely(!started) && environ && current_thread_id() == getpid()) {
		KEEP_ERRNO;
		started = true;
		start();
	}
	return process.hub;
}

__attribute__((constructor)) static void start_when_loaded(void)
{
	process_start();
}

/* AddressSanitizer would refuse to run a program in which it is not the first library. */
EXPORTED const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
