/* The inner loop of a walk, over the cached steps. */
#include "unwind/arch.h"
#include "unwind/lookup.h"

/* Hides a value's origin, so that a load adds up its own address instead of waiting for a sum. */
static ALWAYS_INLINE uintptr_t opaque(uintptr_t value)
{
	__asm__("" : "+r"(value));
	return value;
}

static ALWAYS_INLINE const struct step *find_step(struct unwind_cache *cache, uintptr_t pc,
						  intptr_t *slot_offset)
{
	size_t home = step_home(pc);
	const struct step *step = step_at(cache, opaque(home), 0);

	*slot_offset = step_at(cache, home, 0)->slot_offset;
	for (size_t way = 1; unlikely(step->return_address != pc); way++) {
		if (way == CACHE_WAYS)
			return NULL;
		step = step_at(cache, home, way);
		*slot_offset = step->slot_offset;
	}
	return step;
}

/*
 * A sample finds the processor's caches cold, and each step would wait for the one before. Most of
 * its path is usually that of the last sample, whose steps can be fetched ahead: the first few
 * before the walk, and the rest while it waits for its own loads.
 */
enum {
	TRAIL_HEAD = 16,
	TRAIL_STRIDE = 4
};

static ALWAYS_INLINE void prefetch_steps(struct unwind_cache *cache, size_t first, size_t count)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(step_at(cache, cache->trail[first + i], 0));
}

static ALWAYS_INLINE bool take_steps(struct walker *walker, struct frame *frame, bool logging)
{
	struct unwind_walk *walk = walker->walk;
	struct unwind_cache *cache = walker->cache;
	uintptr_t *first = walk->frames + walk->count, *out = first;
	uintptr_t *end = walk->frames + walk->capacity;
	const struct unwind_target *target = walker->target;
	uintptr_t low = target->stack_low, high = target->stack_high - WORD;
	uintptr_t span = (target->stack_end ? MIN(target->stack_end, high) : high) - low;
	uintptr_t pc = frame_instruction(frame) + 1, sp = frame_sp(frame);
	bool fp_is_saved = frame->known & frame->saved & UNWIND_BIT(UNWIND_FP);
	uintptr_t fp_address = fp_is_saved ? frame->word[UNWIND_FP] : 0;
	size_t fetched = TRAIL_HEAD;
	const struct step *step;
	intptr_t offset;

	if (!on_stack(target, sp))
		return false;
	step = frame->interrupted ? cache_row_step(cache, frame->pc)
				  : find_step(cache, pc, &offset);
	offset = step ? step->slot_offset : 0;
	for (; likely(step && out < end); step = find_step(cache, pc, &offset)) {
		uintptr_t base = sp;

		if (unlikely(step->kind != STEP_FROM_SP)) {
			if (step->kind == STEP_ROOT) {
				*out++ = pc - 1;
				walk->count = out - walk->frames;
				return true;
			}
			if (step->kind == STEP_EMPTY || !fp_address ||
			    !can_read_directly(walker, fp_address))
				break;
			base = *(const any_word *)fp_address;
			if (logging)
				walker_log(walker, (const uintptr_t *)fp_address, base);
			if (base % WORD || base < sp)
				break;
		}
		uintptr_t slot = opaque(base) + offset;
		if (unlikely(slot - low > span))
			break;
		if (!logging && fetched < cache->trail_length) {
			prefetch_steps(cache, fetched, TRAIL_STRIDE);
			fetched += TRAIL_STRIDE;
		}
		if (!logging)
			cache->trail[(size_t)(out - first) % COUNT_OF(cache->trail)] =
				step_home(pc);
		*out++ = pc - 1;
		pc = *(const any_word *)(base + offset);
		if (logging)
			walker_log(walker, (const uintptr_t *)slot, pc);
		pc = arch_strip(pc);
		sp = slot + (intptr_t)step->cfa_words * WORD;
		fp_address = step->fp_words ? slot + (intptr_t)step->fp_words * WORD : fp_address;
	}

	if (out > first) {
		walker->dropped_registers = true;
		walk->count = out - walk->frames;
		frame->pc = pc;
		frame->interrupted = false;
		frame->known = 0;
		frame_set_value(frame, UNWIND_SP, sp);
		if (fp_address)
			frame_set_saved(frame, UNWIND_FP, fp_address);
	}
	return false;
}

/* Functions of their own, so that each loop has all the processor's registers. */
static __attribute__((noinline)) bool take_steps_logging(struct walker *walker, struct frame *frame)
{
	return take_steps(walker, frame, true);
}

static __attribute__((noinline)) bool take_steps_silently(struct walker *walker,
							  struct frame *frame)
{
	return take_steps(walker, frame, false);
}

bool walker_take_steps(struct walker *walker, struct frame *frame)
{
	return walker->walk->input_capacity ? take_steps_logging(walker, frame)
					    : take_steps_silently(walker, frame);
}

void cache_prefetch_trail(struct unwind_cache *cache)
{
	prefetch_steps(cache, 0, TRAIL_HEAD);
}
