/* Finds out as a process starts whether it has a CPython whose frames can be read. */
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/python/signal/interpreter.h"
#include "runtime/python/signal/walk.h"
#include "runtime/signal/paths.h"

extern const char python_eval[] __asm__("_PyEval_EvalFrameDefault")
	__attribute__((weak, visibility("default")));
extern const char python_code_type[] __asm__("PyCode_Type")
	__attribute__((weak, visibility("default")));

/* docs/python.md says how to add a row. */
/* clang-format off */
static const struct python_layout layouts[] = {
	/*                        thread                 frame                code                        text */
	{  8, LINES_BY_STARTS,    { 176, 24 },           { 24, 32, 104 },     { 112, 104, 40, 120 },      { 48, 72 } },
	{  9, LINES_BY_STARTS,    { 176, 24 },           { 24, 32, 104 },     { 112, 104, 40, 120 },      { 48, 72 } },
	{ 10, LINES_BY_RANGES,    { 176, 24 },           { 24, 32, 96 },      { 112, 104, 40, 120 },      { 48, 72 } },
	{ 11, LINES_BY_LOCATIONS, { 152, 56, true, 8 },  { 48, 32, 56, 69 },  { 128, 112, 72, 136, 184 }, { 48, 72 } },
	{ 12, LINES_BY_LOCATIONS, { 136, 56, true, 0 },  { 8, 0, 56, 70 },    { 128, 112, 68, 136, 192 }, { 40, 56 } },
	{ 13, LINES_BY_LOCATIONS, { 152, 72 },           { 8, 0, 56, 70 },    { 128, 112, 68, 136, 200 }, { 40, 56 } },
	{ 14, LINES_BY_LOCATIONS, { 152, 72 },           { 8, 0, 56, 74 },    { 128, 112, 68, 136, 208 }, { 40, 56 } },
};
/* clang-format on */

/* From "python3.12" or "libpython3.12.so.1.0". A letter after the number marks another layout. */
static const struct python_layout *layout_of(const char *path)
{
	const char *version = strstr(basename(path), "python3.");
	char *rest = NULL;
	unsigned long minor = version ? strtoul(version + strlen("python3."), &rest, 10) : 0;

	for (size_t i = 0; rest && (!*rest || *rest == '.') && i < COUNT_OF(layouts); i++)
		if (layouts[i].minor_version == minor)
			return &layouts[i];
	return NULL;
}

__attribute__((constructor)) static void find_python(void)
{
	const ElfW(Sym) *symbol = NULL;
	const struct link_map *object = NULL;
	char path[PATH_MAX];
	Dl_info info;

	if (!python_eval || !dladdr1(python_eval, &info, (void **)&symbol, RTLD_DL_SYMENT) ||
	    !symbol || !dladdr1(python_eval, &info, (void **)&object, RTLD_DL_LINKMAP) ||
	    !realpath(*object->l_name ? object->l_name : "/proc/self/exe", path))
		return;
	python.layout = layout_of(path);
	python.eval = (struct unwind_range){ (uintptr_t)python_eval,
					     (uintptr_t)python_eval + symbol->st_size };
	python.code_type = (uintptr_t)python_code_type;
	if (python.layout)
		add_script_frames = python_add_frames;
}
