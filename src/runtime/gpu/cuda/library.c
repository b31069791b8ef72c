#include "runtime/gpu/cuda/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/core/environment.h"
#include "runtime/signal/loader.h"

#define DRIVER_NAME "libcuda.so"
#define RUNTIME_NAME "libcudart.so."
#define CUPTI_NAME "libcupti.so."

/* CUPTI takes our clock since 11.6. Until CUDA 12 its file name has the minor version too. */
static const char *const names_in_cuda_11[] = { CUPTI_NAME "11.8", CUPTI_NAME "11.7",
						CUPTI_NAME "11.6" };

enum {
	OLDEST_MAJOR_VERSION = 11
};

struct cupti cupti;

struct search {
	const char *prefix;
	char path[PATH_MAX];
};

static int match_library(struct dl_phdr_info *library, size_t size UNUSED, void *context)
{
	struct search *search = context;

	if (starts_with(basename(library->dlpi_name), search->prefix))
		snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
	return 0;
}

/* The last one: if the program loads a CUPTI after ours, that is the one it means. */
static bool find_loaded(struct search *search)
{
	dl_iterate_phdr(match_library, search);
	return *search->path;
}

/* The loaded library whose file name starts with `prefix`, also if it is private to a plug-in. */
static void *loaded_library(const char *prefix)
{
	struct search search = { prefix };

	return find_loaded(&search) ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* A plug-in, such as a Python module, may have a CUPTI that is private to it, under any name. */
void *cupti_function_for(const void *caller, const char *name)
{
	void *function = dlsym(RTLD_NEXT, name), *library = NULL;
	Dl_info place;

	if (!function && dladdr(caller, &place))
		library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (library)
		function = dlsym(library, name);
	if (!function && (library = loaded_library(CUPTI_NAME)))
		function = dlsym(library, name);
	dlerror();
	return function;
}

bool is_driver_code(const void *address)
{
	Dl_info place;
	return dladdr(address, &place) && starts_with(basename(place.dli_fname), DRIVER_NAME);
}

/* `root` is a toolkit, or the directory of its runtime library. */
static void *open_near(const char *root, const char *name)
{
	static const char *const places[] = {
		".",
		"lib64",
		"lib",
		"extras/CUPTI/lib64",
		"../extras/CUPTI/lib64",
		"../../../extras/CUPTI/lib64", /* from targets/ARCH/lib */
		"../../cuda_cupti/lib",	       /* Python wheels */
	};
	char path[PATH_MAX];
	void *library = NULL;

	for (size_t i = 0; root && *root && !library && i < COUNT_OF(places); i++)
		if (snprintf(path, sizeof path, "%s/%s/%s", root, places[i], name) < PATH_MAX)
			library = dlopen(path, RTLD_LAZY);
	return library;
}

static void *open_named(const char *name, const char *runtime_directory)
{
	const char *const toolkits[] = { environment_value("CUDA_HOME"),
					 environment_value("CUDA_PATH"), "/usr/local/cuda",
					 TARRY_CUDA_TOOLKIT };
	void *library = open_near(runtime_directory, name);

	if (!library)
		library = dlopen(name, RTLD_LAZY);
	for (size_t i = 0; !library && i < COUNT_OF(toolkits); i++)
		library = open_near(toolkits[i], name);
	return library;
}

static void *open_version(int major, const char *runtime_directory)
{
	char name[sizeof CUPTI_NAME + 12];
	void *library = NULL;

	snprintf(name, sizeof name, CUPTI_NAME "%d", major);
	if (major > OLDEST_MAJOR_VERSION)
		return open_named(name, runtime_directory);
	for (size_t i = 0; !library && i < COUNT_OF(names_in_cuda_11); i++)
		library = open_named(names_in_cuda_11[i], runtime_directory);
	return library;
}

static int driver_major_version(void)
{
	void *driver = loaded_library(DRIVER_NAME);
	CUresult (*get_version)(int *) = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
	int version;

	return get_version && get_version(&version) == CUDA_SUCCESS ? version / 1000 : 0;
}

/* A program may have its runtime linked in, or none. Then the newest that the driver takes. */
static void *find_cupti(void)
{
	struct search runtime = { RUNTIME_NAME };
	void *library = loaded_library(CUPTI_NAME);

	if (!library && find_loaded(&runtime)) {
		char *name = basename(runtime.path);
		int major = (int)strtol(name + strlen(RUNTIME_NAME), NULL, 10);
		*name = '\0';
		if (major >= OLDEST_MAJOR_VERSION)
			library = open_version(major, runtime.path);
	}
	for (int major = library ? 0 : driver_major_version();
	     !library && major >= OLDEST_MAJOR_VERSION; major--)
		library = open_version(major, NULL);
	return library;
}

bool cupti_open(void)
{
	static struct loaded_object object;
	void *library = find_cupti();
	bool complete = library;

#define X(name) complete = complete && (cupti.name = dlsym(library, #name));
	CUPTI_FUNCTIONS(X)
#undef X
	dlerror();
	if (complete && loader_find((uintptr_t)cupti.cuptiSubscribe, &object)) {
		process.helper_code_start = object.start;
		process.helper_code_end = object.end;
	}
	return complete;
}
