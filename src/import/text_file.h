/* Text inputs as people save them: perhaps compressed with gzip, perhaps in UTF-16. */
#pragma once

#include "base/file.h"

/* As mapped_file_open(), but it gives the text inside: unpacked, and in UTF-8 if it was UTF-16. */
struct error *text_file_open(struct mapped_file *file, const char *path);

/* Whether the name ends in `suffix`, or in that and ".gz". */
bool text_file_is_named(const char *path, const char *suffix);
