#include "instrument/compiler.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/installation.h"
#include "instrument/identity.h"

#define ADD(line, ...) vector_push(line, text_format(__VA_ARGS__))

/* Programs that stand before the compiler. */
static const char *const launchers[] = { "ccache", "sccache", "distcc", "icecc", NULL };
static const char *const stops_before_linking[] = {
	"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only", "-show*", "--showme*", NULL
};
static const char *const is_lto[] = { "-flto", "-flto=*", NULL };
static const char *const is_static[] = { "-static", "--static", "-static-pie", NULL };
static const char *const names_counting_library[] = { "-ltarry-counters", "-lpshwpc",
						      "-lpshwpc_r",	  "-lperfsuite",
						      "-lperfsuite_r",	  NULL };
static const char *const asks_for_hooks[] = { "-finstrument-functions", NULL };
static const char *const is_operand[] = { "[!-]*", "-", NULL };
static const char *const is_fortran[] = { "*.[fF]", "*.[fF][0-9][0-9]", "*.[fF][oOtT][rRnN]",
					  "*.cuf", NULL };

static bool matches(const char *word, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, word, 0))
		patterns++;
	return *patterns;
}

static bool any_matches(char **words, const char *const *patterns)
{
	while (*words && !matches(*words, patterns))
		words++;
	return *words;
}

/* The compiler reads the rules from this process, so there is no file to remove afterwards. */
static struct error *offer_rules(struct filter filter, char **path)
{
	int file = memfd_create("filter", 0);

	if (file < 0 || write(file, filter.rules, filter.size) != (ssize_t)filter.size)
		return error_errno("cannot pass the filter to the compiler");
	*path = text_format("/proc/%d/fd/%d", getpid(), file);
	return NULL;
}

/*
 * Splitting or merging functions would spoil their counts. With link-time optimisation the plug-in
 * would have to be named as the program is linked, which a compiler launcher has no part in.
 */
static void add_plugin(text_list *line, const char *plugin, char **arguments, const char *rules)
{
	ADD(line, "-fplugin=%s", plugin);
	ADD(line, "-fno-partial-inlining");
	ADD(line, "-fno-ipa-icf");
	if (any_matches(arguments, is_lto))
		ADD(line, "-fno-lto");
	if (rules)
		ADD(line, "-fplugin-arg-tarry-rules=%s", rules);
}

static void add_hooks(text_list *line, enum compiler_family family)
{
	if (family == COMPILER_CLANG) {
		ADD(line, "-finstrument-functions-after-inlining");
		ADD(line, "-Qunused-arguments");
		return;
	}
	ADD(line, "-finstrument-functions");
	if (family == COMPILER_GCC)
		ADD(line, "-finstrument-functions-exclude-file-list=/include/c++/,intrin.h");
}

/* Hooks cannot be left out by name, so the binary carries the filter for tarry to apply. */
static void add_built_in_filter(text_list *line, struct filter filter, const char *rules,
				const char *headers)
{
	ADD(line, "-DTARRY_RULES_FILE=\"%s\"", rules);
	ADD(line, "-DTARRY_RULES_NAME=\"tarry_rules_%" PRIx64 "\"",
	    hash_bytes(0, filter.rules, filter.size));
	ADD(line, "-DTARRY_RULES_SIZE=%zu", filter.size);
	ADD(line, "-include");
	ADD(line, "%s/tarry/built_in_filter.h", headers);
}

/* As a system directory, it keeps the headers from the program's warnings. */
static void add_headers(text_list *line, const char *headers, enum compiler_family family)
{
	ADD(line, "-DSCOREP_USER_ENABLE");
	ADD(line, "-I%s", headers);
	if (family != COMPILER_OTHER && strcmp(headers, "/usr/include") != 0)
		ADD(line, "-isystem%s", headers);
}

static void add_for_linker(text_list *line, const char *word)
{
	ADD(line, "-Xlinker");
	ADD(line, "%s", word);
}

/* It has no soname, so a program that calls it finds it by this path, and others are untouched. */
static void add_counting_library(text_list *line, const char *path)
{
	add_for_linker(line, "--push-state");
	add_for_linker(line, "-Bdynamic");
	add_for_linker(line, "--as-needed");
	add_for_linker(line, path);
	add_for_linker(line, "--pop-state");
}

static char *installed(const char *name)
{
	scoped(free_pointer) char *path = installation_path(name);
	return realpath(path, NULL);
}

/* Beside the hooks that a build asks for itself, the plug-in would count each call again. */
static char *plugin_for(const struct compiler_identity *compiler, char **arguments)
{
	if (compiler->family != COMPILER_GCC || any_matches(arguments, asks_for_hooks))
		return NULL;

	scoped(free_pointer) char *name =
		text_format("gcc/%s-%s/tarry.so", compiler->target, compiler->version);
	return installed(name);
}

struct error *compiler_instrument(text_list *line, char **command, struct filter filter,
				  bool functions)
{
	size_t count = 1 + (command[1] && matches(basename(command[0]), launchers));
	char **arguments = command + count;
	struct compiler_identity compiler;

	TRY(compiler_identify(&compiler, command, count));
	scoped(free_pointer) char *plugin = plugin_for(&compiler, arguments), *rules = NULL;
	scoped(free_pointer) char *headers = installed("../../include");
	scoped(free_pointer) char *library = installed("../libtarry-api.a");
	bool links =
		any_matches(arguments, is_operand) && !any_matches(arguments, stops_before_linking);
	scoped(free_pointer) char *counting = links && !any_matches(arguments, is_static)
						      ? installed("../libtarry-counters.so")
						      : NULL;
	if (filter.size && functions)
		TRY(offer_rules(filter, &rules));

	for (char **word = command; *word; word++)
		if (!counting || !matches(*word, names_counting_library))
			ADD(line, "%s", *word);
	/* Without an input, the compiler is only being asked about itself. */
	if (any_matches(arguments, is_operand)) {
		if (functions && plugin)
			add_plugin(line, plugin, arguments, rules);
		else if (functions)
			add_hooks(line, compiler.family);
		if (!plugin && rules && (!headers || any_matches(arguments, is_fortran)))
			return error_new(
				"%s cannot filter as it compiles; give the filter to 'tarry run'",
				command[count - 1]);
		if (!plugin && rules)
			add_built_in_filter(line, filter, rules, headers);
		if (headers)
			add_headers(line, headers, compiler.family);
	}
	if (links && library)
		add_for_linker(line, library);
	if (counting)
		add_counting_library(line, counting);
	vector_push(line, NULL);
	return NULL;
}
