/* Which way of programming accelerators a frame belongs to. Its module says so. */
#pragma once

#include "format/records.h"
#include "model/result.h"

/* Beyond those that tarry measures, for the traces of other tools. */
#define MODEL_HIP DEVICE_MODEL_COUNT
#define NO_DEVICE_MODEL (MODEL_HIP + 1)

/* Like "CUDA" or "OpenMP target". */
const char *device_model_name(enum device_model model);

/* The module of the model's calls (PARADIGM_GPU_CALL) and work (PARADIGM_GPU_WORK). */
string_id device_model_module(struct tree *tree, enum device_model model);

/* NO_DEVICE_MODEL for any other frame. */
enum device_model frame_device_model(const struct tree *tree, const struct frame *frame);

enum device_call {
	DEVICE_OTHER,
	DEVICE_LAUNCH,
	DEVICE_TRANSFER,
	DEVICE_SYNC,
	DEVICE_MEMORY,
};

/* What a call or construct of any model is for, by its name. */
enum device_call device_call_kind(const char *name);

struct device_metrics {
	metric_id whole; /* the part of `time` that a call has */
	metric_id part;	 /* of that, or for work of `gpu_time`; or METRIC_NONE */
};

struct device_metrics device_metrics_of(const struct tree *tree, node_id node);
