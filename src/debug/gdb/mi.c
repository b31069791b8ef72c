#include "debug/gdb/mi.h"

#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

enum {
	DEPTH_LIMIT = 32
};

static char parse_escape(const char **at)
{
	static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
	const char *letter = strchr(letters, **at);
	unsigned code = 0;

	if (**at < '0' || **at > '7') {
		++*at;
		return letter ? meanings[letter - letters] : (*at)[-1];
	}
	for (int digits = 0; digits < 3 && **at >= '0' && **at <= '7'; digits++)
		code = code * 8 + (*(*at)++ - '0');
	return (char)(code & UINT8_MAX ? code : '?');
}

static char *parse_string(const char **at)
{
	text_buffer text = { 0 };

	for (++*at; **at && **at != '"';) {
		char next = *(*at)++;
		vector_push(&text, next == '\\' && **at ? parse_escape(at) : next);
	}
	*at += **at == '"';
	return buffer_text(&text);
}

static char *parse_name(const char **at)
{
	size_t length = strspn(*at, NAME_CHARACTERS);

	*at += length;
	return length ? text_format("%.*s", (int)length, *at - length) : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it */
static void parse_items(struct mi_value *parent, const char **at, int depth)
{
	while (**at && depth < DEPTH_LIMIT) {
		struct mi_value item = { parse_name(at) };

		*at += **at == '=';
		if (**at == '"') {
			item.text = parse_string(at);
		} else if (**at == '{' || **at == '[') {
			++*at;
			if (**at != '}' && **at != ']')
				parse_items(&item, at, depth + 1);
			*at += **at == '}' || **at == ']';
		}
		vector_push(&parent->items, item);
		if (**at != ',')
			return;
		++*at;
	}
}

struct mi_record mi_parse(const char *line)
{
	struct mi_record record = { strtoull(line, NULL, 10) };
	const char *at = line + strspn(line, "0123456789");

	if (!*at || !strchr("^*=~&", *at))
		return (struct mi_record){ 0 };
	record.kind = *at++;
	if (record.kind == '~' || record.kind == '&') {
		record.value.text = *at == '"' ? parse_string(&at) : text_copy("");
		return record;
	}
	record.value.name = parse_name(&at) ?: text_copy("");
	if (*at++ == ',')
		parse_items(&record.value, &at, 0);
	return record;
}

static void value_release(struct mi_value *value) /* NOLINT(misc-no-recursion) */
{
	vector_each(item, &value->items)
		value_release(item);
	vector_release(&value->items);
	free(value->name);
	free(value->text);
}

void mi_release(struct mi_record *record)
{
	value_release(&record->value);
	*record = (struct mi_record){ 0 };
}

const struct mi_value *mi_find(const struct mi_value *value, const char *name)
{
	static const struct mi_value nothing;

	vector_each(item, &value->items)
		if (item->name && strcmp(item->name, name) == 0)
			return item;
	return &nothing;
}

const char *mi_text(const struct mi_value *value, const char *name)
{
	return mi_find(value, name)->text ?: "";
}

void mi_quote(text_buffer *command, const char *text)
{
	vector_push(command, '"');
	for (; *text; text++)
		if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ')
			buffer_add_format(command, "\\%03o", *text);
		else
			vector_push(command, *text);
	vector_push(command, '"');
}
