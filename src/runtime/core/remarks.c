/* What a thread says of itself, and to the user. */
#include <stdarg.h>
#include <stdio.h>

#include "runtime/core/calls.h"
#include "runtime/core/threads.h"

void thread_record_name(const char *name, enum name_extent extent)
{
	struct thread *thread = thread_claim_anywhere();

	if (thread) {
		record_with_text(thread, RECORD_THREAD_NAME, FIELDS(extent), name);
		thread_release(thread);
	}
}

void thread_note(const char *format, ...)
{
	char sentence[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(sentence, sizeof sentence, format, arguments);
	va_end(arguments);

	struct thread *thread = thread_claim_anywhere();
	if (thread) {
		record_note(thread, sentence);
		thread_release(thread);
	}
}
