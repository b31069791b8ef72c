/* Finding the row for a frame: in the cache, by a landmark, or in the module's CFI. */
#include "unwind/arch.h"
#include "unwind/cfi.h"
#include "unwind/lookup.h"
#include "unwind/walker.h"

void unwind_cache_clear(struct unwind_cache *cache)
{
	CLEAR(&cache->steps);
	CLEAR(&cache->row_ranges);
}

static struct step *step_to_replace(struct unwind_cache *cache, uintptr_t return_address)
{
	size_t home = step_home(return_address);

	for (size_t way = 0; way < CACHE_WAYS; way++) {
		struct step *step = step_at(cache, home, way);
		if (!step->return_address || step->return_address == return_address)
			return step;
	}
	return step_at(cache, home, cache->evictions++ % CACHE_WAYS);
}

static bool reduce_to_step(const struct row *row, struct step *step)
{
	if (row->row_kind == ROW_ROOT) {
		step->kind = STEP_ROOT;
		return true;
	}
	if (row->row_kind != ROW_CALL || row->cfa_expression || row->kind[UNWIND_SP] != RULE_SAME ||
	    row->kind[row->return_register] != RULE_AT_OFFSET ||
	    (row->cfa_register != UNWIND_SP && row->cfa_register != UNWIND_FP) ||
	    row->cfa_offset <= 0 || row->cfa_offset > INT32_MAX || row->cfa_offset % WORD)
		return false;

	int64_t slot = row->operand[row->return_register], fp = row->operand[UNWIND_FP] - slot;
	step->kind = row->cfa_register == UNWIND_SP ? STEP_FROM_SP : STEP_FROM_FP;
	step->slot_offset = (int32_t)(row->cfa_offset + slot);
	step->cfa_words = (int16_t)(-slot / WORD);
	if (step->slot_offset != row->cfa_offset + slot || step->cfa_words * WORD != -slot)
		return false;
	if (row->kind[UNWIND_FP] == RULE_SAME)
		return true;
	step->fp_words = (int8_t)(fp / WORD);
	return row->kind[UNWIND_FP] == RULE_AT_OFFSET && fp && step->fp_words * WORD == fp;
}

static size_t row_to_replace(struct unwind_cache *cache, uintptr_t pc)
{
	size_t first = row_home(pc);

	for (size_t i = first; i < first + CACHE_WAYS; i++)
		if (!cache->row_ranges[i].end)
			return i;
	return first + cache->evictions++ % CACHE_WAYS;
}

void cache_add_step(struct unwind_cache *cache, uintptr_t return_address)
{
	const struct step *reduced = cache_row_step(cache, return_address - 1);

	if (reduced) {
		struct step *step = step_to_replace(cache, return_address);
		*step = *reduced;
		step->return_address = return_address;
	}
}

static const struct landmark *find_landmark(struct walker *walker, const struct frame *frame)
{
	struct code_reader reader = { 0 };

	for (const struct landmark *mark = arch_landmarks; mark->size; mark++) {
		struct cursor code = walker_code(walker, &reader, frame->pc - mark->pc_offset);

		if (cursor_left(&code) >= mark->size &&
		    bytes_equal(code.at, mark->code, mark->size) &&
		    !(mark->is_common &&
		      (frame->interrupted || arch_follows_call(walker, frame->pc))))
			return mark;
	}
	return NULL;
}

static const struct row *row_of_kind(struct unwind_cache *cache, enum row_kind kind)
{
	cache->uncached.row_kind = kind;
	return &cache->uncached;
}

static const struct row *read_row(struct walker *walker, const struct unwind_module *module,
				  uintptr_t pc)
{
	const struct unwind_table *table = &module->eh_frame;
	struct unwind_cache *cache = walker->cache;
	struct fde fde;

	if (!cfi_find_fde(table, pc, &fde)) {
		table = &module->debug_frame;
		if (!cfi_find_fde(table, pc, &fde))
			return row_of_kind(cache, ROW_MISSING);
	}

	size_t i = row_to_replace(cache, pc);
	if (!cfi_find_row(table, &fde, pc, &cache->scratch, &cache->rows[i],
			  &cache->row_ranges[i])) {
		CLEAR(&cache->row_ranges[i]);
		return row_of_kind(cache, ROW_CORRUPT);
	}
	CLEAR(&cache->row_steps[i]);
	if (!reduce_to_step(&cache->rows[i], &cache->row_steps[i]))
		cache->row_steps[i].kind = STEP_EMPTY;
	return &cache->rows[i];
}

const struct row *walker_row(struct walker *walker, const struct frame *frame)
{
	const struct unwind_target *target = walker->target;
	struct unwind_cache *cache = walker->cache;
	uintptr_t pc = frame_instruction(frame);
	size_t cached = cache_find_row(cache, pc);

	if (cached < ROW_COUNT)
		return &cache->rows[cached];

	const struct landmark *mark = find_landmark(walker, frame);
	if (mark) {
		cache->uncached.cfa_offset = mark->context_offset;
		return row_of_kind(cache, mark->row_kind);
	}
	const struct unwind_module *module = target->find_module(target->context, pc);
	return module ? read_row(walker, module, pc) : row_of_kind(cache, ROW_NO_MODULE);
}
