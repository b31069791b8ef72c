/* What a runtime's own getenv() is told, so that it loads tarry as its tool. */
#pragma once

/* The runtime's file, or NULL. */
char *own_library_path(void);

/* Both are given the user's value, or NULL, and the code that asks. The first is absent without
 * CUDA. */
__attribute__((weak, visibility("hidden"))) char *cuda_injection_path(char *users,
								      const void *caller);
char *openacc_tool_list(char *users, const void *caller);

#define CUDA_INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
