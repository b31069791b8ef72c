/* OpenACC, through the profiling interface of its runtimes. The standard fixes these layouts. */
#include <stdio.h>

#include "format/handover.h"
#include "runtime/core/hook.h"
#include "runtime/core/process.h"
#include "runtime/core/scope.h"
#include "runtime/gpu/directives.h"
#include "runtime/gpu/injection.h"
#include "runtime/signal/memory.h"

enum acc_event {
	ACC_ALLOCATE = 8,
	ACC_ENTER_DATA = 10, /* from here on, each is followed by its end */
	ACC_EXIT_DATA = 12,
	ACC_UPDATE = 14,
	ACC_COMPUTE = 16,
	ACC_LAUNCH = 18,
	ACC_UPLOAD = 20,
	ACC_DOWNLOAD = 22,
	ACC_WAIT = 24,
	ACC_EVENT_COUNT = 26
};

enum {
	ACC_DEVICE_HOST = 2,
	ACC_SYNCHRONOUS = -2,
	GOMP_THREAD_WORDS = 8
};

struct acc_info {
	int event, valid_bytes, version, device_type, device_number, thread;
	long async;
};

struct acc_details {
	int event, valid_bytes, construct, is_implicit;
	void *tool_info;
	const char *name; /* of the kernel or variable */
	size_t bytes;
};

typedef void acc_callback(struct acc_info *info, struct acc_details *details, void *api);
typedef void acc_register(int event, acc_callback *callback, int how);

static void *(*_Atomic gomp_thread)(void);

/*
 * GCC's runtime aborts at a construct inside another once a tool listens, though it runs that on
 * the host otherwise. It notices by two pointers in its thread's state. They are taken out until a
 * construct is seen to go to a device, where they are needed and nothing nests.
 */
static __thread void **hidden_pointers __attribute__((tls_model("initial-exec")));

static void allow_nesting(struct acc_info *info, void *api)
{
	void **state = gomp_thread ? gomp_thread() : NULL;

	for (int i = 0; state && i + 1 < GOMP_THREAD_WORDS; i++)
		if (state[i] == info && state[i + 1] == api) {
			state[i] = state[i + 1] = NULL;
			hidden_pointers = state + i;
		}
}

static void restore_pointers(struct acc_info *info, const struct acc_details *details, void *api)
{
	void **pointers = take(&hidden_pointers);

	if (pointers && details->is_implicit && info->event == ACC_ENTER_DATA) {
		pointers[0] = info;
		pointers[1] = api;
	}
}

static const struct path_name *construct_name(const struct acc_info *info,
					      const struct acc_details *details)
{
	static const struct path_name names[] = {
		[0] = { "acc parallel", PATH_OPENACC_CALL },
		[1] = { "acc kernels", PATH_OPENACC_CALL },
		[3] = { "acc data", PATH_OPENACC_CALL },
		[4] = { "acc enter data", PATH_OPENACC_CALL },
		[5] = { "acc exit data", PATH_OPENACC_CALL },
		[7] = { "acc host_data", PATH_OPENACC_CALL },
		[8] = { "acc declare", PATH_OPENACC_CALL },
		[12] = { "acc update", PATH_OPENACC_CALL },
		[14] = { "acc wait", PATH_OPENACC_CALL },
		[15] = { "acc routine call", PATH_OPENACC_CALL },
		[16] = { "acc serial", PATH_OPENACC_CALL },
	};
	size_t index = info->event == ACC_WAIT ? 14 : (size_t)details->construct;

	return &names[index < COUNT_OF(names) && names[index].text ? index : 15];
}

/* Operations and implicit data regions are part of the construct that is open, if one is. */
static __thread uint32_t depth __attribute__((tls_model("initial-exec")));

static void on_start(struct acc_info *info, struct acc_details *details, void *api)
{
	bool is_host = info->device_type == ACC_DEVICE_HOST;

	restore_pointers(info, details, api);
	if (!depth++)
		directive_begin(construct_name(info, details), MODEL_OPENACC,
				is_host ? DEVICE_HOST : (uint32_t)MAX(info->device_number, 0));
	if (info->event == ACC_COMPUTE)
		allow_nesting(info, api);
	if (info->async != ACC_SYNCHRONOUS)
		directive_is_asynchronous();

	if (info->event == ACC_COMPUTE && is_host && depth == 1)
		directive_operate(PATH_KERNEL, "", 0);
	else if (info->event == ACC_LAUNCH && !is_host)
		directive_operate(PATH_KERNEL, details->name ?: "", 0);
	else if (info->event == ACC_UPLOAD || info->event == ACC_DOWNLOAD)
		directive_operate(info->event == ACC_UPLOAD ? PATH_COPY_TO_DEVICE
							    : PATH_COPY_FROM_DEVICE,
				  NULL, details->bytes);
}

static void on_end(struct acc_info *info UNUSED, struct acc_details *details UNUSED,
		   void *api UNUSED)
{
	hidden_pointers = NULL;
	if (depth && !--depth)
		directive_end();
}

static void on_allocation(struct acc_info *info, struct acc_details *details, void *api)
{
	on_start(info, details, api);
	directive_allocate(details->bytes);
	on_end(info, details, api);
}

static atomic_bool was_named;

static bool is_openacc_runtime(const void *address)
{
	Dl_info module;
	const char *file = dladdr(address, &module) ? basename(module.dli_fname) : "";

	return starts_with(file, "libgomp") || starts_with(file, "libacc") ||
	       starts_with(file, "libnvomp");
}

char *openacc_tool_list(char *users, const void *caller)
{
	static char *list;
	KEEP_ERRNO;

	if (!is_openacc_runtime(caller) || !process_start() || !own_library_path())
		return users;
	was_named = true;
	if (!users || !*users)
		return own_library_path();
	return asprintf(&list, "%s;%s", own_library_path(), users) < 0 ? users : list;
}

/* A runtime that finds this by its name alone, not through ACC_PROFLIB, may mean another tool. */
EXPORTED void acc_register_library(acc_register *listen, acc_register *stop_listening,
				   void *look_up)
{
	void (*next)(acc_register *, acc_register *, void *) =
		scope_find(RTLD_NEXT, "acc_register_library");
	static acc_register *_Atomic served;
	KEEP_ERRNO;

	if (next && !was_named)
		next(listen, stop_listening, look_up);
	if (!process_start() || atomic_exchange(&served, listen) == listen)
		return;

	void *runtime = scope_open_at((void *)listen);
	gomp_thread = runtime ? scope_find(runtime, "GOMP_PLUGIN_goacc_thread") : NULL;
	listen(ACC_ALLOCATE, on_allocation, 0);
	for (int event = ACC_ENTER_DATA; event < ACC_EVENT_COUNT; event++)
		listen(event, event % 2 ? on_end : on_start, 0);
}
