#include "import/native/tree/java.h"

#include "base/text_buffer.h"
#include "format/method_frames.h"

/* The JVM tells the classes that it makes for lambdas apart by an address, which no two runs share.
 */
static void add_class(text_buffer *text, const char *class)
{
	const char *address = strstr(class, "+0x") ?: strstr(class, "/0x");

	for (const char *at = class; *at && at != address; at++)
		vector_push(text, *at == '/' ? '.' : *at);
}

static const char *primitive_name(char letter)
{
	static const char *const names[] = {
		['B' - 'A'] = "byte",  ['C' - 'A'] = "char",	['D' - 'A'] = "double",
		['F' - 'A'] = "float", ['I' - 'A'] = "int",	['J' - 'A'] = "long",
		['S' - 'A'] = "short", ['Z' - 'A'] = "boolean",
	};

	return letter >= 'A' && letter <= 'Z' && names[letter - 'A'] ? names[letter - 'A'] : "?";
}

/* Adds a type such as [Ljava/lang/String; without its package, and returns what follows it. */
static const char *add_type(text_buffer *text, const char *at)
{
	size_t dimensions = strspn(at, "[");

	at += dimensions;
	if (*at == 'L') {
		const char *end = strchrnul(at, ';');
		const char *name = (const char *)memrchr(at, '/', end - at) ?: at;
		buffer_add(text, name + 1, end - name - 1);
		at = end;
	} else {
		buffer_add_text(text, primitive_name(*at));
	}
	while (dimensions--)
		buffer_add_text(text, "[]");
	return *at ? at + 1 : at;
}

static void add_parameters(text_buffer *text, const char *signature)
{
	const char *at = signature + (*signature == '(');

	vector_push(text, '(');
	while (*at && *at != ')') {
		at = add_type(text, at);
		if (*at && *at != ')')
			buffer_add_text(text, ", ");
	}
	vector_push(text, ')');
}

void java_add_frames(const struct code *code, struct module *module, uint64_t frame)
{
	scoped(vector_release) text_buffer name = { 0 }, path = { 0 };
	const char *parts[JAVA_NAME_PART_COUNT];
	uint32_t line = method_frame_line(frame);

	if (!code_method(code, method_frame_id(JAVA_METHODS, frame), parts, COUNT_OF(parts))) {
		module_add_scope(module,
				 &(struct scope){ "<Java method>", .kind = SCOPE_FUNCTION });
		return;
	}
	add_class(&name, parts[JAVA_CLASS]);
	buffer_add_format(&name, ".%s", parts[JAVA_METHOD]);
	add_parameters(&name, parts[JAVA_SIGNATURE]);

	/* By custom a source lies in its package's directory. */
	const char *file = parts[JAVA_SOURCE_FILE];
	if (*file)
		buffer_add_format(&path, "%.*s%s",
				  (int)(basename(parts[JAVA_CLASS]) - parts[JAVA_CLASS]),
				  parts[JAVA_CLASS], file);
	module_add_scope(module, &(struct scope){ buffer_text(&name), buffer_text(&path),
						  .kind = SCOPE_FUNCTION });
	if (*file && line) {
		scoped(free_pointer) char *place = text_format("%s:%u", file, line);
		module_add_scope(module, &(struct scope){ place, buffer_text(&path), .line = line,
							  .kind = SCOPE_LINE });
	}
}
