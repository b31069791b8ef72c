/*
 * A made-up process for the unwinder: one module whose code, CFI and stack are given byte by byte.
 * Nothing else can be read, and each part is an allocation of its own, so ASan sees any overrun.
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "unwind/unwind.h"

enum {
	FAKE_FUNCTIONS = 4,
	FAKE_FUNCTION_SIZE = 256,
	FAKE_CODE_SIZE = FAKE_FUNCTIONS * FAKE_FUNCTION_SIZE,
	FAKE_STACK_WORDS = 128,
	FAKE_MAX_FRAMES = 64,
};

struct fake_process {
	uint8_t *code, *cfi;
	uintptr_t *stack;
	size_t cfi_size;
	struct unwind_index_entry index[FAKE_FUNCTIONS];
	struct unwind_module module;
	struct unwind_target target;
	struct unwind_registers registers;
	struct unwind_cache cache;
	struct unwind_walk walk;
	uintptr_t frames[FAKE_MAX_FRAMES];
	struct unwind_input inputs[FAKE_MAX_FRAMES];
	size_t module_lookups;
};

static inline bool fake_read(void *context, uintptr_t address, void *out, size_t size)
{
	const struct fake_process *fake = context;
	size_t offset = address - (uintptr_t)fake->stack, limit = FAKE_STACK_WORDS * sizeof address;

	if (offset > limit || size > limit - offset)
		return false;
	memcpy(out, (const void *)address, size);
	return true;
}

static inline const struct unwind_module *fake_find_module(void *context, uintptr_t pc)
{
	struct fake_process *fake = context;

	fake->module_lookups++;
	return pc - (uintptr_t)fake->code < FAKE_CODE_SIZE ? &fake->module : NULL;
}

static inline uintptr_t fake_address(const struct fake_process *fake, int function, int offset)
{
	return (uintptr_t)fake->code + function * FAKE_FUNCTION_SIZE + offset;
}

static inline void fake_add_cfi(struct fake_process *fake, const void *bytes, size_t size)
{
	struct unwind_table *table = &fake->module.debug_frame;
	uint8_t *grown = realloc(fake->cfi, fake->cfi_size + size);

	if (!grown)
		abort();
	memcpy(grown + fake->cfi_size, bytes, size);
	fake->cfi_size += size;
	table->start = fake->cfi = grown;
	table->end = grown + fake->cfi_size;
	table->fde_base = (uintptr_t)grown;
}

/* Gives a function CFI that starts as on x86-64. Call it in the order of the functions. */
static inline void fake_describe(struct fake_process *fake, int function, const void *program,
				 size_t size)
{
	struct {
		uint32_t length, common_offset;
		uint64_t start, size;
	} fde = { 20 + size, 0, function * FAKE_FUNCTION_SIZE, FAKE_FUNCTION_SIZE };

	fake->index[fake->module.debug_frame.count++] =
		(struct unwind_index_entry){ (int32_t)fde.start, (int32_t)fake->cfi_size };
	fake_add_cfi(fake, &fde, sizeof fde);
	if (size)
		fake_add_cfi(fake, program, size);
}

/* Its code is all calls of two bytes, its stack all zero, and it is interrupted in function 0. */
static inline struct fake_process *fake_new(void)
{
	/* Code factor 1, data factor -8; the CFA is sp + 8, and the return address just below. */
	static const uint8_t common[] = { 14,
					  0,
					  0,
					  0,
					  0xff,
					  0xff,
					  0xff,
					  0xff,
					  1,
					  0,
					  1,
					  0x78,
					  UNWIND_LINK,
					  0x0c,
					  UNWIND_SP,
					  8,
					  0x80 | UNWIND_LINK,
					  1 };
	struct fake_process *fake = calloc(1, sizeof *fake);
	size_t stack_size = FAKE_STACK_WORDS * sizeof *fake->stack;

	if (!fake || !(fake->code = malloc(FAKE_CODE_SIZE)) ||
	    !(fake->stack = aligned_alloc(stack_size, stack_size)))
		abort();
	for (size_t i = 0; i < FAKE_CODE_SIZE; i++)
		fake->code[i] = i % 2 ? 0xd0 : 0xff;
	memset(fake->stack, 0, stack_size);

	uintptr_t code = (uintptr_t)fake->code, stack = (uintptr_t)fake->stack;
	fake->module.code[0] = (struct unwind_range){ code, code + FAKE_CODE_SIZE };
	fake->module.debug_frame = (struct unwind_table){ .entries = fake->index,
							  .pc_base = code,
							  .absolute_bias = code,
							  .is_debug_frame = true };
	fake_add_cfi(fake, common, sizeof common);
	fake->target = (struct unwind_target){ stack, stack + stack_size, fake_read,
					       fake_find_module, fake };
	fake->registers.pc = code + 16;
	fake->registers.value[UNWIND_SP] = stack;
	fake->registers.known = UNWIND_BIT(UNWIND_REGISTER_COUNT) - 1;
	fake->registers.interrupted = true;
	fake->walk = (struct unwind_walk){ .frames = fake->frames,
					   .capacity = FAKE_MAX_FRAMES,
					   .inputs = fake->inputs,
					   .input_capacity = FAKE_MAX_FRAMES };
	return fake;
}

static inline enum unwind_end fake_unwind(struct fake_process *fake)
{
	return unwind(&fake->registers, &fake->target, &fake->cache, &fake->walk);
}

static inline void fake_release(struct fake_process **fake)
{
	free((*fake)->code);
	free((*fake)->cfi);
	free((*fake)->stack);
	free(*fake);
}
