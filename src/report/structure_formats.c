#include "report/structure_formats.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "base/printable.h"
#include "binary/disassembly.h"
#include "binary/structure.h"

/* The result holds until the buffer is used again. */
static const char *printable(text_buffer *buffer, const char *text)
{
	buffer->count = 0;
	buffer_add_printable(buffer, text);
	return buffer_text(buffer);
}

static void print_place(FILE *stream, text_buffer *buffer, const char *prefix, const char *file,
			uint32_t line)
{
	if (*file)
		fprintf(stream, "%s%s:%" PRIu32, prefix, printable(buffer, basename(file)), line);
}

static void print_function_as_text(FILE *stream, const struct function_structure *function)
{
	scoped(vector_release) text_buffer buffer = { 0 };

	vector_each(nested, &function->scopes) {
		const struct scope *scope = &nested->scope;
		fprintf(stream, "%*s%s", 2 * (int)nested->depth, "",
			printable(&buffer, scope->name));
		if (scope->kind == SCOPE_FUNCTION) {
			print_place(stream, &buffer, "  ", scope->file, scope->line);
			vector_each(range, &function->ranges)
				fprintf(stream, "  0x%" PRIx64 "-0x%" PRIx64, range->start,
					range->end);
		}
		print_place(stream, &buffer, "  inlined at ", nested->call_file, nested->call_line);
		if (scope->vector_bits)
			fprintf(stream, "  vectorised, %u bits", scope->vector_bits);
		fputc('\n', stream);
	}
}

static void print_text(struct binary *binary, const struct structure_request *request,
		       uint64_t address __attribute__((unused)), FILE *stream)
{
	struct structure_printer printer = { print_function_as_text, "", request->function,
					     request->jobs };

	binary_print_structure(binary, &printer, stream);
}

static void print_chain_as_text(struct scope_chain chain, uint64_t address, FILE *stream)
{
	scoped(vector_release) text_buffer buffer = { 0 };

	for (size_t i = 0; i < chain.count; i++) {
		buffer_add(&buffer, " > ", i ? 3 : 1);
		buffer_add_printable(&buffer, chain.scopes[i].name);
	}
	fprintf(stream, "0x%" PRIx64 "%s\n", address, buffer_text(&buffer));
}

static json_t *json_text(const char *text)
{
	scoped(vector_release) text_buffer buffer = { 0 };

	return json_string_nocheck(printable(&buffer, text));
}

static void set_place(json_t *object, const char *file_key, const char *file, const char *line_key,
		      uint32_t line)
{
	if (!*file)
		return;
	json_object_set_new(object, file_key, json_text(file));
	json_object_set_new(object, line_key, json_integer(line));
}

static json_t *json_scope(const struct scope *scope)
{
	static const char *const kinds[] = { [SCOPE_FUNCTION] = "function",
					     [SCOPE_INLINED] = "inlined",
					     [SCOPE_LOOP] = "loop",
					     [SCOPE_LINE] = "line" };
	json_t *object =
		json_pack("{s:s,s:o}", "kind", kinds[scope->kind], "name", json_text(scope->name));

	set_place(object, "file", scope->file, "line", scope->line);
	if (scope->address)
		json_object_set_new(object, "address", json_integer(scope->address));
	if (scope->kind == SCOPE_LOOP)
		json_object_set_new(object, "vector_bits", json_integer(scope->vector_bits));
	return object;
}

/* Takes the scope at `*next` and all inside it. */
static json_t *json_tree(const struct nested_scope **next, const struct nested_scope *end)
{
	const struct nested_scope *own = (*next)++;
	json_t *object = json_scope(&own->scope), *children = json_array();

	set_place(object, "call_file", own->call_file, "call_line", own->call_line);
	while (*next < end && (*next)->depth > own->depth)
		json_array_append_new(children, json_tree(next, end));
	json_object_set_new(object, "children", children);
	return object;
}

/* Frees `value`. */
static void print_json_value(json_t *value, FILE *stream)
{
	scoped(free_pointer) char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);

	fputs(text, stream);
	json_decref(value);
}

static void print_function_as_json(FILE *stream, const struct function_structure *function)
{
	const struct nested_scope *first = function->scopes.items;
	json_t *tree = json_tree(&first, first + function->scopes.count), *ranges = json_array();

	vector_each(range, &function->ranges)
		json_array_append_new(ranges, json_pack("[I,I]", (json_int_t)range->start,
							(json_int_t)range->end));
	json_object_set_new(tree, "ranges", ranges);
	print_json_value(tree, stream);
}

/* One function at a time, so that memory does not grow with the binary. */
static void print_json(struct binary *binary, const struct structure_request *request,
		       uint64_t address __attribute__((unused)), FILE *stream)
{
	struct structure_printer printer = { print_function_as_json, ",\n", request->function,
					     request->jobs };

	fputs("{\"binary\":", stream);
	print_json_value(json_text(request->path), stream);
	fputs(",\"functions\":[\n", stream);
	binary_print_structure(binary, &printer, stream);
	fputs("\n]}\n", stream);
}

static void print_chain_as_json(struct scope_chain chain, uint64_t address, FILE *stream)
{
	json_t *scopes = json_array();

	for (size_t i = 0; i < chain.count; i++)
		json_array_append_new(scopes, json_scope(&chain.scopes[i]));
	print_json_value(json_pack("{s:I,s:o}", "address", (json_int_t)address, "scopes", scopes),
			 stream);
	fputc('\n', stream);
}

static void print_assembly(struct binary *binary,
			   const struct structure_request *request __attribute__((unused)),
			   uint64_t address, FILE *stream)
{
	scoped(disassembly_release) struct disassembly code;
	scoped(vector_release) text_buffer buffer = { 0 };
	scoped(free_pointer) char *heading = text_copy("");

	binary_disassemble(binary, address, SCOPE_FUNCTION, &code);
	vector_each(instruction, &code.instructions) {
		struct scope_chain chain = binary_resolve(binary, instruction->address);
		buffer.count = 0;
		for (size_t i = 0; i < chain.count; i++)
			if (chain.scopes[i].kind != SCOPE_LINE) {
				buffer_add(&buffer, " > ", i ? 3 : 0);
				buffer_add_printable(&buffer, chain.scopes[i].name);
			}
		if (strcmp(heading, buffer_text(&buffer)) != 0) {
			free(heading);
			heading = text_copy(buffer_text(&buffer));
			fprintf(stream, "%s\n", heading);
		}
		fprintf(stream, "%c %8" PRIx64 "  %-*s", instruction->is_jump_target ? '>' : ' ',
			instruction->address, *instruction->file ? 48 : 0,
			printable(&buffer, instruction->text));
		print_place(stream, &buffer, "  ", instruction->file, instruction->line);
		fputc('\n', stream);
	}
}

static void print_dot_text(FILE *stream, const char *text)
{
	scoped(vector_release) text_buffer buffer = { 0 };

	for (const char *at = printable(&buffer, text); *at; at++)
		if (*at == '&')
			fputs("&amp;", stream);
		else
			fprintf(stream, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
}

static void print_loop_name(FILE *stream, struct scope_chain chain)
{
	for (size_t i = chain.count; i--;)
		if (chain.scopes[i].kind == SCOPE_LOOP) {
			print_dot_text(stream, chain.scopes[i].name);
			fputs("\\n", stream);
			return;
		}
}

static void print_dot(struct binary *binary,
		      const struct structure_request *request __attribute__((unused)),
		      uint64_t address, FILE *stream)
{
	scoped(function_graph_release) struct function_graph graph;
	scoped(disassembly_release) struct disassembly code;
	size_t next = 0;

	binary_graph(binary, address, &graph);
	binary_disassemble(binary, address, SCOPE_FUNCTION, &code);
	fputs("digraph {\n  labelloc=t\n  label=\"", stream);
	print_dot_text(stream, binary_resolve(binary, address).scopes->name);
	fprintf(stream, "%s\"\n  node [shape=box fontname=monospace]\n",
		graph.guessed ? " (the targets of an indirect jump are a guess)" : "");
	vector_each(block, &graph.blocks) {
		fprintf(stream, "  b%td [%slabel=\"", block - graph.blocks.items,
			block->starts_loop ? "style=bold " : "");
		if (block->starts_loop)
			print_loop_name(stream, binary_resolve(binary, block->range.start));
		for (; next < code.instructions.count &&
		       code.instructions.items[next].address < block->range.end;
		     next++) {
			const struct listed_instruction *instruction =
				&code.instructions.items[next];
			if (instruction->address < block->range.start)
				continue;
			fprintf(stream, "%" PRIx64 "  ", instruction->address);
			print_dot_text(stream, instruction->text);
			fputs("\\l", stream);
		}
		fputs("\"]\n", stream);
	}
	vector_each(edge, &graph.edges)
		fprintf(stream, "  b%" PRIu32 " -> b%" PRIu32 "%s\n", edge->from, edge->to,
			edge->closes_loop ? " [style=bold color=red]" : "");
	fputs("}\n", stream);
}

const struct structure_format structure_formats[] = {
	{ "text", false, print_text, print_chain_as_text },
	{ "json", false, print_json, print_chain_as_json },
	{ "asm", true, print_assembly },
	{ "dot", true, print_dot },
	{ NULL },
};

const char *structure_format_name(size_t index)
{
	return structure_formats[index].name;
}
