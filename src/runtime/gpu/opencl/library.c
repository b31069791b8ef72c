#include "runtime/gpu/opencl/library.h"

#include "runtime/signal/memory.h"

typedef cl_word any_function(cl_word, cl_word, cl_word, cl_word, cl_word, cl_word, cl_word, cl_word,
			     cl_word, cl_word, cl_word, cl_word, cl_word, cl_word);

static any_function *find(struct cl_function *function)
{
	KEEP_ERRNO;
	void *address = scope_bind(function->name, 0);

	function->address = address;
	return address;
}

cl_word cl_call(struct cl_function *function, const cl_word *arguments, cl_word absent)
{
	any_function *real = atomic_load_explicit(&function->address, memory_order_relaxed);
	const cl_word *a = arguments;

	if (unlikely(!real) && !(real = find(function)))
		return absent;
	return real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12],
		    a[13]);
}
