#include "view/pack.h"

#include <string.h>

#include "base/printable.h"

enum {
	ALIGNMENT = sizeof(double)
};

void pack_release(struct pack *pack)
{
	json_decref(take(&pack->values));
	json_decref(take(&pack->arrays));
	vector_release(&pack->bytes);
}

static void set_member(json_t **object, const char *name, json_t *value)
{
	*object = *object ?: json_object();
	json_object_set_new(*object, name, value);
}

void pack_value(struct pack *pack, const char *name, json_t *value)
{
	set_member(&pack->values, name, value);
}

json_t *printable_json(const char *text)
{
	scoped(vector_release) text_buffer printable = { 0 };

	if (!text)
		return json_null();
	buffer_add_printable(&printable, text);
	return json_string_nocheck(buffer_text(&printable));
}

static void *add_array(struct pack *pack, const char *name, const char *type, size_t count,
		       size_t item_size)
{
	size_t offset = roundup(pack->bytes.count, ALIGNMENT);

	set_member(&pack->arrays, name,
		   json_pack("[sII]", type, (json_int_t)offset, (json_int_t)count));
	vector_reserve(&pack->bytes, 1);
	vector_extend(&pack->bytes, offset + count * item_size);
	return pack->bytes.items + offset;
}

uint8_t *pack_bytes(struct pack *pack, const char *name, size_t count)
{
	return add_array(pack, name, "bytes", count, 1);
}

float *pack_floats(struct pack *pack, const char *name, size_t count)
{
	return add_array(pack, name, "floats", count, sizeof(float));
}

double *pack_doubles(struct pack *pack, const char *name, size_t count)
{
	return add_array(pack, name, "doubles", count, sizeof(double));
}

void pack_ids(struct pack *pack, const char *name, const void *rows, size_t offset, size_t stride,
	      size_t count)
{
	uint32_t *differences = add_array(pack, name, "ids", count, sizeof *differences);
	uint32_t previous = 0, id;

	for (size_t i = 0; i < count; i++, previous = id) {
		memcpy(&id, (const char *)rows + i * stride + offset, sizeof id);
		differences[i] = id - previous;
	}
}

void texts_add(text_buffer *texts, const char *text)
{
	for (const char *tab; (tab = strchr(text, '\t')); text = tab + 1) {
		scoped(free_pointer) char *piece = text_format("%.*s", (int)(tab - text), text);
		buffer_add_printable(texts, piece);
		vector_push(texts, '\t');
	}
	buffer_add_printable(texts, text);
	vector_push(texts, '\n');
}

void pack_texts(struct pack *pack, const char *name, const text_buffer *texts)
{
	char *bytes = add_array(pack, name, "texts", texts->count, 1);

	if (texts->count)
		memcpy(bytes, texts->items, texts->count);
}

text_buffer pack_finish(struct pack *pack)
{
	json_auto_t *header = json_pack("{sO?sO?}", "values", pack->values, "arrays", pack->arrays);
	scoped(free_pointer) char *text =
		json_dumps(header, JSON_COMPACT | JSON_REAL_PRECISION(12));
	uint32_t size = strlen(text);
	text_buffer whole = { 0 };

	buffer_add(&whole, (const char *)&size, sizeof size);
	buffer_add(&whole, text, size);
	vector_extend(&whole, roundup(whole.count, ALIGNMENT));
	if (pack->bytes.count)
		buffer_add(&whole, pack->bytes.items, pack->bytes.count);
	return whole;
}
