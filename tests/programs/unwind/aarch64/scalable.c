/* A subject for single_step on AArch64: frames whose size depends on the SVE vector length. */
#ifdef __ARM_FEATURE_SVE

#include <arm_sve.h>

static volatile int sink;

__attribute__((noinline)) void double_each(svint32_t *vector)
{
	*vector = svadd_x(svptrue_b32(), *vector, *vector);
}

__attribute__((noinline)) int nest(int depth)
{
	svint32_t vector = svdup_s32(depth ? nest(depth - 1) : 0);

	double_each(&vector);
	return (int)svaddv(svptrue_b32(), vector);
}

void subject(void)
{
	sink = nest(20);
}

#endif
