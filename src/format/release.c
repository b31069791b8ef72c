#include "format/release.h"

#include <inttypes.h>

const char this_release[] = TARRY_VERSION;

struct error *newer_format(uint64_t version, const char *release, unsigned highest_known)
{
	return error_new("it has format %" PRIu64 ", from tarry %s, but tarry %s reads formats up "
			 "to %u: use a newer tarry",
			 version, *release ? release : "of unknown age", this_release,
			 highest_known);
}
