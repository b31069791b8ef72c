#include "import/xml/xml.h"

#include <errno.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <string.h>

#include "base/text_buffer.h"
#include "import/bounds.h"

enum {
	CHUNK_SIZE = 1 << 14,
	/* libxml2 compares each attribute of a tag with every other. */
	ATTRIBUTE_LIMIT = 1 << 12,
	/* It looks for each name's prefix among all namespaces in scope. */
	NAMESPACE_LIMIT = 1 << 11,
	/* It looks through an unfinished tag or comment again for each chunk. */
	TAG_SIZE_LIMIT = 1 << 22,
};

/* libxml2 gives each attribute as this many pointers. */
enum {
	ATTRIBUTE_NAME = 0,
	ATTRIBUTE_VALUE = 3,
	ATTRIBUTE_VALUE_END,
	ATTRIBUTE_FIELDS
};

struct open_element {
	const char *name; /* lives in the library's dictionary */
	int namespaces_in_scope;
};

struct parser {
	const struct xml_handler *handler;
	void *context;
	xmlParserCtxtPtr library;
	VECTOR(struct open_element) open;
	text_buffer text;
	size_t pending_bytes, pending_attributes; /* at most, in the tag that is not yet whole */
	struct error *failure;
};

static void keep_first_failure(struct parser *parser, struct error *failure)
{
	if (parser->failure)
		error_free(failure);
	else
		parser->failure =
			error_wrap(failure, "line %d", xmlSAX2GetLineNumber(parser->library));
}

static void fail(struct parser *parser, struct error *failure)
{
	if (!failure)
		return;
	keep_first_failure(parser, failure);
	xmlStopParser(parser->library);
}

static struct open_element innermost(const struct parser *parser)
{
	return parser->open.count ? parser->open.items[parser->open.count - 1]
				  : (struct open_element){ "", 0 };
}

static void note_progress(struct parser *parser)
{
	parser->pending_bytes = parser->pending_attributes = 0;
}

static void on_open(void *context, const xmlChar *name, const xmlChar *prefix UNUSED,
		    const xmlChar *uri UNUSED, int namespace_count,
		    const xmlChar **namespaces UNUSED, int attribute_count,
		    int defaulted_count UNUSED, const xmlChar **attributes)
{
	struct parser *parser = context;
	struct xml_element element = { (const char *)name, innermost(parser).name, attributes,
				       attribute_count };
	struct open_element opened = { element.name,
				       innermost(parser).namespaces_in_scope + namespace_count };

	note_progress(parser);
	parser->text.count = 0;
	vector_push(&parser->open, opened);
	if (parser->open.count > DEPTH_LIMIT)
		fail(parser, too_many("levels of nesting", DEPTH_LIMIT));
	else if (opened.namespaces_in_scope > NAMESPACE_LIMIT)
		fail(parser, too_many("XML namespaces", NAMESPACE_LIMIT));
	else
		fail(parser, parser->handler->open(parser->context, &element));
}

static void on_close(void *context, const xmlChar *name, const xmlChar *prefix UNUSED,
		     const xmlChar *uri UNUSED)
{
	struct parser *parser = context;

	note_progress(parser);
	parser->open.count--;
	struct xml_element element = { (const char *)name, innermost(parser).name,
				       .text = buffer_text(&parser->text) };
	fail(parser, parser->handler->close(parser->context, &element));
	parser->text.count = 0;
}

static void on_text(void *context, const xmlChar *text, int length)
{
	struct parser *parser = context;

	note_progress(parser);
	buffer_add(&parser->text, (const char *)text, length);
}

static void on_entity(void *context, const xmlChar *name, int type UNUSED,
		      const xmlChar *public_id UNUSED, const xmlChar *system_id UNUSED,
		      xmlChar *content UNUSED) // NOLINT(readability-non-const-parameter)
{
	fail(context, error_new("it declares the XML entity '%s', and tarry expands none", name));
}

/* Its default values would be copied to every element. */
static void on_attribute_list(void *context, const xmlChar *element, const xmlChar *name UNUSED,
			      int type UNUSED, int kind UNUSED, const xmlChar *value,
			      xmlEnumerationPtr choices)
{
	xmlFreeEnumeration(choices);
	if (value)
		fail(context,
		     error_new("its DTD gives defaults to '%s', and tarry reads no DTD", element));
}

static void on_error(void *context, xmlErrorPtr problem)
{
	const char *message = problem->message ? problem->message : "";

	/* Stopping the parser from here would free an input that it goes on to use. */
	if (problem->level >= XML_ERR_ERROR)
		keep_first_failure(context, error_new("the XML is damaged: %.*s",
						      (int)strcspn(message, "\n"), message));
}

static void feed(struct parser *parser, const char *chunk, size_t size, bool last)
{
	parser->pending_bytes += size;
	for (size_t i = 0; i < size; i++)
		parser->pending_attributes += chunk[i] == '=';
	if (parser->pending_bytes > TAG_SIZE_LIMIT)
		fail(parser, too_many("bytes in one XML tag", TAG_SIZE_LIMIT));
	else if (parser->pending_attributes > ATTRIBUTE_LIMIT + CHUNK_SIZE / strlen(" a=''"))
		fail(parser, too_many("attributes in one XML tag", ATTRIBUTE_LIMIT));
	else if (xmlParseChunk(parser->library, chunk, size, last))
		fail(parser, error_new("the XML is damaged"));
}

/* Text that has been converted to UTF-8 still declares what it was. */
static bool was_utf16(const char *bytes, size_t size)
{
	const char *end = memchr(bytes, '>', size);

	return end &&
	       (memmem(bytes, end - bytes, "UTF-16", 6) || memmem(bytes, end - bytes, "utf-16", 6));
}

struct error *xml_parse(const void *bytes, size_t size, const struct xml_handler *handler,
			void *context)
{
	/* Without callbacks that resolve entities or load a DTD, the library cannot do either. */
	xmlSAXHandler callbacks = { .initialized = XML_SAX2_MAGIC,
				    .startElementNs = on_open,
				    .endElementNs = on_close,
				    .characters = on_text,
				    .cdataBlock = on_text,
				    .entityDecl = on_entity,
				    .attributeDecl = on_attribute_list,
				    .serror = (xmlStructuredErrorFunc)on_error };
	struct parser parser = { handler, context };

	if (!size)
		return error_new("the XML is empty");
	parser.library = xmlCreatePushParserCtxt(&callbacks, &parser, NULL, 0, NULL);
	if (!parser.library)
		return error_new("cannot start the XML parser");
	/* NOENT resolves &amp; in attributes. HUGE allows call trees deeper than 256. */
	xmlCtxtUseOptions(parser.library,
			  XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE |
				  (was_utf16(bytes, size) ? XML_PARSE_IGNORE_ENC : 0));
	xmlSetStructuredErrorFunc(&parser, callbacks.serror);
	for (size_t at = 0; at < size && !parser.failure; at += CHUNK_SIZE)
		feed(&parser, (const char *)bytes + at, MIN(size - at, CHUNK_SIZE),
		     size - at <= CHUNK_SIZE);
	xmlSetStructuredErrorFunc(NULL, NULL);
	xmlFreeDoc(parser.library->myDoc);
	xmlFreeParserCtxt(parser.library);
	vector_release(&parser.open);
	vector_release(&parser.text);
	return parser.failure;
}

char *xml_attribute(const struct xml_element *element, const char *name)
{
	for (size_t i = 0; i < element->attribute_count; i++) {
		const char *const *field =
			(const char *const *)element->attributes + i * ATTRIBUTE_FIELDS;
		if (strcmp(field[ATTRIBUTE_NAME], name) != 0)
			continue;
		size_t length = field[ATTRIBUTE_VALUE_END] - field[ATTRIBUTE_VALUE];
		return memcpy(allocate(length + 1, 1), field[ATTRIBUTE_VALUE], length);
	}
	return text_copy("");
}

bool xml_integer(const char *text, int64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoll(text, &end, 10);
	return !errno && end > text && !end[strspn(end, " \t\r\n")];
}
