// What can befall functions that count themselves: virtual calls, exceptions, frames that vary in
// size, and a pause that another thread begins.
#include <tarry/regions.h>

#include <alloca.h>
#include <thread>

#include "regions/timing.h"

KEPT long leaf(long value)
{
	OPAQUE(value);
	return value;
}

struct shape {
	virtual long area(long round) const = 0;
};

struct square : shape {
	KEPT long area(long round) const override
	{
		void *room = alloca(16 + round % 5 * 1000);
		OPAQUE(room);
		return leaf(round) + 1;
	}
};

struct circle : shape {
	KEPT long area(long round) const override
	{
		if (round % 100 == 0)
			throw round;
		return leaf(round) + 1;
	}
};

KEPT long measure(const shape &any, long round)
{
	return any.area(round) + 1;
}

int main()
{
	for (long round = 0; round < 300000; round++) {
		if (round == 100000 || round == 200000)
			std::thread([&] {
				round == 100000 ? tarry_pause() : tarry_resume();
			}).join();
		try {
			measure(square(), round);
			measure(circle(), round);
		} catch (long) {
			leaf(round);
		}
	}
}
