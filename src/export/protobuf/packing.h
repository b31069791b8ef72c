/* Messages of one type that follow each other read as one, with their repeated fields joined. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/text_buffer.h"

void pack(text_buffer *bytes, const ProtobufCMessage *message);

/*
 * Appends `message` as field `number`, which is below 16, of a message around it. Packing that
 * outer message would visit all of its fields, and size this one twice.
 */
void pack_as_field(text_buffer *bytes, unsigned number, const ProtobufCMessage *message,
		   size_t size_bound);
