#include "import/native/tree/hot_code.h"

#include "binary/disassembly.h"

enum {
	HOT_PERCENT = 2,	  /* of the run's CPU time */
	INSTRUCTION_LIMIT = 2000, /* a longer function is listed by its hot loops */
	LISTING_LIMIT = 32,	  /* for one binary */
};

struct function_heat {
	uint64_t unlisted_us;
	bool too_long;
};

struct lister {
	struct module *module;
	struct function_heat *functions; /* by frame of the draft */
	struct map sampled;		 /* (0, address) -> index of its site */
	struct map listed;		 /* (0, address) */
};

static struct function_heat *heat_of(const struct lister *lister, const struct site *site)
{
	return &lister->functions[lister->module->frames.items[site->first_frame]];
}

static void add_instruction(struct lister *lister, const struct listed_instruction *listed)
{
	struct module *module = lister->module;
	struct scope_chain chain = binary_resolve(module->binary, listed->address);
	const uint64_t *index = map_find(&lister->sampled, 0, listed->address);
	struct instruction instruction = { listed->address, module_frame(module, chain.scopes) };

	for (const struct scope *scope = chain.scopes; scope < chain.scopes + chain.count; scope++)
		if (scope->kind == SCOPE_LOOP)
			instruction.loop = module_frame(module, scope);
	if (chain.scopes[chain.count - 1].line)
		instruction.line = module_frame(module, &chain.scopes[chain.count - 1]);
	instruction.text = tree_string(&module->draft, listed->text);
	if (index) {
		const struct site *site = &module->sites.items[*index];
		instruction.cpu_seconds = (double)site->cpu_us / 1e6;
		heat_of(lister, site)->unlisted_us -= site->cpu_us;
	}
	vector_push(&module->instructions, instruction);
}

/* Returns false if the scope is too long. */
static bool list_scope(struct lister *lister, uint64_t address, enum scope_kind kind)
{
	scoped(disassembly_release) struct disassembly disassembly = { 0 };

	binary_disassemble(lister->module->binary, address, kind, &disassembly);
	if (disassembly.instructions.count > INSTRUCTION_LIMIT)
		return false;
	vector_each(listed, &disassembly.instructions)
		if (!(*map_slot(&lister->listed, 0, listed->address))++)
			add_instruction(lister, listed);
	return true;
}

static int compare_heat(const void *left, const void *right)
{
	const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
	return a->cpu_us != b->cpu_us ? COMPARE(b->cpu_us, a->cpu_us) : COMPARE(a, b);
}

static int compare_instructions(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;
	return a->function != b->function ? COMPARE(a->function, b->function)
					  : COMPARE(a->offset, b->offset);
}

static void lister_release(struct lister *lister)
{
	free(lister->functions);
	map_release(&lister->sampled);
	map_release(&lister->listed);
}

void list_hot_code(struct module *module, uint64_t run_cpu_us)
{
	scoped(lister_release) struct lister lister = {
		module, allocate(module->draft.frames.count, sizeof *lister.functions)
	};
	scoped(vector_release) VECTOR(struct site *) hottest_first = { 0 };
	unsigned listings = 0;

	vector_each(site, &module->sites)
		if (site->cpu_us) {
			heat_of(&lister, site)->unlisted_us += site->cpu_us;
			*map_slot(&lister.sampled, 0, site->address) = site - module->sites.items;
			vector_push(&hottest_first, site);
		}
	vector_sort(&hottest_first, compare_heat);
	vector_each(site, &hottest_first) {
		struct function_heat *function = heat_of(&lister, *site);
		uint64_t address = (*site)->address;

		if (function->unlisted_us <= run_cpu_us / 100 * HOT_PERCENT ||
		    map_find(&lister.listed, 0, address))
			continue;
		if (listings++ == LISTING_LIMIT)
			break;
		function->too_long =
			function->too_long || !list_scope(&lister, address, SCOPE_FUNCTION);
		if (function->too_long)
			list_scope(&lister, address, SCOPE_LOOP);
	}
	vector_sort(&module->instructions, compare_instructions);
}
