/* Any file as a binary: its structure, and one function's disassembly and graph. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "binary/disassembly.h"
#include "binary/structure.h"

static uint64_t last_with_scopes;

static void note_function(FILE *stream, const struct function_structure *function)
{
	fputs(function->scopes.items->scope.name, stream);
	if (function->scopes.count > 1)
		last_with_scopes = function->scopes.items->scope.address;
}

static void explore(struct binary *binary)
{
	scoped(free_pointer) char *text = NULL;
	scoped(disassembly_release) struct disassembly code;
	scoped(function_graph_release) struct function_graph graph;
	size_t size;
	FILE *stream = memory_stream(&text, &size);

	last_with_scopes = 0;
	binary_print_structure(binary, &(struct structure_printer){ note_function, "", .jobs = 1 },
			       stream);
	fclose(stream);
	binary_graph(binary, last_with_scopes, &graph);
	binary_disassemble(binary, last_with_scopes, SCOPE_FUNCTION, &code);
	vector_each(instruction, &code.instructions)
		if (binary_resolve(binary, instruction->address).count < 2)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(descriptor_release) int descriptor = memfd_create("binary", 0);
	scoped(free_pointer) char *path = text_format("/proc/self/fd/%d", descriptor);
	scoped(binary_close) struct binary *binary = NULL;

	unsetenv("DEBUGINFOD_URLS");
	setenv("XDG_CACHE_HOME", "/dev/null", true);
	if (write(descriptor, data, size) != (ssize_t)size)
		abort();

	struct error *err = binary_open(path, NULL, NULL, &binary);
	if (err)
		error_free(err);
	else
		explore(binary);
	return 0;
}
