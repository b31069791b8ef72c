/* What passes between the processes that share the survey. These are for crew_ship(). */
#pragma once

#include "crew/parcel.h"
#include "import/native/experiment.h"

void ship_file(void *experiment, size_t index, struct parcel *parcel);
void ship_thread(void *experiment, size_t index, struct parcel *parcel);
