/* The linker drops `unused`, whose lines then lie from address 0 to beyond the real code. */
volatile int sink;

#define TEN(statement)                                                                            \
	statement statement statement statement statement statement statement statement statement \
		statement

static inline __attribute__((always_inline)) void step(void)
{
	sink++;
	sink--;
}

void unused(void)
{
	TEN(TEN(TEN(step();)))
}

int main(void)
{
	return TEN(sink +) 0;
}
