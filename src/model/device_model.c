#include "model/device_model.h"

#include <string.h>

#include "base/text.h"

#define MODEL(symbol, name)                                              \
	[MODEL_##symbol] = { name, "[" name "]", METRIC_##symbol##_TIME, \
			     METRIC_##symbol##_KERNELS, METRIC_##symbol##_COPIES }

static const struct {
	const char *name, *module;
	metric_id calls, kernels, copies;
} models[] = {
	MODEL(CUDA, "CUDA"),	   MODEL(OPENCL, "OpenCL"),
	MODEL(OPENACC, "OpenACC"), MODEL(OPENMP_TARGET, "OpenMP target"),
	MODEL(HIP, "HIP"),
};
_Static_assert(COUNT_OF(models) == NO_DEVICE_MODEL, "row missing");

const char *device_model_name(enum device_model model)
{
	return model < NO_DEVICE_MODEL ? models[model].name : "accelerator";
}

string_id device_model_module(struct tree *tree, enum device_model model)
{
	return model < NO_DEVICE_MODEL ? tree_string(tree, models[model].module) : 0;
}

enum device_model frame_device_model(const struct tree *tree, const struct frame *frame)
{
	enum device_model model = 0;

	while (model < NO_DEVICE_MODEL &&
	       strcmp(tree_text(tree, frame->module), models[model].module) != 0)
		model++;
	return model;
}

enum device_call device_call_kind(const char *name)
{
	static const struct {
		enum device_call kind;
		const char *words[16];
	} kinds[] = {
		{ DEVICE_OTHER, { "WaitEvent", "WaitList", "host_data", "routine" } },
		{ DEVICE_SYNC, { "synchronize", "wait", "clFinish" } },
		{ DEVICE_TRANSFER,
		  { "memcpy", "memset", "prefetch", "data", "update", "declare", "upload",
		    "download", "EnqueueRead", "EnqueueWrite", "EnqueueCopy", "EnqueueFill", "map",
		    "migrate" } },
		{ DEVICE_MEMORY,
		  { "alloc", "free", "CreateBuffer", "CreateImage", "MemObject", "HostRegister" } },
		{ DEVICE_LAUNCH,
		  { "launch", "NDRange", "EnqueueTask", "NativeKernel", "acc ", "acc_compute",
		    "omp target" } },
	};
	scoped(free_pointer) char *bare = text_format("%.*s", (int)strcspn(name, "@"), name);

	if (starts_with(bare, "cuModule"))
		return DEVICE_OTHER;
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		for (const char *const *word = kinds[i].words; *word; word++)
			if (strcasestr(bare, *word))
				return kinds[i].kind;
	return DEVICE_OTHER;
}

/* Work that is no kernel is named in angle brackets, but so is a kernel without a name. */
static bool is_copy(const char *name)
{
	return *name == '<' && !strstr(name, "kernel") && !strstr(name, "name lost");
}

struct device_metrics device_metrics_of(const struct tree *tree, node_id node)
{
	const struct frame *frame = node_frame(tree, node);
	const char *name = node_name(tree, node);
	enum device_model model = frame_device_model(tree, frame);

	if (model == NO_DEVICE_MODEL)
		return (struct device_metrics){ METRIC_COMPUTATION, METRIC_NONE };
	if (frame->paradigm == PARADIGM_GPU_WORK)
		return (struct device_metrics){ METRIC_COMPUTATION,
						is_copy(name) ? models[model].copies
							      : models[model].kernels };
	enum device_call kind = device_call_kind(name);
	return (struct device_metrics){ models[model].calls, kind == DEVICE_OTHER
								     ? METRIC_NONE
								     : models[model].calls + kind };
}
