#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "binary/structure.h"
#include "cli/verb.h"
#include "report/structure_formats.h"

enum {
	OPTION_FORMAT,
	OPTION_FUNCTION,
	OPTION_JOBS,
};

static const struct option_row options[] = {
	[OPTION_FORMAT] = { "format", 0, "FORMAT",
			    "text (default) or json; for one function also asm or dot",
			    structure_format_name },
	[OPTION_FUNCTION] = { "function", 0, "NAME",
			      "only the one of this name or symbol, or at 0xADDRESS" },
	[OPTION_JOBS] = { "jobs", 'j', "N", "use N threads (default: all cores)" },
};

static struct structure_request request;
static const struct structure_format *format = structure_formats;

static struct error *set_option(size_t index, const char *argument)
{
	long jobs;
	size_t chosen;

	switch (index) {
	case OPTION_FORMAT:
		TRY(option_choice(&options[index], argument, &chosen));
		format = &structure_formats[chosen];
		return NULL;
	case OPTION_FUNCTION:
		request.function = argument;
		return NULL;
	default:
		TRY(option_integer("jobs", argument, 1, JOB_LIMIT, &jobs));
		request.jobs = jobs;
		return NULL;
	}
}

static struct error *check_usage(int operand_count)
{
	if (!operand_count)
		return error_new("name a program or library");
	if (operand_count > 1 && (request.function || !format->print_chain))
		return error_new("addresses go with --format text or json, and without --function");
	if (format->needs_function && !request.function)
		return error_new("--format %s needs --function", format->name);
	return NULL;
}

struct addresses {
	VECTOR(uint64_t) all;
};

static struct error *add_address(struct addresses *addresses, const char *word)
{
	char *end;

	errno = 0;
	uint64_t address = strtoull(word, &end, 16);
	if (errno || *end || !isxdigit((unsigned char)*word))
		return error_new("'%s' is not a hexadecimal address", word);
	vector_push(&addresses->all, address);
	return NULL;
}

static struct error *print_addresses(struct binary *binary, char **operands)
{
	scoped(vector_release) struct addresses addresses = { 0 };
	char word[64];

	for (; *operands; operands++)
		if (strcmp(*operands, "-") != 0)
			TRY(add_address(&addresses, *operands));
		else
			while (scanf("%63s", word) == 1)
				TRY(add_address(&addresses, word));
	binary_prepare(binary, addresses.all.items, addresses.all.count, request.jobs);
	vector_each(address, &addresses.all)
		format->print_chain(binary_resolve(binary, *address), *address, stdout);
	return NULL;
}

static struct error *print_structure(char **addresses)
{
	scoped(binary_close) struct binary *binary = NULL;
	uint64_t address = 0;

	TRY(binary_open(request.path, NULL, NULL, &binary));
	if (request.function)
		TRY(binary_find_function(binary, request.function, &address));
	if (*addresses)
		TRY(print_addresses(binary, addresses));
	else
		format->print(binary, &request, address, stdout);
	return NULL;
}

static int execute(int operand_count, char **operands)
{
	struct error *err = check_usage(operand_count);
	if (err)
		return verb_reject(&structure_verb, err);
	request.path = operands[0];
	err = print_structure(operands + 1);
	return err ? error_report(err, EXIT_BAD_INPUT) : 0;
}

const struct verb structure_verb = {
	.name = "structure",
	.operands = "BINARY [ADDRESS]...",
	.description =
		"Prints the functions of a program or library, with their loops and inlined\n"
		"calls. Given addresses ('-' reads them from standard input), it prints what is\n"
		"around each. Reports do this by themselves; it is not a step that they need.",
	.options = options,
	.option_count = COUNT_OF(options),
	.examples = "tarry structure ./app\n"
		    "tarry structure ./app --function solve --format asm\n"
		    "tarry structure ./app --function solve --format dot | dot -Tsvg > solve.svg\n"
		    "tarry structure libsolver.so 0x1a40 0x1b2c",
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
};
