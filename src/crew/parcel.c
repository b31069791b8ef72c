#include "crew/parcel.h"

#include <errno.h>
#include <string.h>

#include "crew/crew.h"

void parcel_fail(const struct parcel *parcel)
{
	crew_fail(parcel->crew,
		  error_errno("cannot %s %s", parcel->is_incoming ? "read" : "write to",
			      parcel->crew->parent));
}

void parcel_bytes(struct parcel *parcel, void *bytes, size_t size)
{
	errno = EIO; /* for a file that is too short */
	if (size && !(parcel->is_incoming ? fread_unlocked(bytes, size, 1, parcel->stream)
					  : fwrite_unlocked(bytes, size, 1, parcel->stream)))
		parcel_fail(parcel);
}

void parcel_items(struct parcel *parcel, void *vector, size_t item_size)
{
	VECTOR(void) any;

	memcpy(&any, vector, sizeof any);
	parcel_value(parcel, &any.count);
	if (parcel->is_incoming) {
		any.capacity = any.count;
		any.items = any.count ? reallocate(NULL, any.count, item_size) : NULL;
		memcpy(vector, &any, sizeof any);
	}
	parcel_bytes(parcel, any.items, any.count * item_size);
}

void parcel_map(struct parcel *parcel, struct map *map)
{
	VECTOR(struct map_entry) entries = { map->entries, map->capacity };

	parcel_value(parcel, &map->count);
	parcel_vector(parcel, &entries);
	map->entries = entries.items;
	map->capacity = entries.count;
}

void parcel_text(struct parcel *parcel, char **text)
{
	VECTOR(char) letters = { 0 };

	if (!parcel->is_incoming && *text)
		letters = (__typeof__(letters)){ *text, strlen(*text) + 1 };
	parcel_vector(parcel, &letters);
	*text = letters.items;
}

void parcel_error(struct parcel *parcel, struct error **err)
{
	scoped(free_pointer) char *message =
		!parcel->is_incoming && *err ? text_copy(error_message(*err)) : NULL;

	parcel_text(parcel, &message);
	if (parcel->is_incoming)
		*err = message ? error_new("%s", message) : NULL;
}

uintptr_t parcel_shift(struct parcel *parcel, const void *base)
{
	uintptr_t senders = (uintptr_t)base;

	parcel_value(parcel, &senders);
	return (uintptr_t)base - senders;
}
