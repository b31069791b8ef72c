/*
 * NVTX ranges as named regions. NVTX looks for a tool in the library that a variable names, and
 * lets that fill its tables of functions. The few declarations here follow its binary interface.
 */
#include <wchar.h>

#include "runtime/core/hook.h"
#include "runtime/core/threads.h"
#include "runtime/regions/named.h"
#include "runtime/regions/open_regions.h"

enum message_type {
	MESSAGE_BYTES = 1,
	MESSAGE_WIDE = 2,
	MESSAGE_REGISTERED = 3
};

struct attributes {
	uint32_t unused[8];
	int32_t message_type;
	const void *message;
};

typedef void any_function(void);

struct callbacks {
	size_t size;
	int (*get_table)(int module, any_function ****table, unsigned *count);
};

/* The number of pushed ranges, which is what a push or pop returns. */
static __thread int level __attribute__((tls_model("initial-exec")));

#define HERE (uintptr_t) __builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()

static struct tarry_name *of_bytes(const char *text)
{
	text = text && *text ? text : "<unnamed range>";
	return name_find(text, __builtin_strlen(text), NULL);
}

/* In UTF-8, whatever the program's locale is. */
static struct tarry_name *of_wide(const wchar_t *wide)
{
	char text[NAME_SIZE_LIMIT + 4], *at = text;

	for (; wide && *wide && at < text + NAME_SIZE_LIMIT; wide++) {
		uint32_t code = *wide & 0x1fffff;
		int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
		*at++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
		while (more--)
			*at++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	}
	*at = '\0';
	return of_bytes(text);
}

static struct tarry_name *of_attributes(const struct attributes *attributes)
{
	int type = attributes ? attributes->message_type : 0;

	if (type == MESSAGE_REGISTERED && attributes->message)
		return (struct tarry_name *)attributes->message;
	if (type == MESSAGE_WIDE)
		return of_wide(attributes->message);
	return of_bytes(type == MESSAGE_BYTES ? attributes->message : NULL);
}

/* A pushed range is owned by its domain, which is NULL or a name; a started one by an odd id. */
static ALWAYS_INLINE int push(const void *domain, struct tarry_name *name)
{
	named_begin_owned(name, domain, HERE);
	return level++;
}

static ALWAYS_INLINE uint64_t start(struct tarry_name *name)
{
	static _Atomic uint64_t count;
	uint64_t id = 2 * count++ + 1;

	named_begin_owned(name, (const void *)(uintptr_t)id, HERE);
	return id;
}

static int domain_pop(const void *domain)
{
	static atomic_bool has_told;

	if (!named_end_owned(domain, HERE) && !process.is_forked &&
	    !atomic_exchange(&has_told, true))
		thread_note("An NVTX range was popped where none was open; that pop was ignored.");
	return level ? --level : -1;
}

static void domain_end(const void *domain UNUSED, uint64_t id)
{
	if (id % 2 && !named_end_owned((const void *)(uintptr_t)id, HERE))
		range_end_elsewhere((const void *)(uintptr_t)id);
}

static int pop(void)
{
	return domain_pop(NULL);
}

static void end(uint64_t id)
{
	domain_end(NULL, id);
}

static int domain_push(const void *domain, const struct attributes *attributes)
{
	return push(domain, of_attributes(attributes));
}

static uint64_t domain_start(const void *domain UNUSED, const struct attributes *attributes)
{
	return start(of_attributes(attributes));
}

#define WITH_MESSAGE(kind, type)                          \
	static int push_##kind(const type *message)       \
	{                                                 \
		return push(NULL, of_##kind(message));    \
	}                                                 \
	static uint64_t start_##kind(const type *message) \
	{                                                 \
		return start(of_##kind(message));         \
	}
WITH_MESSAGE(attributes, struct attributes)
WITH_MESSAGE(bytes, char)
WITH_MESSAGE(wide, wchar_t)

static struct tarry_name *register_bytes(const void *domain UNUSED, const char *text)
{
	return of_bytes(text);
}

static struct tarry_name *register_wide(const void *domain UNUSED, const wchar_t *text)
{
	return of_wide(text);
}

enum {
	CORE = 1,
	DOMAINS = 5
};

#define ROW(module, index, function)                      \
	{                                                 \
		module, index, (any_function *)(function) \
	}
static const struct {
	int module;
	unsigned index;
	any_function *function;
} rows[] = {
	ROW(CORE, 4, start_attributes),	  ROW(CORE, 5, start_bytes),
	ROW(CORE, 6, start_wide),	  ROW(CORE, 7, end),
	ROW(CORE, 8, push_attributes),	  ROW(CORE, 9, push_bytes),
	ROW(CORE, 10, push_wide),	  ROW(CORE, 11, pop),
	ROW(DOMAINS, 2, domain_start),	  ROW(DOMAINS, 3, domain_end),
	ROW(DOMAINS, 4, domain_push),	  ROW(DOMAINS, 5, domain_pop),
	ROW(DOMAINS, 10, register_bytes), ROW(DOMAINS, 11, register_wide),
	ROW(DOMAINS, 12, of_bytes),	  ROW(DOMAINS, 13, of_wide),
};

EXPORTED int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id))
{
	const struct callbacks *callbacks = get_export_table(1);

	for (size_t i = 0; callbacks && i < COUNT_OF(rows); i++) {
		any_function ***table = NULL;
		unsigned count = 0;
		if (callbacks->get_table(rows[i].module, &table, &count) &&
		    rows[i].index <= count && table[rows[i].index])
			*table[rows[i].index] = rows[i].function;
	}
	return callbacks != NULL;
}
