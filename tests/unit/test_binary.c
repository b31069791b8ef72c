/* The parts of src/binary that need no compiler, and this very program as a binary. */
#include "binary/binary.h"
#include "binary/disassembly.h"
#include "binary/elf/elf_file.h"
#include "binary/flow/loops.h"
#include "binary/names.h"
#include "check.h"
#include "format/experiment.h"

#define SELF "/proc/self/exe"

TEST(symbols_are_shown_as_they_were_written)
{
	static const char *const cases[][2] = {
		{ "_ZN9LAMMPS_NS9PairLJCut7computeEii", "LAMMPS_NS::PairLJCut::compute" },
		{ "_ZN9LAMMPS_NS9PairLJCut7computeEii.cold", "LAMMPS_NS::PairLJCut::compute" },
		{ "_Z5twiceIiET_S0_.isra.0.part.1", "twice<int>" },
		{ "_ZNK1a4nameB5cxx11Ev", "a::name" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "solve.constprop.0.lto_priv.3", "solve" },
		{ "solve._omp_fn.2", "solve" },
		{ "solve.llvm.123456", "solve" },
		{ "__mesh_MOD_refine", "mesh::refine" },
		{ "_QMmeshPrefine", "mesh::refine" },
		{ "mesh_mp_refine_", "mesh::refine" },
		{ "gmp_mp_add", "gmp_mp_add" },
		{ "MAIN__", "MAIN__" },
		{ "dgemm_", "dgemm_" },
		{ "main.compute", "main.compute" },
		{ "main.partition", "main.partition" },
		{ "_Znot_mangled", "_Znot_mangled" },
		{ "", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		scoped(free_pointer) char *name = name_for_display(cases[i][0]);
		assert_string_equal(name, cases[i][1]);
	}
}

TEST(a_long_symbol_is_demangled_too)
{
	scoped(free_pointer) char *symbol = text_format("_Z3000f%02999dv", 0);
	scoped(free_pointer) char *name = name_for_display(symbol);

	assert_int_equal(strlen(name), 3000);
}

TEST(only_whole_names_are_known_not_to_return)
{
	assert_true(name_never_returns("exit@GLIBC_2.2.5"));
	assert_true(name_never_returns("_ZSt20__throw_length_errorPKc"));
	assert_true(name_never_returns("_gfortran_stop_string"));
	assert_false(name_never_returns("error"));
	assert_false(name_never_returns("exit_region"));
	assert_false(name_never_returns("ex"));
}

enum {
	BLOCK_COUNT = 12
};

/* Sets of blocks are bit masks. */
static unsigned reachable(const struct cfg *cfg, unsigned from, unsigned within)
{
	unsigned reached = 0;

	for (int round = 0; round < BLOCK_COUNT; round++)
		for (unsigned block = 0; block < BLOCK_COUNT; block++) {
			const struct block *source = &cfg->blocks.items[block];
			for (uint32_t i = 0;
			     (block == from || reached >> block & 1) && i < source->successor_count;
			     i++)
				reached |= 1u << block_successors(cfg, source)[i] & within;
		}
	return reached;
}

static unsigned members(const struct forest *forest, uint32_t loop)
{
	unsigned set = 0;

	for (unsigned block = 0; block < BLOCK_COUNT; block++)
		set |= (unsigned)loop_holds(forest, loop, block) << block;
	return set;
}

/* By definition, the loops inside a loop are the cycles that remain without its header. */
static void check_inner_loops(const struct cfg *cfg, const struct forest *forest, uint32_t loop)
{
	unsigned body =
		members(forest, loop) & ~(loop ? 1u << forest->loops.items[loop].header : 0);

	for (unsigned block = 0; block < BLOCK_COUNT; block++) {
		if (!(body >> block & 1))
			continue;
		unsigned cycle = 0, ahead = reachable(cfg, block, body);
		for (unsigned other = 0; other < BLOCK_COUNT; other++)
			cycle |= (ahead >> other & reachable(cfg, other, body) >> block & 1)
				 << other;

		uint32_t inner = forest->innermost.items[block];
		while (inner != loop && forest->loops.items[inner].parent != loop)
			inner = forest->loops.items[inner].parent;
		assert_int_equal(inner == loop ? 0 : members(forest, inner), cycle);
	}
}

TEST(loops_of_random_graphs_meet_the_definition)
{
	scoped(cfg_release) struct cfg cfg = { 0 };
	scoped(forest_release) struct forest forest = { 0 };
	uint64_t dice = 1;

	for (int round = 0; round < 1000; round++) {
		cfg.blocks.count = cfg.successors.count = 0;
		for (int block = 0; block < BLOCK_COUNT; block++) {
			uint32_t count = (dice = hash_mix(dice, 1)) % 4;
			vector_push(&cfg.blocks,
				    (struct block){ .first_successor = cfg.successors.count,
						    .successor_count = count });
			while (count--)
				vector_push(&cfg.successors,
					    (dice = hash_mix(dice, 1)) % BLOCK_COUNT);
		}
		forest_find(&forest, &cfg);
		for (uint32_t loop = 0; loop < forest.loops.count; loop++)
			check_inner_loops(&cfg, &forest, loop);
	}
}

static struct error *try_identity(const char *original_path, struct binary_identity identity)
{
	scoped(binary_close) struct binary *binary = NULL;

	return binary_open(SELF, original_path, &identity, &binary);
}

TEST(a_binary_must_be_the_one_that_ran)
{
	scoped(elf_file_release) struct elf_file self;
	struct binary *binary;

	assert_succeeds(elf_file_open(&self, SELF));
	uint64_t size = cursor_left(&self.bytes);
	struct binary_identity same = { self.build_id.bytes, self.build_id.size, size,
					self.mtime_ns };

	assert_succeeds(try_identity(NULL, same));
	assert_fails_with(
		try_identity(NULL, (struct binary_identity){ (const uint8_t *)"\xab\xcd", 2 }),
		"not abcd");
	assert_succeeds(
		try_identity(NULL, (struct binary_identity){ NULL, 0, size, self.mtime_ns }));
	assert_fails_with(try_identity(NULL, (struct binary_identity){ NULL, 0, size, 1 }),
			  "rebuilt");
	assert_succeeds(try_identity("/was/here", (struct binary_identity){ NULL, 0, size, 1 }));
	assert_fails_with(
		try_identity("/was/here", (struct binary_identity){ NULL, 0, size + 1, 1 }),
		"rebuilt");
	assert_fails_with(binary_open("/no/such/binary", NULL, &same, &binary), "No such file");
	assert_null(binary);
}

static __attribute__((noinline)) uint64_t address_of_call(void)
{
	extern const char __executable_start[];
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)__executable_start;

	__asm__ volatile("");
	return (uintptr_t)__builtin_return_address(0) - 1 -
	       (header->e_type == ET_DYN ? (uintptr_t)header : 0);
}

static volatile uint64_t marked_address;
static volatile int rounds = 2;

static const unsigned loop_line = __LINE__ + 3;
static __attribute__((noinline)) void marked_function(void)
{
	for (int i = 0; i < rounds; i++)
		marked_address = address_of_call();
}

TEST(a_loop_is_listed_with_its_lines_and_callees)
{
	scoped(binary_close) struct binary *binary = NULL;
	scoped(disassembly_release) struct disassembly loop, function;
	unsigned calls = 0, targets = 0;

	marked_function();
	assert_succeeds(binary_open(SELF, NULL, NULL, &binary));
	struct scope_chain chain = binary_resolve(binary, marked_address);
	assert_int_equal(chain.count, 3);
	assert_string_equal(chain.scopes[0].name, "marked_function");
	assert_int_equal(chain.scopes[1].line, loop_line);
	assert_int_equal(chain.scopes[2].line, loop_line + 1);

	binary_disassemble(binary, marked_address, SCOPE_LOOP, &loop);
	binary_disassemble(binary, marked_address, SCOPE_FUNCTION, &function);
	vector_each(instruction, &loop.instructions) {
		calls += strstr(instruction->text, "<address_of_call>") &&
			 instruction->line == loop_line + 1;
		targets += instruction->is_jump_target;
	}
	assert_true(calls && targets && loop.instructions.count < function.instructions.count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_are_shown_as_they_were_written),
		cmocka_unit_test(a_long_symbol_is_demangled_too),
		cmocka_unit_test(only_whole_names_are_known_not_to_return),
		cmocka_unit_test(loops_of_random_graphs_meet_the_definition),
		cmocka_unit_test(a_binary_must_be_the_one_that_ran),
		cmocka_unit_test(a_loop_is_listed_with_its_lines_and_callees),
	};

	setenv("XDG_CACHE_HOME", "/dev/null", true);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
