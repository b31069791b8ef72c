#include "model/short_name.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum {
	SPOKEN_LENGTH = 40
};

struct shortener {
	const char *at;
	char *text;
	size_t length;
	size_t scopes[2]; /* where the last scope and the one before it start in the text */
	size_t dotted[2]; /* the same for Java's */
	bool has_parameters;
};

static bool is_word_part(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static size_t word_length(const char *at)
{
	size_t length = 0;

	while (is_word_part(at[length]))
		length++;
	return length;
}

/* The length of "operator()", "operator<<=" and the like at `at`, or 0. */
static size_t operator_length(const char *at)
{
	const char *symbol = at + strlen("operator");

	if (*at != 'o' || !starts_with(at, "operator") || is_word_part(*symbol))
		return 0;
	if (starts_with(symbol, "()") || starts_with(symbol, "[]"))
		return symbol + 2 - at;
	if (*symbol == ' ')
		return symbol + strcspn(symbol, "(") - at;
	symbol += strspn(symbol, "<>=!+-*/%&|^~,");
	return symbol + starts_with(symbol, " <") - at;
}

/* The length of the bracketed text at `at`, or 0 if it never closes. */
static size_t group_length(const char *at)
{
	char open = *at, close = open == '(' ? ')' : open + 2;
	size_t depth = 0;

	for (const char *scan = at; *scan; scan++) {
		if (open == '<' && operator_length(scan))
			scan += operator_length(scan) - 1;
		else if (*scan == open)
			depth++;
		else if (*scan == close && scan[-1] != '-' && !--depth)
			return scan + 1 - at;
	}
	return 0;
}

static void copy(struct shortener *s, size_t length)
{
	memcpy(s->text + s->length, s->at, length);
	s->length += length;
	s->at += length;
}

/* Brackets that stand alone are not C++. The one space in "operator<< <T>" is. */
static bool follows_name(const struct shortener *s)
{
	const char *end = s->text + s->length;

	return s->length && end[-1] != '.' && (end[-1] != ' ' || (s->length > 1 && end[-2] == '<'));
}

/* Returns false where the name ends or turns out not to be C++. */
static bool shorten_group(struct shortener *s, enum brevity brevity)
{
	size_t length = group_length(s->at);

	if (!length)
		return false;
	if (*s->at == '(' && follows_name(s)) {
		s->has_parameters = true;
		/* Only a local name, like a lambda's, can follow the parameters. */
		const char *rest = s->at + length;
		rest += starts_with(rest, " const::") ? strlen(" const") : 0;
		s->at = starts_with(rest, "::") ? rest : "";
	} else if (starts_with(s->at, "[abi:")) {
		s->at += length;
	} else if (*s->at == '<' && follows_name(s) && brevity >= BREVITY_NO_TEMPLATE_ARGUMENTS) {
		s->length += stpcpy(s->text + s->length, "<>") - (s->text + s->length);
		s->at += length;
	} else {
		copy(s, length);
	}
	return true;
}

char *short_name(const char *name, enum brevity brevity)
{
	static const char anonymous[] = "(anonymous namespace)::";
	struct shortener s = { name, allocate(strlen(name) + 1, 1) };
	size_t after_return_type = 0;

	if (brevity == BREVITY_NONE || *name == '<' || strchr(name, '@'))
		return memcpy(s.text, name, strlen(name));
	while (*s.at) {
		if (starts_with(s.at, anonymous)) {
			s.at += strlen(anonymous);
		} else if ((s.at == name || !is_word_part(s.at[-1])) && operator_length(s.at)) {
			copy(&s, operator_length(s.at));
		} else if (is_word_part(*s.at)) {
			copy(&s, word_length(s.at));
		} else if (strchr("(<[{", *s.at)) {
			if (!shorten_group(&s, brevity))
				copy(&s, strlen(s.at));
		} else if (starts_with(s.at, "::")) {
			copy(&s, 2);
			s.scopes[1] = s.scopes[0];
			s.scopes[0] = s.length;
		} else {
			if (*s.at == ' ' && !s.has_parameters)
				after_return_type = s.length + 1;
			if (*s.at == '.') {
				s.dotted[1] = s.dotted[0];
				s.dotted[0] = s.length + 1;
			}
			copy(&s, 1);
		}
	}

	size_t start = s.has_parameters ? after_return_type : 0;
	if (brevity >= BREVITY_TWO_SCOPES)
		start = MAX(start, s.scopes[0] || !s.has_parameters ? s.scopes[1] : s.dotted[1]);
	return memmove(s.text, s.text + start, s.length - start + 1);
}

char *spoken_name(const char *name)
{
	char *spoken = NULL;

	for (enum brevity brevity = BREVITY_NO_PARAMETERS; brevity <= BREVITY_TWO_SCOPES;
	     brevity++) {
		free(spoken);
		spoken = short_name(name, brevity);
		if (strlen(spoken) <= SPOKEN_LENGTH)
			break;
	}
	return spoken;
}
