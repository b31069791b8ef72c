/*
 * What the page is given, as one block of bytes: the size of a header, the header in JSON, and the
 * arrays that it lists. viewer/pack.js reads it.
 */
#pragma once

#include <jansson.h>

#include "base/text_buffer.h"

/* All zero is empty. */
struct pack {
	json_t *values, *arrays;
	text_buffer bytes;
};

void pack_release(struct pack *pack);

/* Takes over the reference. */
void pack_value(struct pack *pack, const char *name, json_t *value);

/* A JSON string of any bytes, made printable; NULL gives null. */
json_t *printable_json(const char *text);

/* These give room for the array, which holds until the next one is added. */
uint8_t *pack_bytes(struct pack *pack, const char *name, size_t count);
float *pack_floats(struct pack *pack, const char *name, size_t count);
double *pack_doubles(struct pack *pack, const char *name, size_t count);

/* Numbers of 32 bits that lie `stride` bytes apart. They go as differences, which compress. */
void pack_ids(struct pack *pack, const char *name, const void *rows, size_t offset, size_t stride,
	      size_t count);

#define PACK_MEMBER(pack, name, vector, member)                                               \
	pack_ids(pack, name, (vector)->items, offsetof(__typeof__(*(vector)->items), member), \
		 sizeof *(vector)->items, (vector)->count)

static inline void pack_id_array(struct pack *pack, const char *name, const uint32_t *ids,
				 size_t count)
{
	pack_ids(pack, name, ids, 0, sizeof *ids, count);
}

/* Adds printable text, but for its tabs, to a list for pack_texts(). */
void texts_add(text_buffer *texts, const char *text);
void pack_texts(struct pack *pack, const char *name, const text_buffer *texts);

/* The caller releases the bytes. */
text_buffer pack_finish(struct pack *pack);
