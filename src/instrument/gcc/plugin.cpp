/*
 * The GCC plug-in. When all optimisation is over, it gives each function that the filter lets
 * through a struct tarry_function, and the probes that use it.
 */
#include "instrument/gcc/probes.hpp"

extern "C" {
#include "filter/filter.h"
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);
}

__attribute__((visibility("default"))) int plugin_is_GPL_compatible;

namespace
{
filter given_filter;

struct names {
	std::string symbol, name, file;
};

names names_of(tree function)
{
	names found;

	found.symbol =
		targetm.strip_name_encoding(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(function)));
	found.symbol = found.symbol.substr(0, found.symbol.find('.')); /* of a clone */
	found.name = IDENTIFIER_POINTER(DECL_NAME(function) ?: DECL_ASSEMBLER_NAME(function));
	found.name = found.name.substr(0, found.name.find('.'));

	size_t module_end = found.symbol.find("_MOD_");
	if (found.symbol.rfind("_Z", 0) == 0) {
		char *demangled = __cxa_demangle(found.symbol.c_str(), nullptr, nullptr, nullptr);
		found.name = demangled ?: found.name;
		free(demangled);
	} else if (found.symbol.rfind("__", 0) == 0 && module_end != std::string::npos) {
		found.name = found.symbol.substr(2, module_end - 2) + "::" + found.name;
	}

	std::error_code ignored;
	found.file = std::filesystem::absolute(DECL_SOURCE_FILE(function) ?: "", ignored)
			     .lexically_normal();
	return found;
}

/* An ifunc's resolver runs before calls into libraries can be made. */
bool may_be_instrumented(tree function)
{
	for (const char *attribute : { "no_instrument_function", "naked", "interrupt" })
		if (lookup_attribute(attribute, DECL_ATTRIBUTES(function)))
			return false;

	ipa_ref *alias;
	FOR_EACH_ALIAS(cgraph_node::get(function), alias)
		if (alias->referring->ifunc_resolver)
			return false;
	return true;
}

struct body {
	std::vector<gimple *> returns;
	std::vector<gcall *> calls;
};

body survey(function *code)
{
	body found;
	basic_block block;

	FOR_EACH_BB_FN(block, code)
		for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
			gcall *call = dyn_cast<gcall *>(gsi_stmt(at));
			if (gimple_code(gsi_stmt(at)) == GIMPLE_RETURN)
				found.returns.push_back(gsi_stmt(at));
			else if (call && !gimple_call_internal_p(call))
				found.calls.push_back(call);
		}
	return found;
}

bool lands_after_jump(gcall *call)
{
	tree callee = gimple_call_fndecl(call);

	return gimple_call_flags(call) & ECF_RETURNS_TWICE ||
	       (callee && DECL_NAME(callee) && id_equal(DECL_NAME(callee), "__cxa_begin_catch"));
}

tree define_descriptor(const tarry_function &head, const names &of)
{
	std::string bytes(reinterpret_cast<const char *>(&head), sizeof head);
	for (const std::string &text : { of.symbol, of.name, of.file })
		bytes.append(text.c_str(), text.size() + 1);

	tree type = build_array_type_nelts(char_type_node, bytes.size());
	tree variable = build_decl(UNKNOWN_LOCATION, VAR_DECL, create_tmp_var_name("tarry"), type);
	TREE_STATIC(variable) = TREE_ADDRESSABLE(variable) = TREE_USED(variable) = 1;
	DECL_ARTIFICIAL(variable) = DECL_IGNORED_P(variable) = DECL_USER_ALIGN(variable) = 1;
	SET_DECL_ALIGN(variable, alignof(tarry_function) * BITS_PER_UNIT);
	DECL_INITIAL(variable) = build_string(bytes.size(), bytes.data());
	TREE_TYPE(DECL_INITIAL(variable)) = type;
	varpool_node::finalize_decl(variable);
	return variable;
}

edge edge_before(gimple *statement)
{
	gimple_stmt_iterator previous = gsi_for_stmt(statement);

	gsi_prev(&previous);
	return gsi_end_p(previous) ? split_block_after_labels(gimple_bb(statement))
				   : split_block(gimple_bb(statement), gsi_stmt(previous));
}

/* NULL if it does not return. */
edge edge_after(gcall *call)
{
	return stmt_ends_bb_p(call) ? find_fallthru_edge(gimple_bb(call)->succs)
				    : split_block(gimple_bb(call), call);
}

void add_probes(function *code, const body &parts, probes out)
{
	free_dominance_info(CDI_DOMINATORS);
	free_dominance_info(CDI_POST_DOMINATORS);
	out.start_on(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(code)));
	out.write_entry();
	for (gcall *call : parts.calls) {
		gimple_call_set_tail(call, false);
		if (edge after = lands_after_jump(call) ? edge_after(call) : nullptr) {
			out.start_on(after);
			out.write_landing();
		}
	}
	out.place = code->function_end_locus ?: out.place;
	for (gimple *at_return : parts.returns) {
		out.start_on(edge_before(at_return));
		out.write_exit();
	}
	mark_virtual_operands_for_renaming(code);
}

unsigned instrument(function *code)
{
	names of = names_of(code->decl);
	tarry_function head = { nullptr, nullptr, TARRY_CALLS_HOOKS, true };
	body parts = survey(code);

	if (filter_excludes(given_filter, { of.file.c_str(), of.name.c_str(), of.symbol.c_str() }))
		return 0;
	for (gcall *call : parts.calls) {
		if (gimple_call_must_tail_p(call))
			return 0;
		head.calls_nothing &=
			gimple_call_builtin_p(call) && gimple_call_flags(call) & ECF_LEAF;
	}
	head.is_part =
		strstr(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(code->decl)), "._omp_") != nullptr;

	add_probes(code, parts,
		   probes(define_descriptor(head, of), head.calls_nothing,
			  DECL_SOURCE_LOCATION(code->decl)));
	return TODO_update_ssa | TODO_cleanup_cfg;
}

const pass_data description = { GIMPLE_PASS, "tarry", OPTGROUP_NONE, TV_NONE, PROP_cfg | PROP_ssa };

struct instrumentation : gimple_opt_pass {
	instrumentation() : gimple_opt_pass(description, g)
	{
	}
	unsigned execute(function *code) override
	{
		return may_be_instrumented(code->decl) ? instrument(code) : 0;
	}
};

/* `tarry cc` has parsed the filter, and passes a file of its rules. */
bool read_rules(const char *path)
{
	std::ifstream file(path, std::ios::binary);
	static const std::vector<uint8_t> rules(std::istreambuf_iterator<char>(file), {});

	given_filter = { rules.data(), rules.size() };
	return file.is_open();
}
} // namespace

__attribute__((visibility("default"))) int plugin_init(plugin_name_args *plugin,
						       plugin_gcc_version *version)
{
	register_pass_info pass = { new instrumentation, "optimized", 1, PASS_POS_INSERT_BEFORE };

	if (strcmp(version->basever, gcc_version.basever) != 0 ||
	    (plugin->argc && !read_rules(plugin->argv[0].value)))
		return 1;
	register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
	return 0;
}
