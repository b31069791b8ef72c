#include "runtime/regions/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "runtime/core/lasting.h"
#include "runtime/regions/filters.h"
#include "runtime/signal/memory.h"

enum {
	BUCKET_COUNT = 4096,
	NAME_LIMIT = 20000 /* each costs memory and call paths, and a program can make them up */
};

static struct tarry_name *_Atomic buckets[BUCKET_COUNT];
static _Atomic uint32_t name_count;

static struct tarry_name *find_from(struct tarry_name *name, uint64_t hash)
{
	while (name && name->hash != hash)
		name = name->next;
	return name;
}

static struct tarry_name *add(const char *text, size_t length, uint64_t hash, const char *file)
{
	struct tarry_name *_Atomic *bucket = &buckets[hash % BUCKET_COUNT];
	struct tarry_name *name = lasting_allocate(sizeof *name + length + 1), *rival;
	KEEP_ERRNO;

	if (!name)
		return NULL;
	*name = (struct tarry_name){
		*bucket, hash, { name->text, PATH_REGION }, { name->text, PATH_METRIC }
	};
	*(char *)mempcpy(name->text, text, length) = '\0';
	name->is_excluded = filters_exclude((struct filter_subject){ file, name->text });
	name_count++;
	while (!(rival = find_from(name->next, hash)) &&
	       !atomic_compare_exchange_weak(bucket, &name->next, name))
		continue;
	return rival ?: name;
}

/* Past the limit, `other` stands for a new name, unless it is NULL. */
static struct tarry_name *find(const char *text, size_t length, const char *file, const char *other)
{
	length = MIN(length, NAME_SIZE_LIMIT);

	uint64_t hash = hash_bytes(0, text, length);
	struct tarry_name *name = find_from(buckets[hash % BUCKET_COUNT], hash);
	if (likely(name))
		return name;
	return other && name_count >= NAME_LIMIT ? find(other, strlen(other), NULL, NULL)
						 : add(text, length, hash, file);
}

struct tarry_name *name_find(const char *text, size_t length, const char *file)
{
	return find(text, length, file, "<further names>");
}

struct tarry_name *name_with_value(const struct tarry_name *name, int type, const void *value,
				   size_t size)
{
	char text[NAME_SIZE_LIMIT + 1];
	KEEP_ERRNO;

	if (type == TARRY_INT64)
		snprintf(text, sizeof text, "%.256s=%" PRId64, name->text, *(const int64_t *)value);
	else if (type == TARRY_UINT64)
		snprintf(text, sizeof text, "%.256s=%" PRIu64, name->text,
			 *(const uint64_t *)value);
	else
		snprintf(text, sizeof text, "%.256s=%.*s", name->text,
			 (int)MIN(size, NAME_SIZE_LIMIT), size ? (const char *)value : "");
	return find(text, strlen(text), NULL, "<further values>");
}
