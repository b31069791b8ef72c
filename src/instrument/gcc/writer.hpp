/* Writing GIMPLE statements and branches onto one edge of a function. */
#pragma once

#include "instrument/gcc/gcc.hpp"

struct writer {
	location_t place;
	basic_block block; /* that statements are added to */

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

	void assign(tree target, tree value)
	{
		add(gimple_build_assign(target, value));
	}

	tree load(tree reference)
	{
		tree value = make_ssa_name(TREE_TYPE(reference));
		assign(value, reference);
		return value;
	}

	tree convert(tree type, tree value)
	{
		tree result = make_ssa_name(type);
		add(gimple_build_assign(result, NOP_EXPR, value));
		return result;
	}

	/* The next four work on unsigned words, which addresses are too. */
	tree word(tree value)
	{
		return convert(sizetype, value);
	}

	tree compute(tree_code operation, tree first, tree second)
	{
		tree result = make_ssa_name(sizetype);
		add(gimple_build_assign(result, operation, first, second));
		return result;
	}

	/* It may alias anything, so accesses keep their order. */
	tree memory(tree base, size_t offset, tree type = sizetype)
	{
		return build2(MEM_REF, type, convert(ptr_type_node, base),
			      build_int_cst(build_pointer_type(char_type_node), offset));
	}

	tree load(tree base, size_t offset, tree type = sizetype)
	{
		tree value = load(memory(base, offset, type));
		return type == sizetype ? value : word(value);
	}

	/* The address that a built-in gives. Not every language declares it, so this does. */
	template <class... trees> tree builtin(built_in_function code, trees... arguments)
	{
		tree function = build_fn_decl(
			"__builtin_for_tarry",
			/* without that prefix, -O0 would call it */ build_function_type_list(
				ptr_type_node, TREE_TYPE(arguments)..., NULL_TREE));
		set_decl_built_in_function(function, BUILT_IN_NORMAL, code);

		gcall *statement = gimple_build_call(function, sizeof...(arguments), arguments...);
		gimple_call_set_lhs(statement, make_ssa_name(ptr_type_node));
		add(statement);
		return gimple_call_lhs(statement);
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
	void guard(tree value, tree_code comparison, int percent_chance, action then)
	{
		basic_block test = block, inside = split_edge(single_succ_edge(block));
		basic_block after = split_edge(single_succ_edge(inside));
		edge yes = single_succ_edge(test);

		add(gimple_build_cond(comparison, value, build_zero_cst(TREE_TYPE(value)),
				      NULL_TREE, NULL_TREE));
		yes->flags = EDGE_TRUE_VALUE;
		yes->probability =
			profile_probability::guessed_always().apply_scale(percent_chance, 100);
		make_edge(test, after, EDGE_FALSE_VALUE)->probability = yes->probability.invert();
		inside->count = yes->count();
		block = inside;
		then();
		block = after;
	}

	/* Unless `attempt` reaches the block that it returns, which may be null, goes on to
	 * `fall_back`. */
	template <class first, class second> void try_else(first attempt, second fall_back)
	{
		basic_block success = attempt();

		if (!success)
			return fall_back();
		block->count -= success->count;
		fall_back();
		basic_block failed = block;
		block = split_edge(single_succ_edge(block));
		block->count = failed->count + success->count;
		redirect_edge_and_branch(single_succ_edge(success), block);
	}
};
