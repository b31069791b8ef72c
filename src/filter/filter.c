#include "filter/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "base/macros.h"

enum rule_flag {
	RULE_EXCLUDES = 1,
	RULE_OF_FILES = 2,
	RULE_MANGLED = 4,
	RULE_LITERAL = 8
};

enum {
	RULE_HEAD_SIZE = 3
};

enum word_kind {
	FILES_BEGIN,
	FILES_END,
	REGIONS_BEGIN,
	REGIONS_END,
	INCLUDE,
	EXCLUDE,
	MANGLED,
	DEMANGLED,
	PATTERN
};

static const char *const keywords[PATTERN] = {
	[FILES_BEGIN] = "SCOREP_FILE_NAMES_BEGIN",
	[FILES_END] = "SCOREP_FILE_NAMES_END",
	[REGIONS_BEGIN] = "SCOREP_REGION_NAMES_BEGIN",
	[REGIONS_END] = "SCOREP_REGION_NAMES_END",
	[INCLUDE] = "INCLUDE",
	[EXCLUDE] = "EXCLUDE",
	[MANGLED] = "MANGLED",
	[DEMANGLED] = "DEMANGLED",
};

struct parser {
	const char *at, *end;
	struct filter_fault *word; /* the latest */
	bool in_block, has_verb;
	uint8_t flags;
	uint8_t *out;
};

static enum word_kind kind_of(const char *word, size_t length)
{
	enum word_kind kind = 0;

	while (kind < PATTERN &&
	       (strlen(keywords[kind]) != length || memcmp(word, keywords[kind], length) != 0))
		kind++;
	return kind;
}

bool filter_is_keyword(const char *word)
{
	return kind_of(word, strlen(word)) != PATTERN;
}

static bool ends_line(char character)
{
	return character == '\n' || character == '\r';
}

static bool ends_word(char character)
{
	return character == ' ' || character == '\t' || character == '#' || ends_line(character);
}

static void skip_to_word(struct parser *parser)
{
	for (bool in_comment = false; parser->at < parser->end; parser->at++) {
		if (!in_comment && !ends_word(*parser->at))
			return;
		in_comment = *parser->at == '#' || (in_comment && !ends_line(*parser->at));
		parser->word->line += *parser->at == '\n';
	}
}

/* This and the next two return what is wrong, or NULL. */
static const char *read_word(struct parser *parser)
{
	bool escaped = false;

	parser->word->word = parser->at;
	for (; parser->at < parser->end &&
	       (escaped ? !ends_line(*parser->at) : !ends_word(*parser->at));
	     parser->at++)
		escaped = !escaped && *parser->at == '\\';
	parser->word->word_length = parser->at - parser->word->word;
	if (memchr(parser->word->word, '\0', parser->word->word_length))
		return "is not text in ASCII or UTF-8";
	return escaped ? "has a backslash at the end of its line" : NULL;
}

static const char *add_rule(struct parser *parser)
{
	size_t length = parser->word->word_length;
	char *pattern = (char *)parser->out + RULE_HEAD_SIZE;

	if (length > UINT16_MAX)
		return "is longer than 65,535 bytes";
	*(char *)mempcpy(pattern, parser->word->word, length) = '\0';
	parser->out[0] = parser->flags | (strpbrk(pattern, "*?[\\") ? 0 : RULE_LITERAL);
	parser->out[1] = (uint8_t)length;
	parser->out[2] = length >> 8;
	parser->out += RULE_HEAD_SIZE + length + 1;
	return NULL;
}

static const char *take_word(struct parser *parser, enum word_kind kind)
{
	bool of_files = parser->flags & RULE_OF_FILES;

	if (kind == FILES_BEGIN || kind == REGIONS_BEGIN) {
		if (parser->in_block)
			return "stands inside another block";
		parser->in_block = true;
		parser->has_verb = false;
		parser->flags = kind == FILES_BEGIN ? RULE_OF_FILES : 0;
	} else if (!parser->in_block) {
		return "stands where a Score-P filter has SCOREP_REGION_NAMES_BEGIN or "
		       "SCOREP_FILE_NAMES_BEGIN";
	} else if (kind == FILES_END || kind == REGIONS_END) {
		parser->in_block = false;
		return of_files == (kind == FILES_END) ? NULL : "ends the other kind of block";
	} else if (kind == INCLUDE || kind == EXCLUDE) {
		parser->has_verb = true;
		parser->flags =
			(of_files ? RULE_OF_FILES : 0) | (kind == EXCLUDE ? RULE_EXCLUDES : 0);
	} else if (!parser->has_verb) {
		return "comes before INCLUDE or EXCLUDE";
	} else if (kind == PATTERN) {
		return add_rule(parser);
	} else if (of_files) {
		return "does not apply to files";
	} else {
		parser->flags =
			(parser->flags & RULE_EXCLUDES) | (kind == MANGLED ? RULE_MANGLED : 0);
	}
	return NULL;
}

bool filter_parse(struct filter *filter, uint8_t *room, const char *text, size_t size,
		  struct filter_fault *fault)
{
	static const char byte_order_mark[3] = { '\xef', '\xbb', '\xbf' };
	struct parser parser = { text, text + size, fault, .out = room };

	*fault = (struct filter_fault){ .line = 1 };
	if (size >= sizeof byte_order_mark &&
	    !memcmp(text, byte_order_mark, sizeof byte_order_mark))
		parser.at += sizeof byte_order_mark;
	for (skip_to_word(&parser); parser.at < parser.end; skip_to_word(&parser)) {
		fault->reason = read_word(&parser);
		if (!fault->reason)
			fault->reason =
				take_word(&parser, kind_of(fault->word, fault->word_length));
		if (fault->reason)
			return false;
	}
	*filter = (struct filter){ room, parser.out - room };
	return true;
}

struct rule {
	uint8_t flags;
	size_t length;
	const char *pattern;
};

/* Takes the first rule off `rest`. Rules may come from a damaged file, so nothing is trusted. */
static bool next_rule(struct filter *rest, struct rule *rule)
{
	if (rest->size <= RULE_HEAD_SIZE)
		return false;
	*rule = (struct rule){ rest->rules[0], rest->rules[1] | rest->rules[2] << 8,
			       (const char *)rest->rules + RULE_HEAD_SIZE };

	size_t size = RULE_HEAD_SIZE + rule->length + 1;
	if (size > rest->size || rule->pattern[rule->length])
		return false;
	*rest = (struct filter){ rest->rules + size, rest->size - size };
	return true;
}

struct text {
	const char *bytes;
	size_t length; /* 0 if there is none */
};

static struct text text_of(const char *bytes)
{
	return (struct text){ bytes, bytes ? strlen(bytes) : 0 };
}

static bool matches(const struct rule *rule, struct text text)
{
	if (rule->flags & RULE_LITERAL)
		return text.length == rule->length && text.length &&
		       !memcmp(rule->pattern, text.bytes, text.length);
	return text.length && fnmatch(rule->pattern, text.bytes, 0) == 0;
}

static bool is_of_c_plus_plus(const char *symbol)
{
	return symbol && symbol[0] == '_' && symbol[1] == 'Z';
}

/* Score-P's names for Fortran procedures vary with its version and the compiler, so all count. */
bool filter_excludes(struct filter filter, struct filter_subject subject)
{
	struct text file = text_of(subject.file), name = text_of(subject.name);
	struct text symbol = text_of(subject.symbol), none = { 0 };
	struct text plain_symbol = is_of_c_plus_plus(subject.symbol) ? none : symbol;
	const char *module_end = plain_symbol.length ? strstr(subject.symbol, "_MOD_") : NULL;
	struct text procedure = module_end ? text_of(module_end + strlen("_MOD_")) : none;
	bool by_file = false, by_name = false;

	for (struct rule rule; next_rule(&filter, &rule);) {
		bool excludes = rule.flags & RULE_EXCLUDES;
		if (rule.flags & RULE_OF_FILES) {
			if (by_file != excludes && matches(&rule, file))
				by_file = excludes;
		} else if (by_name == excludes) {
			continue;
		} else if (rule.flags & RULE_MANGLED
				   ? matches(&rule, symbol.length ? symbol : name)
				   : matches(&rule, name) || matches(&rule, plain_symbol) ||
					     matches(&rule, procedure)) {
			by_name = excludes;
		}
	}
	return by_file || by_name;
}

/* A rule that only the demangled name matches can overrule the others only if it includes. */
bool filter_excludes_symbol(struct filter filter, const char *symbol)
{
	size_t length = strlen(symbol);
	bool is_own_name = !is_of_c_plus_plus(symbol) && length && symbol[length - 1] != '_' &&
			   !strstr(symbol, "_MOD_");
	struct filter rest = filter;

	for (struct rule rule; !is_own_name && next_rule(&rest, &rule);)
		if (!(rule.flags & (RULE_EXCLUDES | RULE_OF_FILES | RULE_MANGLED)))
			return false;
	return filter_excludes(filter, (struct filter_subject){ .symbol = symbol });
}
