/* Which way of programming accelerators a frame belongs to. Its module says so. */
#pragma once

#include "format/records.h"
#include "model/tree.h"

/* "CUDA", "OpenCL", "OpenACC" or "OpenMP target" */
const char *device_model_name(enum device_model model);

/* The module of the model's calls (PARADIGM_GPU_CALL) and work (PARADIGM_GPU_WORK). */
string_id device_model_module(struct tree *tree, enum device_model model);

/* DEVICE_MODEL_COUNT for any other frame. */
enum device_model frame_device_model(const struct tree *tree, const struct frame *frame);
