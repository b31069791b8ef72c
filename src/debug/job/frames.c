#include "debug/job/frames.h"

#include <ctype.h>

#include "base/file.h"
#include "base/installation.h"
#include "import/libc_names.h"
#include "import/mpi_names.h"
#include "import/signature.h"

static bool is_tarry(const struct named_frame *frame)
{
	return strcmp(basename(frame->binary), INSTALLED_RUNTIME) == 0;
}

static bool is_libc(const struct named_frame *frame)
{
	return libc_is_library(basename(frame->binary));
}

/* An MPI library, or one that they are made of. */
static bool is_mpi(const struct named_frame *frame)
{
	static const char *const parts[] = { "libopen-pal", "libopen-rte", "libpmix",	"mca_",
					     "libevent",    "libuc",	   "libfabric", "libpsm" };
	const char *name = basename(frame->binary);

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (starts_with(name, parts[i]))
			return true;
	return mpi_is_library(name);
}

static bool is_installed(const struct named_frame *frame)
{
	return is_system_library(frame->binary) || starts_with(frame->binary, "/usr/bin/");
}

bool frame_is_programs_own(const struct named_frame *frame)
{
	return *frame->binary == '/' && !is_tarry(frame) && !is_mpi(frame) && !is_installed(frame);
}

size_t frames_trim(struct named_frame *frames, size_t count)
{
	size_t first = 0;

	for (size_t i = 1; i < count; i++)
		if (is_tarry(&frames[i]) && strcmp(frames[i].function, "on_signal") == 0)
			count = i - 1;
	/* Whatever calls this is _start, though a stripped program does not say so. */
	if (count > 1 && strstr(frames[1].function, "_start_main"))
		first = 1;
	while (first + 1 < count && libc_starts_up(frames[first].function, is_libc(&frames[first])))
		first++;
	if (first)
		memmove(frames, frames + first, (count - first) * sizeof *frames);
	return count - first;
}

const char *frames_call_name(const char *function)
{
	return function + starts_with(function, "PMPI_");
}

/* Other languages' bindings spell the names in lower or in upper case. */
static bool is_c_name(const char *function)
{
	const char *name = frames_call_name(function);
	return starts_with(name, "MPI_") && name[4] && islower((unsigned char)name[5]);
}

size_t frames_find_mpi_call(const struct named_frame *frames, size_t count)
{
	size_t i = 0;

	while (i < count && !is_c_name(frames[i].function) && !is_mpi(&frames[i]))
		i++;
	for (size_t entry = i; entry < count; entry++)
		if (is_c_name(frames[entry].function))
			return entry;
	return count;
}

/* gdb has no name for code without a symbol. */
static bool is_telling(const struct named_frame *frame)
{
	return strcmp(frame->function, "??") != 0 && !strstr(frame->function, "@plt") &&
	       !starts_with(frame->function, "std::") && !starts_with(frame->function, "__gthread");
}

const struct named_frame *frames_find_own(const struct named_frame *frames, size_t count)
{
	size_t end = frames_find_mpi_call(frames, count);

	for (size_t i = end; i--;)
		if (frame_is_programs_own(&frames[i]) && is_telling(&frames[i]))
			return &frames[i];
	for (size_t i = end; i--;)
		if (!is_libc(&frames[i]) && !is_tarry(&frames[i]) && !is_mpi(&frames[i]) &&
		    is_telling(&frames[i]))
			return &frames[i];
	return count ? &frames[count - 1] : NULL;
}

bool frames_mention(const struct named_frame *frames, size_t count, const char *text)
{
	for (size_t i = 0; i < count; i++)
		if (strstr(frames[i].function, text))
			return true;
	return false;
}

bool frames_are_mpi_helper(const struct named_frame *frames, size_t count)
{
	size_t i = 0;

	while (i < count && (is_libc(&frames[i]) || is_tarry(&frames[i])))
		i++;
	return i < count && is_mpi(&frames[i]) && frames_find_mpi_call(frames, count) == count;
}

static struct stack_frame frame_to_show(const struct named_frame *frame)
{
	return (struct stack_frame){ frame->function, frame->line ?: basename(frame->binary) };
}

void frames_show(const struct named_frame *frames, size_t count, bool is_full, stack_frames *shown)
{
	size_t call = is_full ? count : frames_find_mpi_call(frames, count), outer = call,
	       inner = call + 1;

	while (call < count && outer && is_mpi(&frames[outer - 1]))
		outer--;
	while (!is_full && call == count && outer > 1 && is_libc(&frames[outer - 1]) &&
	       is_libc(&frames[outer - 2]))
		outer--;
	for (size_t i = 0; i < outer; i++)
		if (is_full || !is_tarry(&frames[i]))
			vector_push(shown, frame_to_show(&frames[i]));
	if (call == count)
		return;
	vector_push(shown, (struct stack_frame){ frames_call_name(frames[call].function) });

	/* The library may have called back, as for a reduction of the program's own. */
	while (inner < count &&
	       (!outer || strcmp(frames[inner].binary, frames[outer - 1].binary) != 0 ||
		strcmp(frames[inner].binary, frames[call].binary) == 0))
		inner++;
	for (; inner < count; inner++)
		vector_push(shown, frame_to_show(&frames[inner]));
}
