#include "model/device_model.h"

#include <string.h>

#define MODEL(name)                \
	{                          \
		name, "[" name "]" \
	}

static const struct {
	const char *name, *module;
} models[] = {
	[MODEL_CUDA] = MODEL("CUDA"),
	[MODEL_OPENCL] = MODEL("OpenCL"),
	[MODEL_OPENACC] = MODEL("OpenACC"),
	[MODEL_OPENMP_TARGET] = MODEL("OpenMP target"),
};
_Static_assert(COUNT_OF(models) == DEVICE_MODEL_COUNT, "row missing");

const char *device_model_name(enum device_model model)
{
	return models[model].name;
}

string_id device_model_module(struct tree *tree, enum device_model model)
{
	return tree_string(tree, models[model].module);
}

enum device_model frame_device_model(const struct tree *tree, const struct frame *frame)
{
	enum device_model model = 0;

	while (model < DEVICE_MODEL_COUNT &&
	       strcmp(tree_text(tree, frame->module), models[model].module) != 0)
		model++;
	return model;
}
