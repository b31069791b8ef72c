/*
 * The code that an instrumented function gains; <tarry/runtime.h> has its terms.
 *
 *	caller = NULL;
 *	if (self.mode != TARRY_OFF && !counted_without_a_hook()) {
 *		if (!self.enter)
 *			tarry_ask(&self, TARRY_WANTS_HOOK);
 *		if (self.enter)
 *			caller = self.enter(&self, return_address);
 *		else
 *			self.mode = TARRY_OFF;
 *	}
 *	...
 *	if (caller && !left_without_a_hook())
 *		self.leave(return_address, NULL);
 *
 * After a catch or a setjmp, self.leave(return_address, &self) tells that the callees are gone.
 */
#pragma once

#include "instrument/gcc/writer.hpp"

#include <tarry/runtime.h>

#define SELF(member, type) field(offsetof(tarry_function, member), type)

class probes : public writer
{
      public:
	probes(tree descriptor, bool calls_nothing, location_t start)
	    : writer{ start }, self(build_fold_addr_expr(descriptor)), is_leaf(calls_nothing)
	{
	}

	void write_entry()
	{
		assign(caller, null_pointer_node);
		tree mode = load(SELF(mode, integer_type_node));
		guard(mode, NE_EXPR, can_find_thread() ? MOSTLY : RARELY, [&] {
			try_else([&] { return with_thread(mode, &probes::count); },
				 [&] { call_enter_hook(); });
		});
	}

	void write_exit()
	{
		guard(caller, NE_EXPR, can_find_thread() && !is_leaf ? MOSTLY : RARELY, [&] {
			try_else(
				[&] {
					return is_leaf ? nullptr
						       : with_thread(load(SELF(mode,
									       integer_type_node)),
								     &probes::leave);
				},
				[&] { call_leave_hook(null_pointer_node); });
		});
	}

	void write_landing()
	{
		guard(caller, NE_EXPR, RARELY, [&] { call_leave_hook(self); });
	}

      private:
	/* In percent. Hooks are said to be rare so that registers are saved on their side. */
	enum {
		RARELY = 1,
		MOSTLY = 80,
		NEARLY_ALWAYS = 99
	};

	tree self, caller = create_tmp_reg(ptr_type_node, "caller");
	bool is_leaf;

	static bool can_find_thread()
	{
#if defined TARGET_X32 && GCCPLUGIN_VERSION >= 11000 /* only x86 has that macro */
		return TARGET_LP64;
#else
		return false;
#endif
	}

	static tree hook_type(tree result)
	{
		return build_function_type_list(result, ptr_type_node, ptr_type_node, NULL_TREE);
	}

	tree field(size_t offset, tree type)
	{
		tree reference = build2(MEM_REF, type, self, build_int_cst(ptr_type_node, offset));
		TREE_THIS_VOLATILE(reference) = 1;
		return reference;
	}

	tree return_address()
	{
		return builtin(BUILT_IN_RETURN_ADDRESS, build_zero_cst(unsigned_type_node));
	}

	void call_enter_hook()
	{
		tree type = build_pointer_type(hook_type(ptr_type_node));

		guard(load(SELF(enter, type)), EQ_EXPR, RARELY, [&] {
			call(build_fn_decl("__cyg_profile_func_enter", hook_type(void_type_node)),
			     self, build_int_cst(ptr_type_node, TARRY_WANTS_HOOK));
			guard(load(SELF(enter, type)), EQ_EXPR, RARELY, [&] {
				assign(SELF(mode, integer_type_node),
				       build_int_cst(integer_type_node, TARRY_OFF));
			});
		});
		tree hook = load(SELF(enter, type));
		guard(hook, NE_EXPR, NEARLY_ALWAYS,
		      [&] { call(hook, self, return_address(), caller); });
	}

	void call_leave_hook(tree goes_on)
	{
		call(load(SELF(leave, build_pointer_type(hook_type(void_type_node)))),
		     return_address(), goes_on);
	}

	/* This and the two that it is for return the block in which they have succeeded. */
	basic_block with_thread(tree mode, basic_block (probes::*attempt)(tree thread))
	{
		basic_block success = nullptr;

		if (can_find_thread())
			guard(mode, LT_EXPR, NEARLY_ALWAYS, [&] {
				tree pointer = word(builtin(BUILT_IN_THREAD_POINTER));
				tree thread = load(compute(PLUS_EXPR, pointer, word(mode)), 0);
				guard(thread, NE_EXPR, NEARLY_ALWAYS,
				      [&] { success = (this->*attempt)(thread); });
			});
		return success;
	}

	tree key_of_call(tree thread)
	{
		tree root = load(thread, offsetof(tarry_thread, root));
		tree generation = load(load(thread, offsetof(tarry_thread, generation)), 0,
				       unsigned_type_node);

		return compute(PLUS_EXPR, compute(PLUS_EXPR, word(self), root), generation);
	}

	/* It lies offsetof(tarry_thread, calls) past the result. */
	tree place_of_call(tree thread, tree from, tree outer)
	{
		static_assert(sizeof(tarry_call) == 32, "the index divides by this");
		tree site = compute(PLUS_EXPR, compute(MULT_EXPR, from, size_int(32)), word(self));
		tree mixed = compute(PLUS_EXPR, site, outer);

		return compute(PLUS_EXPR, thread,
			       compute(BIT_AND_EXPR, mixed, size_int((TARRY_CALL_COUNT - 1) * 32)));
	}

	basic_block count(tree thread)
	{
		const size_t calls = offsetof(tarry_thread, calls);
		tree outer = load(thread, offsetof(tarry_thread, current));
		tree from = word(return_address()), key = key_of_call(thread);
		tree known = place_of_call(thread, from, outer);
		auto differs = [&](tree value, size_t offset) {
			return compute(BIT_XOR_EXPR, value, load(known, calls + offset));
		};
		tree difference = differs(key, offsetof(tarry_call, key));
		basic_block counted = nullptr;

		difference = compute(BIT_IOR_EXPR, difference,
				     differs(outer, offsetof(tarry_call, caller)));
		difference = compute(BIT_IOR_EXPR, difference,
				     differs(from, offsetof(tarry_call, return_address)));
		guard(difference, EQ_EXPR, NEARLY_ALWAYS, [&] {
			tree target = load(known, calls + offsetof(tarry_call, target));
			tree sum = is_leaf ? target : load(target, offsetof(tarry_visit, count));
			tree more = compute(PLUS_EXPR, load(sum, 0), size_int(1));
			assign(memory(sum, 0), more);
			if (!is_leaf)
				open(thread, target, outer, from);
			counted = block;
		});
		return counted;
	}

	/* Any sp will do that is below the caller's and not below the function's own. */
	void open(tree thread, tree visit, tree outer, tree from)
	{
		tree sp = compute(MINUS_EXPR, word(builtin(BUILT_IN_DWARF_CFA)),
				  size_int(sizeof(void *)));

		assign(memory(visit, offsetof(tarry_visit, return_address)), from);
		assign(memory(visit, offsetof(tarry_visit, sp)), sp);
		assign(memory(thread, offsetof(tarry_thread, current)), visit);
		assign(caller, convert(ptr_type_node, outer));
	}

	/* After a jump, or on another thread, the current visit is not the function's own. */
	basic_block leave(tree thread)
	{
		tree visit = load(thread, offsetof(tarry_thread, current)), outer = word(caller);
		tree is_other =
			compute(BIT_XOR_EXPR, outer, load(visit, offsetof(tarry_visit, caller)));
		tree duties = load(visit, offsetof(tarry_visit, duties), unsigned_type_node);
		basic_block left = nullptr;

		guard(compute(BIT_IOR_EXPR, is_other, duties), EQ_EXPR, NEARLY_ALWAYS, [&] {
			assign(memory(thread, offsetof(tarry_thread, current)), outer);
			left = block;
		});
		return left;
	}
};
