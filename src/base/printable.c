#include "base/printable.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

struct character {
	uint32_t code; /* 0 for a byte that starts no character */
	unsigned size;
};

/* mbrtowc() would follow the user's locale, but names are UTF-8 in any. */
static struct character decode(const char *text)
{
	static const uint32_t least_by_size[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	const struct character invalid = { 0, 1 };

	if (bytes[0] < 0x80)
		return (struct character){ bytes[0], 1 };
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return invalid;

	unsigned size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t code = bytes[0] & (0x7f >> size);
	for (unsigned i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return invalid;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least_by_size[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return invalid;
	return (struct character){ code, size };
}

static bool is_harmless(uint32_t code)
{
	bool controls = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool breaks_xml = code == 0xfffe || code == 0xffff;

	return !controls && !moves_text && !breaks_xml;
}

static size_t character_width(uint32_t code)
{
	static locale_t unicode;

	if (code < 0x80)
		return 1;
	if (!unicode)
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t previous = uselocale(unicode);
	int width = wcwidth(code);
	uselocale(previous);
	return width < 0 ? 1 : width;
}

void buffer_add_printable(text_buffer *buffer, const char *text)
{
	const char *pending = text;

	while (*text) {
		struct character character = decode(text);
		if (unlikely(!is_harmless(character.code))) {
			buffer_add(buffer, pending, text - pending);
			vector_push(buffer, '?');
			pending = text + character.size;
		}
		text += character.size;
	}
	buffer_add(buffer, pending, text - pending);
}

size_t printable_width(const char *text, size_t size)
{
	size_t width = 0;

	for (size_t at = 0; at < size;) {
		struct character character = decode(text + at);
		width += character_width(character.code);
		at += character.size;
	}
	return width;
}

size_t printable_prefix(const char *text, size_t width)
{
	size_t at = 0;

	while (text[at]) {
		struct character character = decode(text + at);
		if (character_width(character.code) > width)
			break;
		width -= character_width(character.code);
		at += character.size;
	}
	return at;
}
