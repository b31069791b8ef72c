#include "import/native/tree/python.h"

#include "format/method_frames.h"
#include "import/signature.h"

/* From "/a/solver.py", "/a/solver/__init__.py" or "<frozen solver>". The caller frees it. */
static char *module_name(const char *file)
{
	const char *name = basename(file);

	if (starts_with(file, "<frozen "))
		return text_format("%.*s", (int)strcspn(file + strlen("<frozen "), ">"),
				   file + strlen("<frozen "));
	if (name > file && strcmp(name, "__init__.py") == 0) {
		scoped(free_pointer) char *directory =
			text_format("%.*s", (int)(name - 1 - file), file);
		return text_copy(basename(directory));
	}
	name += *name == '<'; /* as in "<string>" */
	return text_format("%.*s", (int)strcspn(name, ".>"), name);
}

void python_add_scopes(const struct code *code, struct module *module, uint64_t frame)
{
	const char *parts[2];
	const struct kept_record *record =
		code_method(code, method_frame_id(PYTHON_METHODS, frame), parts, COUNT_OF(parts));

	if (!record) {
		module_add_scope(module,
				 &(struct scope){ "<Python function>", .kind = SCOPE_FUNCTION });
		return;
	}

	const char *function = parts[0], *file = parts[1];
	uint32_t line = method_frame_line(frame);
	scoped(free_pointer) char *scope = module_name(file);
	scoped(free_pointer) char *name = text_format("%s.%s", scope, function);
	scoped(free_pointer) char *place = text_format("%s:%u", basename(file), line);
	module_add_scope(module, &(struct scope){ name, file, .line = record->field[1],
						  .kind = SCOPE_FUNCTION });
	if (line)
		module_add_scope(module,
				 &(struct scope){ place, file, .line = line, .kind = SCOPE_LINE });
}
