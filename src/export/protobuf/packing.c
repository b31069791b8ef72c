#include "export/protobuf/packing.h"

#include <string.h>

enum {
	LENGTH_DELIMITED = 2,
	LONGEST_VARINT = 10,
};

void pack(text_buffer *bytes, const ProtobufCMessage *message)
{
	vector_reserve(bytes, bytes->count + protobuf_c_message_get_packed_size(message));
	bytes->count += protobuf_c_message_pack(message, (uint8_t *)bytes->items + bytes->count);
}

void pack_as_field(text_buffer *bytes, unsigned number, const ProtobufCMessage *message,
		   size_t size_bound)
{
	vector_reserve(bytes, bytes->count + 1 + LONGEST_VARINT + size_bound);
	uint8_t *at = (uint8_t *)bytes->items + bytes->count, *body = at + 1 + LONGEST_VARINT;
	size_t size = protobuf_c_message_pack(message, body), rest = size;

	*at++ = number << 3 | LENGTH_DELIMITED;
	for (; rest >= 0x80; rest >>= 7)
		*at++ = rest | 0x80;
	*at++ = rest;
	memmove(at, body, size);
	bytes->count = at + size - (uint8_t *)bytes->items;
}
