#include "runtime/omp/ompt_target.h"

#include <string.h>

#include "runtime/gpu/directives.h"

enum {
	OMPT_DEVICE_INITIALIZE = 12,
	OMPT_TARGET = 33,
	OMPT_TARGET_DATA_OPERATION = 34,
	OMPT_TARGET_SUBMIT = 35,
	OMPT_SCOPE_END = 2, /* a bit, like OMPT_SCOPE_BEGIN: an instant has both */

	/* The same with `nowait`, or asynchronous, has further bits. */
	TARGET_KIND_MASK = 7,
	DATA_OPERATION_MASK = 15
};

enum data_operation {
	DATA_ALLOCATION = 1,
	DATA_TO_DEVICE = 2,
	DATA_FROM_DEVICE = 3
};

static atomic_bool is_host[DEVICES_PER_MODEL];

/* So LLVM calls the device that runs code on the host's own processors. */
static void on_device(int number, const char *type, void *device UNUSED, void *lookup UNUSED,
		      const char *documentation UNUSED)
{
	is_host[(unsigned)number % COUNT_OF(is_host)] = type && strcmp(type, "generic-64bit") == 0;
}

static void begin_construct(size_t kind, int device)
{
	static const struct path_name names[TARGET_KIND_MASK + 1] = {
		{ "omp target routine call", PATH_OPENMP_TARGET_CALL },
		{ "omp target", PATH_OPENMP_TARGET_CALL },
		{ "omp target enter data", PATH_OPENMP_TARGET_CALL },
		{ "omp target exit data", PATH_OPENMP_TARGET_CALL },
		{ "omp target update", PATH_OPENMP_TARGET_CALL },
	};
	uint32_t number = (uint32_t)MAX(device, 0) % DEVICES_PER_MODEL;

	directive_begin(&names[names[kind].text ? kind : 0], MODEL_OPENMP_TARGET,
			is_host[number] ? DEVICE_HOST : number);
}

static void on_target(int kind, int endpoint, int device, union ompt_data *task UNUSED,
		      union ompt_data *target_task UNUSED, union ompt_data *target UNUSED,
		      const void *return_address UNUSED)
{
	if (endpoint & OMPT_SCOPE_BEGIN)
		begin_construct(kind & TARGET_KIND_MASK, device);
	if (endpoint & OMPT_SCOPE_END)
		directive_end();
}

/* Routines such as omp_target_memcpy() come without a construct. */
static void on_data_operation(int endpoint, union ompt_data *target_task UNUSED,
			      union ompt_data *target UNUSED, uint64_t *id UNUSED, int type,
			      void *source UNUSED, int source_device, void *destination UNUSED,
			      int destination_device, size_t bytes,
			      const void *return_address UNUSED)
{
	static __thread bool stands_alone __attribute__((tls_model("initial-exec")));
	enum data_operation operation = type & DATA_OPERATION_MASK;

	if (operation > DATA_FROM_DEVICE)
		return;
	if (endpoint & OMPT_SCOPE_BEGIN) {
		if ((stands_alone = !directive_is_open()))
			begin_construct(0, operation == DATA_FROM_DEVICE ? source_device
									 : destination_device);
		if (operation == DATA_ALLOCATION)
			directive_allocate(bytes);
		else
			directive_operate(operation == DATA_TO_DEVICE ? PATH_COPY_TO_DEVICE
								      : PATH_COPY_FROM_DEVICE,
					  NULL, bytes);
	}
	if (endpoint & OMPT_SCOPE_END) {
		directive_operation_issued();
		if (stands_alone)
			directive_end();
	}
}

static void on_submit(int endpoint, union ompt_data *target UNUSED, uint64_t *id UNUSED,
		      unsigned team_count UNUSED)
{
	if (endpoint & OMPT_SCOPE_BEGIN)
		directive_operate(PATH_KERNEL, "", 0);
	if (endpoint & OMPT_SCOPE_END)
		directive_operation_issued();
}

/* A runtime without offloading refuses these, and nothing is lost. */
void ompt_register_target_callbacks(ompt_lookup *lookup)
{
	ompt_set_callback *set = (ompt_set_callback *)lookup("ompt_set_callback");

	set(OMPT_DEVICE_INITIALIZE, (ompt_function *)on_device);
	set(OMPT_TARGET, (ompt_function *)on_target);
	set(OMPT_TARGET_DATA_OPERATION, (ompt_function *)on_data_operation);
	set(OMPT_TARGET_SUBMIT, (ompt_function *)on_submit);
}
