/*
 * The GCC plug-in. When all optimisation is over, it gives each function a struct tarry_function
 * and puts this around its body:
 *
 *	leave = NULL;
 *	if (self.is_on && !counted_without_a_hook()) {
 *		if (!self.enter) {
 *			tarry_ask(&self, TARRY_WANTS_HOOK);
 *			self.is_on = self.enter != NULL;
 *		}
 *		if (self.enter)
 *			leave = self.enter(&self, return_address);
 *	}
 *	...
 *	if (leave)
 *		leave(return_address, NULL);
 *
 * After a catch or a setjmp, leave(return_address, &self) tells that the function's callees are
 *gone.
 */
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

/* clang-format off */
#include <gcc-plugin.h>
#include <plugin-version.h>
#include <tree.h>
#include <context.h>
#include <tree-pass.h>
#include <basic-block.h>
#include <function.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <ssa.h>
#include <tree-into-ssa.h>
#include <tree-cfg.h>
#include <cgraph.h>
#include <stringpool.h>
#include <attribs.h>
#include <stor-layout.h>
#include <diagnostic-core.h>
#include <target.h>
#include <cfghooks.h>
/* clang-format on */

#include <tarry/runtime.h>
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

/* Writes statements onto one edge of a function. */
struct writer {
	tree self, leave; /* the two variables */
	location_t place;
	basic_block block;

	void start_on(edge on)
	{
		block = split_edge(on);
	}

	void add(gimple *statement)
	{
		gimple_stmt_iterator end = gsi_last_bb(block);
		gimple_set_location(statement, place);
		gsi_insert_after(&end, statement, GSI_NEW_STMT);
	}

	tree field(size_t offset, tree type)
	{
		tree reference =
			build2(MEM_REF, type, address(), build_int_cst(ptr_type_node, offset));
		TREE_THIS_VOLATILE(reference) = 1;
		return reference;
	}

	tree load(size_t offset, tree type)
	{
		tree value = make_ssa_name(type);
		add(gimple_build_assign(value, field(offset, type)));
		return value;
	}

	/* These three work on unsigned words, which addresses are too. */
	tree compute(tree_code operation, tree first, tree second = NULL_TREE)
	{
		tree result = make_ssa_name(sizetype);
		add(second ? gimple_build_assign(result, operation, first, second)
			   : gimple_build_assign(result, operation, first));
		return result;
	}

	tree memory(tree base, size_t offset)
	{
		tree pointer = make_ssa_name(ptr_type_node);
		add(gimple_build_assign(pointer, NOP_EXPR, base));
		return build2(MEM_REF, sizetype, pointer,
			      build_int_cst(build_pointer_type(char_type_node), offset));
	}

	tree word(tree base, size_t offset)
	{
		tree value = make_ssa_name(sizetype);
		add(gimple_build_assign(value, memory(base, offset)));
		return value;
	}

	tree return_address()
	{
		gcall *call = gimple_build_call(builtin_decl_explicit(BUILT_IN_RETURN_ADDRESS), 1,
						build_zero_cst(unsigned_type_node));
		gimple_call_set_lhs(call, make_ssa_name(ptr_type_node));
		add(call);
		return gimple_call_lhs(call);
	}

	tree address()
	{
		return build_fold_addr_expr(self);
	}

	void call(tree callee, tree first, tree second, tree result = NULL_TREE)
	{
		gcall *statement = gimple_build_call(callee, 2, first, second);
		gimple_call_set_nothrow(statement, true);
		gimple_call_set_lhs(statement, result);
		add(statement);
	}

	/* if (value COMPARISON 0) then(); */
	template <class action>
	void guard(tree value, tree_code comparison, profile_probability chance, action then)
	{
		edge yes = single_succ_edge(block);
		basic_block test = block, inside = split_edge(yes);
		basic_block after = split_edge(single_succ_edge(inside));

		add(gimple_build_cond(comparison, value, build_zero_cst(TREE_TYPE(value)),
				      NULL_TREE, NULL_TREE));
		yes = single_succ_edge(test);
		yes->flags = EDGE_TRUE_VALUE;
		yes->probability = chance;
		make_edge(test, after, EDGE_FALSE_VALUE)->probability = chance.invert();
		inside->count = yes->count();
		block = inside;
		then();
		block = after;
	}
};

/* Low, so that registers are saved on the hooks' side of a branch. */
profile_probability hook_chance()
{
	return profile_probability::guessed_always().apply_scale(1, 50);
}

tree hook_type(tree result)
{
	return build_function_type_list(result, ptr_type_node, ptr_type_node, NULL_TREE);
}

const size_t ENTER = offsetof(tarry_function, enter), IS_ON = offsetof(tarry_function, is_on);

void write_request(writer &out, tree enter_type)
{
	tree answered = make_ssa_name(boolean_type_node);

	out.call(build_fn_decl("__cyg_profile_func_enter", hook_type(void_type_node)),
		 out.address(), build_int_cst(ptr_type_node, TARRY_WANTS_HOOK));
	out.add(gimple_build_assign(answered, NE_EXPR, out.load(ENTER, enter_type),
				    build_zero_cst(enter_type)));
	out.add(gimple_build_assign(out.field(IS_ON, boolean_type_node), answered));
}

void write_hook_call(writer &out)
{
	tree type = build_pointer_type(hook_type(TREE_TYPE(out.leave)));

	out.guard(out.load(ENTER, type), EQ_EXPR, profile_probability::very_unlikely(),
		  [&] { write_request(out, type); });
	tree hook = out.load(ENTER, type);
	out.guard(hook, NE_EXPR, profile_probability::very_likely(),
		  [&] { out.call(hook, out.address(), out.return_address(), out.leave); });
}

bool can_find_thread()
{
#if defined TARGET_X32 && GCCPLUGIN_VERSION >= 11000 /* only x86 has that macro */
	return TARGET_LP64;
#else
	return false;
#endif
}

/* The compiler's own, whatever the language is. */
tree thread_pointer(writer &out)
{
	tree builtin = build_fn_decl("__builtin_thread_pointer",
				     build_function_type_list(ptr_type_node, NULL_TREE));
	set_decl_built_in_function(builtin, BUILT_IN_NORMAL, BUILT_IN_THREAD_POINTER);

	gcall *call = gimple_build_call(builtin, 0);
	gimple_call_set_lhs(call, make_ssa_name(ptr_type_node));
	out.add(call);
	return gimple_call_lhs(call);
}

/* As struct tarry_leaf says. Returns the block in which the visit has been counted. */
basic_block write_leaf_count(writer &out, tree thread)
{
	const size_t leaves = offsetof(tarry_thread, leaves);
	tree caller = out.word(thread, offsetof(tarry_thread, caller));
	tree from = out.compute(NOP_EXPR, out.return_address());
	tree mixed = out.compute(
		PLUS_EXPR, out.compute(MULT_EXPR, from, size_int(sizeof(tarry_leaf))), caller);
	tree leaf = out.compute(PLUS_EXPR, thread,
				out.compute(BIT_AND_EXPR, mixed,
					    size_int((TARRY_LEAF_COUNT - 1) * sizeof(tarry_leaf))));
	tree key = out.compute(PLUS_EXPR, out.compute(NOP_EXPR, out.address()),
			       out.word(thread, offsetof(tarry_thread, root)));
	tree difference = out.compute(BIT_XOR_EXPR, caller,
				      out.word(leaf, leaves + offsetof(tarry_leaf, caller)));
	basic_block counted;

	static_assert(sizeof(tarry_leaf) == 32, "the index divides by this");
	for (auto [value, offset] : { std::pair(from, offsetof(tarry_leaf, return_address)),
				      std::pair(key, offsetof(tarry_leaf, function_plus_root)) })
		difference = out.compute(
			BIT_IOR_EXPR, difference,
			out.compute(BIT_XOR_EXPR, value, out.word(leaf, leaves + offset)));
	out.guard(difference, EQ_EXPR, hook_chance().invert(), [&] {
		tree visits = out.word(leaf, leaves + offsetof(tarry_leaf, visits));
		tree sum = out.compute(PLUS_EXPR, out.word(visits, 0), size_int(1));
		out.add(gimple_build_assign(out.memory(visits, 0), sum));
		counted = out.block;
	});
	return counted;
}

basic_block write_own_count(writer &out)
{
	tree offset = out.load(offsetof(tarry_function, thread_offset), integer_type_node);
	basic_block counted;

	out.guard(offset, NE_EXPR, hook_chance().invert(), [&] {
		tree slot = out.compute(PLUS_EXPR, out.compute(NOP_EXPR, thread_pointer(out)),
					out.compute(NOP_EXPR, offset));
		tree thread = out.word(slot, 0);
		out.guard(thread, NE_EXPR, hook_chance().invert(),
			  [&] { counted = write_leaf_count(out, thread); });
	});
	return counted;
}

/* Scales down how often the blocks from `first` to just before `end` are thought to run. */
void make_rare(basic_block first, basic_block end)
{
	std::vector<basic_block> found = { first };

	for (size_t i = 0; i < found.size(); i++) {
		found[i]->count = found[i]->count.apply_probability(hook_chance());
		for (edge next : found[i]->succs)
			if (next->dest != end &&
			    std::find(found.begin(), found.end(), next->dest) == found.end())
				found.push_back(next->dest);
	}
}

void write_entry(writer &out, bool calls_nothing)
{
	bool counts_itself = calls_nothing && can_find_thread();
	basic_block counted = nullptr, slow = nullptr;

	out.add(gimple_build_assign(out.leave, build_zero_cst(TREE_TYPE(out.leave))));
	out.guard(out.load(IS_ON, boolean_type_node), NE_EXPR,
		  counts_itself ? profile_probability::likely() : hook_chance(), [&] {
			  counted = counts_itself ? write_own_count(out) : nullptr;
			  slow = out.block;
			  write_hook_call(out);
		  });
	if (!counted)
		return;
	redirect_edge_and_branch(single_succ_edge(counted), out.block);
	make_rare(slow, out.block);
}

void write_exit(writer &out, gimple *at_return)
{
	gimple_stmt_iterator previous = gsi_for_stmt(at_return);

	gsi_prev(&previous);
	out.start_on(gsi_end_p(previous) ? split_block_after_labels(gimple_bb(at_return))
					 : split_block(gimple_bb(at_return), gsi_stmt(previous)));
	out.guard(out.leave, NE_EXPR, hook_chance(),
		  [&] { out.call(out.leave, out.return_address(), null_pointer_node); });
}

void write_landing(writer &out, gcall *call)
{
	edge after = stmt_ends_bb_p(call) ? find_fallthru_edge(gimple_bb(call)->succs)
					  : split_block(gimple_bb(call), call);

	if (!after)
		return;
	out.start_on(after);
	out.guard(out.leave, NE_EXPR, hook_chance(),
		  [&] { out.call(out.leave, out.return_address(), out.address()); });
}

unsigned instrument(function *code)
{
	names of = names_of(code->decl);
	tarry_function head = { nullptr, true, true };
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

	writer out = { define_descriptor(head, of),
		       create_tmp_reg(build_pointer_type(hook_type(void_type_node)), "leave"),
		       DECL_SOURCE_LOCATION(code->decl) };
	free_dominance_info(CDI_DOMINATORS);
	free_dominance_info(CDI_POST_DOMINATORS);
	out.start_on(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(code)));
	write_entry(out, head.calls_nothing);
	for (gcall *call : parts.calls) {
		gimple_call_set_tail(call, false);
		if (lands_after_jump(call))
			write_landing(out, call);
	}
	out.place = code->function_end_locus ?: out.place;
	for (gimple *at_return : parts.returns)
		write_exit(out, at_return);
	mark_virtual_operands_for_renaming(code);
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
