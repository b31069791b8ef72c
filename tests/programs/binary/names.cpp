/* Functions that exist both inlined and on their own. */
#include <stdexcept>
#include <string>

volatile int sink;

#define BOTH __attribute__((always_inline, used)) inline

namespace outer
{
template <typename T> struct Box {
	BOTH long put(T value) const
	{
		return sink = value;
	}
};

namespace
{
struct Hidden {
	static BOTH void touch(int value)
	{
		sink = value;
	}
};
} // namespace

static BOTH void local(int value)
{
	sink += value;
}

template <typename T> BOTH T twice(T value)
{
	return sink = 2 * value;
}

std::string tagged()
{
	return "text";
}
} // namespace outer

__attribute__((noinline)) void may_throw(int value)
{
	if (value == sink)
		throw std::runtime_error("equal");
}

/* The only way round this loop is through the handler. */
extern "C" void retry(int value)
{
	for (;;)
		try {
			return may_throw(value);
		} catch (const std::runtime_error &) {
			sink++;
		}
}

extern "C" void two_lambdas(int value)
{
	[&] { sink += value; }();
	[&] { sink *= value; }();
}

int main(int argc, char **)
{
	outer::Box<int>().put(argc);
	outer::Hidden::touch(argc);
	outer::local(argc);
	outer::twice(argc);
}
