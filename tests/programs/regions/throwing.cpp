// Exceptions through instrumented functions and scoped regions.
#include <scorep/SCOREP_User.h>

#include <stdexcept>

#include "regions/timing.h"

namespace solver
{
KEPT void thrower(int)
{
	throw std::runtime_error("thrown");
}

KEPT void passed(int value)
{
	tarry::scope scope("scoped");
	thrower(value);
}

KEPT int after(int value)
{
	OPAQUE(value);
	return value;
}

KEPT double after(double value)
{
	SCOREP_USER_REGION("by macro", SCOREP_USER_REGION_TYPE_COMMON)
	return value;
}
} // namespace solver

int main()
{
	for (int i = 0; i < 7; i++) {
		try {
			solver::passed(i);
		} catch (const std::exception &) {
			solver::after(i);
		}
		solver::after(0.5 * i);
	}
}
