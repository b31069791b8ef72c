/* What the words in a Cube profile mean to tarry. */
#pragma once

#include "import/xml/cube_anchor.h"

/* NULL if values of that type hold no single number. */
const struct cube_type *cube_type_named(const char *name);

/* `*scale` turns a stored value into one of the unit. */
enum metric_unit cube_unit(const char *unit, const char *type, double *scale);

enum paradigm cube_paradigm(const char *paradigm, const char *role, const char *name);
enum frame_kind cube_frame_kind(const char *name, const char *role);
enum location_kind cube_location_kind(const char *type);
