/*
 * Streams an XML document to two callbacks. Nothing outside the document is ever opened: a DTD is
 * ignored, and a document that declares entities is refused.
 */
#pragma once

#include <string.h>

#include "base/error.h"

struct xml_element {
	const char *name;
	const char *parent; /* its name; "" for the root */
	/* When it opens: for xml_attribute(). */
	const unsigned char **attributes;
	size_t attribute_count;
	/* When it closes: the text since the previous tag. */
	const char *text;
};

struct xml_handler {
	struct error *(*open)(void *context, const struct xml_element *element);
	struct error *(*close)(void *context, const struct xml_element *element);
};

static inline bool xml_is(const struct xml_element *element, const char *name)
{
	return element->name[0] == name[0] && strcmp(element->name, name) == 0;
}

/* Stops at the first error, its own or a callback's, and adds the line to it. */
struct error *xml_parse(const void *bytes, size_t size, const struct xml_handler *handler,
			void *context);

/* The attribute's value, or "" if there is none. The caller frees it. */
char *xml_attribute(const struct xml_element *element, const char *name);

/* Reads a whole number, perhaps between blanks. Returns false if `text` is anything else. */
bool xml_integer(const char *text, int64_t *value);
