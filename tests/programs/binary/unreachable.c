/* No loop, though the code after the call in give_up() jumps back. */
void report(int code);
void wait_for(int *lock);
int work(int value);

static inline __attribute__((noreturn, always_inline)) void give_up(int code)
{
	report(code);
	__builtin_unreachable();
}

int guarded(int *lock, int value)
{
	if (__builtin_expect_with_probability(*lock, 0, 1))
		wait_for(lock);
	value = work(value);
	if (value < 0)
		give_up(value);
	return work(value) + 1;
}
