/* Finding the row for a frame: in the cache, by a landmark, or in the module's CFI. */
#include "unwind/arch.h"
#include "unwind/cfi.h"
#include "unwind/walker.h"

void unwind_cache_clear(struct unwind_cache *cache)
{
	CLEAR(&cache->steps);
	for (size_t i = 0; i < ROW_COUNT; i++)
		cache->rows[i].range = (struct unwind_range){ 0, 0 };
}

static struct step *step_to_replace(struct unwind_cache *cache, uintptr_t return_address)
{
	size_t home = step_home(return_address);

	for (size_t way = 0; way < STEP_WAYS; way++) {
		struct step *step = &cache->steps[home ^ way];
		if (!step->return_address || step->return_address == return_address)
			return step;
	}
	return &cache->steps[home ^ cache->evictions++ % STEP_WAYS];
}

/* Gives the place of a saved register in words from the CFA's base register. */
static bool find_slot(const struct row *row, unsigned number, int16_t *slot)
{
	int64_t offset = row->cfa_offset + row->operand[number];

	*slot = (int16_t)(offset / WORD);
	return row->kind[number] == RULE_AT_OFFSET && (int64_t)*slot * WORD == offset;
}

static bool reduce_to_step(const struct row *row, struct step *step)
{
	if (row->row_kind == ROW_ROOT)
		return true;
	if (row->row_kind != ROW_CALL || row->cfa_expression || row->kind[UNWIND_SP] != RULE_SAME ||
	    (row->cfa_register != UNWIND_SP && row->cfa_register != UNWIND_FP) ||
	    row->cfa_offset <= 0 || row->cfa_offset > UINT32_MAX || row->cfa_offset % WORD)
		return false;

	bool saves_fp = row->kind[UNWIND_FP] != RULE_SAME;
	step->cfa_offset = row->cfa_offset | (saves_fp ? STEP_SAVES_FP : 0) |
			   (row->cfa_register == UNWIND_SP ? STEP_FROM_SP : STEP_FROM_FP);
	return find_slot(row, row->return_register, &step->return_slot) &&
	       (!saves_fp || find_slot(row, UNWIND_FP, &step->fp_slot));
}

void cache_add_step(struct unwind_cache *cache, uintptr_t return_address, const struct row *row)
{
	struct step step = { .return_address = return_address };

	if (reduce_to_step(row, &step))
		*step_to_replace(cache, return_address) = step;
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
				  uintptr_t pc, struct cached_row *cached)
{
	const struct unwind_table *table = &module->eh_frame;
	struct unwind_cache *cache = walker->cache;
	struct fde fde;

	if (!cfi_find_fde(table, pc, &fde)) {
		table = &module->debug_frame;
		if (!cfi_find_fde(table, pc, &fde))
			return row_of_kind(cache, ROW_MISSING);
	}
	if (cfi_find_row(table, &fde, pc, &cache->scratch, &cached->row, &cached->range))
		return &cached->row;
	cached->range.end = 0;
	return row_of_kind(cache, ROW_CORRUPT);
}

const struct row *walker_row(struct walker *walker, const struct frame *frame)
{
	const struct unwind_target *target = walker->target;
	struct unwind_cache *cache = walker->cache;
	uintptr_t pc = frame_instruction(frame);
	/* Neighbouring instructions mostly share a row, so they share a place. */
	struct cached_row *cached = &cache->rows[(pc >> 6 ^ pc >> 13) % ROW_COUNT];

	if (pc >= cached->range.start && pc < cached->range.end)
		return &cached->row;

	const struct landmark *mark = find_landmark(walker, frame);
	if (mark) {
		cache->uncached.cfa_offset = mark->context_offset;
		return row_of_kind(cache, mark->row_kind);
	}
	const struct unwind_module *module = target->find_module(target->context, pc);
	return module ? read_row(walker, module, pc, cached) : row_of_kind(cache, ROW_NO_MODULE);
}
