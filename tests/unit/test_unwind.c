/* Walks over made-up stacks. The stacks of real programs are in tests/e2e/test_unwind.py. */
#include "check.h"

#ifdef __x86_64__

#include "fake_process.h"

/* Call frame programs and machine code are strings, less their terminator. */
#define BYTES(string) string, sizeof(string) - 1
#define FRAME_OF_32 "\x0e\x20"
#define SAVES_RBP "\x86\x02"
#define FRAME_POINTER "\x0c\x06\x10" SAVES_RBP
#define ROOT "\x07\x10"

enum {
	RETURN_OFFSET = 64
};

static uintptr_t return_into(const struct fake_process *fake, int function)
{
	return fake_address(fake, function, RETURN_OFFSET);
}

/* Function 0 is a leaf of 32 bytes, 1 has the given CFI, and 2 is a root. */
static struct fake_process *three_functions(const void *program, size_t size)
{
	struct fake_process *fake = fake_new();

	fake_describe(fake, 0, BYTES(FRAME_OF_32));
	fake_describe(fake, 1, program, size);
	fake_describe(fake, 2, BYTES(ROOT));
	fake->stack[3] = return_into(fake, 1);
	return fake;
}

/* Cold and from the cache. */
static void assert_walks_all_three(struct fake_process *fake, bool guessed)
{
	for (int round = 0; round < 2; round++) {
		assert_int_equal(fake_unwind(fake), UNWIND_COMPLETE);
		assert_int_equal(fake->walk.count, 3);
		assert_int_equal(fake->frames[0], fake->registers.pc);
		assert_int_equal(fake->frames[1], return_into(fake, 1) - 1);
		assert_int_equal(fake->frames[2], return_into(fake, 2) - 1);
		assert_int_equal(fake->walk.guessed, guessed);
	}
}

#define assert_inputs(fake, ...)                                                     \
	do {                                                                         \
		const uintptr_t *expected[] = { &(fake)->registers.pc,               \
						&(fake)->registers.value[UNWIND_SP], \
						__VA_ARGS__ };                       \
		check_inputs(fake, expected, COUNT_OF(expected));                    \
	} while (0)

static void check_inputs(struct fake_process *fake, const uintptr_t **expected, size_t count)
{
	unwind_cache_clear(&fake->cache);
	for (int round = 0; round < 2; round++) {
		fake_unwind(fake);
		assert_true(fake->walk.inputs_complete);
		assert_int_equal(fake->walk.input_count, count);
		for (size_t i = 0; i < count; i++) {
			assert_ptr_equal(fake->inputs[i].address, expected[i]);
			assert_int_equal(fake->inputs[i].value, *expected[i]);
		}
	}
}

TEST(a_saved_frame_pointer_that_feeds_nothing_is_no_input)
{
	scoped(fake_release) struct fake_process *fake =
		three_functions(BYTES(FRAME_OF_32 SAVES_RBP));

	fake->stack[7] = return_into(fake, 2);
	assert_walks_all_three(fake, false);
	assert_inputs(fake, &fake->stack[3], &fake->stack[7]);
}

TEST(a_starting_register_that_feeds_a_cfa_is_an_input)
{
	scoped(fake_release) struct fake_process *fake = three_functions(BYTES(FRAME_POINTER));

	fake->registers.value[UNWIND_FP] = (uintptr_t)&fake->stack[20];
	fake->stack[21] = return_into(fake, 2);
	assert_walks_all_three(fake, false);
	assert_inputs(fake, &fake->stack[3], &fake->registers.value[UNWIND_FP], &fake->stack[21]);
}

TEST(a_cfa_may_come_from_any_register_that_a_callee_saved)
{
	scoped(fake_release) struct fake_process *fake = fake_new();

	fake_describe(fake, 0, BYTES(FRAME_OF_32 "\x83\x03"));
	fake_describe(fake, 1, BYTES("\x0c\x03\x08"));
	fake_describe(fake, 2, BYTES(ROOT));
	fake->stack[1] = (uintptr_t)&fake->stack[30];
	fake->stack[3] = return_into(fake, 1);
	fake->stack[30] = return_into(fake, 2);
	assert_walks_all_three(fake, false);
	assert_inputs(fake, &fake->stack[3], &fake->stack[1], &fake->stack[30]);
}

TEST(cached_rules_need_no_module_until_the_cache_is_cleared)
{
	scoped(fake_release) struct fake_process *fake = three_functions(BYTES(FRAME_OF_32));

	fake->stack[7] = return_into(fake, 2);
	fake_unwind(fake);
	fake->module_lookups = 0;
	fake->registers.pc += 2;
	assert_walks_all_three(fake, false);
	assert_int_equal(fake->module_lookups, 0);

	unwind_cache_clear(&fake->cache);
	fake->module.debug_frame.count = 0;
	assert_int_not_equal(fake_unwind(fake), UNWIND_COMPLETE);
}

TEST(a_full_path_keeps_its_innermost_frames)
{
	scoped(fake_release) struct fake_process *fake = three_functions(BYTES(FRAME_OF_32));

	fake->stack[7] = return_into(fake, 2);
	fake->walk.capacity = 3;
	assert_walks_all_three(fake, false);
	fake->walk.capacity = 2;
	assert_int_equal(fake_unwind(fake), UNWIND_TOO_DEEP);
	assert_int_equal(fake->walk.count, 2);
	assert_int_equal(fake->frames[1], return_into(fake, 1) - 1);
}

TEST(inputs_are_incomplete_after_an_overflow_or_a_checked_read)
{
	scoped(fake_release) struct fake_process *fake = three_functions(BYTES(FRAME_OF_32));

	fake->stack[7] = return_into(fake, 2);
	fake->walk.input_capacity = 3;
	assert_walks_all_three(fake, false);
	assert_false(fake->walk.inputs_complete);

	fake->walk.input_capacity = FAKE_MAX_FRAMES;
	fake->target.stack_low = fake->target.stack_high = 0;
	assert_walks_all_three(fake, false);
	assert_false(fake->walk.inputs_complete);
}

TEST(expressions_are_evaluated)
{
	/* Each leaves 32, which is then added to the stack pointer. */
	static const struct {
		const char *code;
		size_t size;
	} expressions[] = {
		{ BYTES("\x08\x20") },			   /* 32 */
		{ BYTES("\x0b\xe0\xff\x1f") },		   /* -(-32) */
		{ BYTES("\x11\x60\x19") },		   /* abs(-32) */
		{ BYTES("\x34\x38\x1e") },		   /* 4 * 8 */
		{ BYTES("\x09\xc0\x09\xfe\x1b") },	   /* -64 / -2 */
		{ BYTES("\x10\x64\x10\x44\x1d") },	   /* 100 % 68 */
		{ BYTES("\x35\x31\x16\x24") },		   /* 1 << 5, swapped */
		{ BYTES("\x09\x80\x32\x26\x1f") },	   /* -(-128 >> 2) */
		{ BYTES("\x40\x12\x22") },		   /* 16 + 16 */
		{ BYTES("\x31\x32\x08\x20\x17\x13\x13") }, /* 32, rotated to the bottom */
		{ BYTES("\x4f\x09\xff\x30\x2d\x22") },	   /* 31 + (-1 < 0) */
		{ BYTES("\x08\x20\x31\x28\x01\x00\x1f") }, /* 32, branching over a negation */
		{ BYTES("\x77\x00\x94\x01") },		   /* the low byte at sp */
	};

	for (size_t i = 0; i < COUNT_OF(expressions); i++) {
		size_t size = expressions[i].size;
		uint8_t program[32] = { 0x0f, size + 3 };

		memcpy(program + 2, expressions[i].code, size);
		memcpy(program + 2 + size, (uint8_t[]){ 0x77, 0, 0x22 }, 3);
		scoped(fake_release) struct fake_process *fake = three_functions(program, size + 5);
		fake->stack[4] = 0x1234520;
		fake->stack[7] = return_into(fake, 2);
		assert_walks_all_three(fake, false);
	}
}

TEST(bad_cfi_ends_the_walk_with_the_frames_so_far)
{
	static const struct {
		const char *program;
		size_t size;
		enum unwind_end end;
	} cases[] = {
		{ BYTES("\x3f\x00"), UNWIND_BAD_CFI },		     /* no such instruction */
		{ BYTES("\x0b"), UNWIND_BAD_CFI },		     /* nothing remembered */
		{ BYTES("\x0f\x7f"), UNWIND_BAD_CFI },		     /* runs off the end */
		{ BYTES("\x0f\x03\x2f\xfd\xff"), UNWIND_BAD_STACK }, /* loops for ever */
		{ BYTES("\x0f\x03\x31\x30\x1b"), UNWIND_BAD_STACK }, /* divides by zero */
		{ BYTES("\x0f\x02\x38\x06"), UNWIND_BAD_STACK },     /* reads address 8 */
		{ BYTES("\x0e\x00"), UNWIND_BAD_STACK },	     /* is its own caller */
		{ BYTES("\x0e\x80\x80\x80\x01"), UNWIND_BAD_STACK }, /* leaves the stack */
		{ BYTES(FRAME_OF_32), UNWIND_BAD_STACK },	     /* returns to address 0 */
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		scoped(fake_release) struct fake_process *fake =
			three_functions(cases[i].program, cases[i].size);

		assert_int_equal(fake_unwind(fake), cases[i].end);
		assert_int_equal(fake->walk.count, 2);
		assert_false(fake->walk.inputs_complete);
	}
}

/* Function 0 has no CFI, and no return that a dry run could reach. Function 1 is as given. */
static struct fake_process *endless_leaf(const void *program, size_t size)
{
	struct fake_process *fake = fake_new();

	fake_describe(fake, 1, program, size);
	fake_describe(fake, 2, BYTES(ROOT));
	memcpy((void *)fake->registers.pc, (uint8_t[]){ 0xeb, 0xfe }, 2);
	return fake;
}

TEST(without_cfi_or_any_clue_the_walk_says_so)
{
	scoped(fake_release) struct fake_process *fake = endless_leaf(BYTES(FRAME_OF_32));

	assert_int_equal(fake_unwind(fake), UNWIND_NO_CFI);
	assert_int_equal(fake->walk.count, 1);
	fake->registers.pc = 0x1000;
	assert_int_equal(fake_unwind(fake), UNWIND_UNKNOWN_CODE);
	assert_int_equal(fake->walk.count, 1);
}

TEST(a_frame_pointer_is_followed_as_a_guess)
{
	scoped(fake_release) struct fake_process *fake = endless_leaf(BYTES(FRAME_OF_32));

	fake->stack[2] = return_into(fake, 2); /* stale */
	fake->registers.value[UNWIND_FP] = (uintptr_t)&fake->stack[10];
	fake->stack[11] = return_into(fake, 1);
	fake->stack[15] = return_into(fake, 2);
	assert_walks_all_three(fake, true);
	assert_false(fake->walk.inputs_complete);
}

TEST(a_scan_skips_words_that_follow_no_call_or_lead_nowhere)
{
	scoped(fake_release) struct fake_process *fake = endless_leaf(BYTES(FRAME_POINTER));

	fake->stack[1] = return_into(fake, 2) + 1;
	fake->stack[2] = return_into(fake, 1);
	fake->stack[38] = (uintptr_t)&fake->stack[50]; /* the caller's frame pointer */
	fake->stack[40] = return_into(fake, 1);
	fake->stack[51] = return_into(fake, 2);
	assert_walks_all_three(fake, true);
}

TEST(a_return_address_that_no_call_left_counts_if_it_leads_to_the_root)
{
	scoped(fake_release) struct fake_process *fake = three_functions(BYTES(FRAME_OF_32));

	memset((void *)fake_address(fake, 1, 0), 0x90, FAKE_FUNCTION_SIZE);
	assert_int_equal(fake_unwind(fake), UNWIND_BAD_STACK);
	assert_int_equal(fake->walk.count, 1);
	fake->stack[7] = return_into(fake, 2);
	assert_walks_all_three(fake, false);
}

TEST(a_null_return_address_ends_a_fiber)
{
	scoped(fake_release) struct fake_process *fake = three_functions(BYTES(FRAME_OF_32));

	fake->target.stack_low = fake->target.stack_high = 0;
	assert_int_equal(fake_unwind(fake), UNWIND_COMPLETE);
	assert_int_equal(fake->walk.count, 2);
}

TEST(a_call_through_a_null_pointer_keeps_its_callers)
{
	scoped(fake_release) struct fake_process *fake = endless_leaf(BYTES(FRAME_OF_32));

	fake->registers.pc = 0;
	fake->stack[0] = return_into(fake, 1);
	fake->stack[4] = return_into(fake, 2);
	assert_walks_all_three(fake, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_saved_frame_pointer_that_feeds_nothing_is_no_input),
		cmocka_unit_test(a_starting_register_that_feeds_a_cfa_is_an_input),
		cmocka_unit_test(a_cfa_may_come_from_any_register_that_a_callee_saved),
		cmocka_unit_test(cached_rules_need_no_module_until_the_cache_is_cleared),
		cmocka_unit_test(a_full_path_keeps_its_innermost_frames),
		cmocka_unit_test(inputs_are_incomplete_after_an_overflow_or_a_checked_read),
		cmocka_unit_test(expressions_are_evaluated),
		cmocka_unit_test(bad_cfi_ends_the_walk_with_the_frames_so_far),
		cmocka_unit_test(without_cfi_or_any_clue_the_walk_says_so),
		cmocka_unit_test(a_frame_pointer_is_followed_as_a_guess),
		cmocka_unit_test(a_scan_skips_words_that_follow_no_call_or_lead_nowhere),
		cmocka_unit_test(a_return_address_that_no_call_left_counts_if_it_leads_to_the_root),
		cmocka_unit_test(a_null_return_address_ends_a_fiber),
		cmocka_unit_test(a_call_through_a_null_pointer_keeps_its_callers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

#include <stdio.h>

int main(void)
{
	puts("skipped: the made-up code and CFI are x86-64's");
}

#endif
