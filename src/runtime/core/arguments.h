/* Preprocessor loops over the argument list of a row in functions.def. */
#pragma once

/* clang-format off */
#define ARITY(...) ARITY_(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define ARITY_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) count

/* F(1, first), F(2, second), ... */
#define EACH_ARGUMENT(F, ...) EACH_OF(ARITY(__VA_ARGS__), F, __VA_ARGS__)
#define EACH_OF(count, ...) EACH_OF_(count, __VA_ARGS__)
#define EACH_OF_(count, ...) EACH_##count(__VA_ARGS__, 0)
#define EACH_1(F, a, ...) F(1, a)
#define EACH_2(F, a, b, ...) EACH_1(F, a, 0), F(2, b)
#define EACH_3(F, a, b, c, ...) EACH_2(F, a, b, 0), F(3, c)
#define EACH_4(F, a, b, c, d, ...) EACH_3(F, a, b, c, 0), F(4, d)
#define EACH_5(F, a, b, c, d, e, ...) EACH_4(F, a, b, c, d, 0), F(5, e)
#define EACH_6(F, a, b, c, d, e, f, ...) EACH_5(F, a, b, c, d, e, 0), F(6, f)
#define EACH_7(F, a, b, c, d, e, f, g, ...) EACH_6(F, a, b, c, d, e, f, 0), F(7, g)
#define EACH_8(F, a, b, c, d, e, f, g, h, ...) EACH_7(F, a, b, c, d, e, f, g, 0), F(8, h)
#define EACH_9(F, a, b, c, d, e, f, g, h, i, ...) EACH_8(F, a, b, c, d, e, f, g, h, 0), F(9, i)
#define EACH_10(F, a, b, c, d, e, f, g, h, i, j, ...) \
	EACH_9(F, a, b, c, d, e, f, g, h, i, 0), F(10, j)
#define EACH_11(F, a, b, c, d, e, f, g, h, i, j, k, ...) \
	EACH_10(F, a, b, c, d, e, f, g, h, i, j, 0), F(11, k)
#define EACH_12(F, a, b, c, d, e, f, g, h, i, j, k, l, ...) \
	EACH_11(F, a, b, c, d, e, f, g, h, i, j, k, 0), F(12, l)
#define EACH_13(F, a, b, c, d, e, f, g, h, i, j, k, l, m, ...) \
	EACH_12(F, a, b, c, d, e, f, g, h, i, j, k, l, 0), F(13, m)
#define EACH_14(F, a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...) \
	EACH_13(F, a, b, c, d, e, f, g, h, i, j, k, l, m, 0), F(14, n)
/* clang-format on */
