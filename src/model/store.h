/* A result as a file. docs/result-format.md specifies it. */
#pragma once

#include <stdio.h>

#include "model/result.h"

enum {
	STORE_VERSION = 1
};

/* What a result was made from, as hashes that only their maker interprets. */
struct provenance {
	uint64_t data_stamp;  /* of the data files' names, sizes and times */
	uint64_t data_digest; /* of their names and contents */
	uint64_t recipe;      /* of the options and the program */
};

/* Whether these bytes start like a stored result of any version. */
bool store_recognises(const uint8_t *bytes, size_t size);

/* Whether it is one that only a later release can read. */
bool store_is_newer(const uint8_t *bytes, size_t size);

/* Write errors are left on the stream. */
void store_encode(FILE *stream, const struct result *result, const struct provenance *provenance);

/*
 * `result` is fresh from result_init(). After success every id in it is in range and it is
 * sealed, whatever the bytes were. After an error it can only be released.
 */
struct error *store_decode(const uint8_t *bytes, size_t size, struct result *result,
			   struct provenance *provenance);

/* The file appears whole or not at all. */
struct error *store_write(const char *path, const struct result *result,
			  const struct provenance *provenance);
struct error *store_read(const char *path, struct result *result, struct provenance *provenance);
