#include "host/formula.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "host/generic.h"
#include "host/helper.h"

enum {
	NESTING_LIMIT = 64,
	STEP_LIMIT = 1024,
	DEFINITION_LIMIT = 1024
};

struct scope {
	const struct definition *own;
	size_t own_count;
	const name_list *operands;    /* NULL if only the syntax is checked */
	const name_list *usual_names; /* of the operands, as events */
};

struct parser {
	const char *at;
	const struct scope *scope;
	struct formula *formula;
	unsigned depth;
};

static struct error *parse_sum(struct parser *parser);
static struct error *parse_whole(struct parser parser, const char *text);

static struct error *emit(struct parser *parser, struct formula_step step)
{
	vector_push(&parser->formula->steps, step);
	return parser->formula->steps.count > STEP_LIMIT
		       ? error_new("it has over %d steps", STEP_LIMIT)
		       : NULL;
}

static char next_mark(struct parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return *parser->at;
}

static struct error *expected(struct parser *parser, const char *what)
{
	return next_mark(parser) ? error_new("%s should stand before '%s'", what, parser->at)
				 : error_new("%s is missing at the end", what);
}

/* A hyphen belongs to a name if a letter follows, as in page-faults. */
static size_t name_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("_.:", text[length])) ||
	       (text[length] == '-' && isalpha((unsigned char)text[length + 1])))
		length++;
	return length;
}

static bool is_equal(const char *one, const char *other)
{
	return strcasecmp(one, other) == 0;
}

static bool find_operand(const name_list *operands, const char *name, uint32_t *index)
{
	for (*index = 0; *index < operands->count; ++*index)
		if (is_equal(operands->items[*index], name))
			return true;
	return false;
}

/* cycles may stand for cycles:u, but cycles:k may not. */
static bool find_event(const struct scope *scope, const char *name, uint32_t *index)
{
	if (!name || name[length_without_modifiers(name)])
		return false;
	scoped(free_pointer) char *usual = generic_usual_name(name);
	return find_operand(scope->usual_names, usual, index);
}

static const struct definition *find_definition(const struct scope *scope, const char *id)
{
	for (size_t i = 0; i < scope->own_count; i++)
		if (is_equal(scope->own[i].id, id))
			return &scope->own[i];
	for (const struct definition *known = known_formulas; known->id; known++)
		if (is_equal(known->id, id))
			return known;
	return NULL;
}

static struct error *unknown_name(const struct parser *parser, const char *name)
{
	scoped(vector_release) name_list names = { 0 };

	vector_each(operand, parser->scope->operands)
		if (parser->formula->is_own)
			vector_push(&names, *operand);
	return error_unknown("metric", name, &names, names.count < 12);
}

static struct error *bind_name(struct parser *parser, const char *name)
{
	const name_list *operands = parser->scope->operands;
	struct formula_step step = { 'o' };

	if (!operands || find_operand(operands, name, &step.operand))
		return emit(parser, step);

	const struct definition *definition = find_definition(parser->scope, name);
	if (definition)
		return parse_whole(*parser, definition->text);
	if (find_event(parser->scope, name, &step.operand) ||
	    find_event(parser->scope, generic_for_preset(name, false), &step.operand))
		return emit(parser, step);
	return unknown_name(parser, name);
}

static struct error *parse_brackets(struct parser *parser)
{
	parser->at++;
	TRY(parse_sum(parser));
	if (next_mark(parser) != ')')
		return expected(parser, "')'");
	parser->at++;
	return NULL;
}

static struct error *parse_name(struct parser *parser)
{
	bool braced = *parser->at == '{';
	size_t length = braced ? strcspn(parser->at + 1, "}") : name_length(parser->at);
	scoped(free_pointer) char *name = text_format("%.*s", (int)length, parser->at + braced);

	parser->at += braced + length;
	if (braced && *parser->at != '}')
		return expected(parser, "'}'");
	parser->at += braced;
	if (!is_equal(name, "abs") || next_mark(parser) != '(')
		return bind_name(parser, name);
	TRY(parse_brackets(parser));
	return emit(parser, (struct formula_step){ 'a' });
}

static struct error *parse_factor(struct parser *parser)
{
	bool negative = false;

	for (; next_mark(parser) == '-'; parser->at++)
		negative = !negative;

	unsigned char first = *parser->at;
	if (first == '(') {
		TRY(parse_brackets(parser));
	} else if (isdigit(first) || (first == '.' && isdigit((unsigned char)parser->at[1]))) {
		double constant = strtod(parser->at, (char **)&parser->at);
		TRY(emit(parser, (struct formula_step){ 'c', .constant = constant }));
	} else if (isalpha(first) || first == '_' || first == '{') {
		TRY(parse_name(parser));
	} else {
		return expected(parser, "a name or number");
	}
	return negative ? emit(parser, (struct formula_step){ 'n' }) : NULL;
}

static struct error *parse_chain(struct parser *parser, const char *operations,
				 struct error *(*parse_part)(struct parser *))
{
	TRY(parse_part(parser));
	for (char operation; (operation = next_mark(parser)) && strchr(operations, operation);) {
		parser->at++;
		TRY(parse_part(parser));
		TRY(emit(parser, (struct formula_step){ operation }));
	}
	return NULL;
}

static struct error *parse_product(struct parser *parser)
{
	return parse_chain(parser, "*/", parse_factor);
}

static struct error *parse_sum(struct parser *parser)
{
	if (++parser->depth > NESTING_LIMIT)
		return error_new("it refers to itself, or is nested over %d deep", NESTING_LIMIT);
	TRY(parse_chain(parser, "+-", parse_product));
	parser->depth--;
	return NULL;
}

static struct error *parse_whole(struct parser parser, const char *text)
{
	parser.at = text;
	TRY(parse_sum(&parser));
	return next_mark(&parser) ? expected(&parser, "one of + - * /") : NULL;
}

static struct error *compile(struct formula *formula, const struct scope *scope)
{
	struct error *err =
		parse_whole((struct parser){ .scope = scope, formula }, formula->definition.text);

	if (err)
		vector_release(&formula->steps);
	return err ? error_wrap(err, "in the formula for %s", formula->definition.id) : NULL;
}

static bool has_operand(const struct formula *formula)
{
	vector_each(step, &formula->steps)
		if (step->operation == 'o')
			return true;
	return false;
}

/* A constant serves other formulas, and is no metric. */
static struct error *bind_one(formula_list *formulas, const struct scope *scope,
			      struct formula formula)
{
	TRY(compile(&formula, scope));
	if (has_operand(&formula))
		vector_push(formulas, formula);
	else
		vector_release(&formula.steps);
	return NULL;
}

struct error *formulas_bind(formula_list *formulas, const struct definition *own, size_t own_count,
			    const name_list *operands)
{
	scoped(text_list_release) text_list usual = { 0 };

	vector_each(operand, operands)
		vector_push(&usual, generic_usual_name(*operand));

	const struct scope scope = { own, own_count, operands,
				     &(name_list){ (const char **)usual.items, usual.count } };
	struct error *first = NULL;
	uint32_t index;

	for (size_t i = 0; i < own_count; i++) {
		struct error *err =
			find_operand(operands, own[i].id, &index)
				? error_new("there is a metric named %s already", own[i].id)
				: bind_one(formulas, &scope, (struct formula){ own[i], true });
		if (first)
			error_free(err);
		else
			first = err;
	}
	for (const struct definition *known = known_formulas; known->id; known++)
		if (find_definition(&scope, known->id) == known &&
		    !find_operand(operands, known->id, &index))
			error_free(bind_one(formulas, &scope, (struct formula){ *known }));
	return first;
}

void formulas_release(formula_list *formulas)
{
	vector_each(formula, formulas)
		vector_release(&formula->steps);
	vector_release(formulas);
}

double formula_combine(char operation, double left, double right)
{
	if (operation == '/')
		return right != 0 ? left / right : NAN;
	return operation == '*' ? left * right : operation == '+' ? left + right : left - right;
}

double formula_value(const struct formula *formula, const double *operands)
{
	double below[STEP_LIMIT + 1], top = 0;
	size_t depth = 0;

	vector_each(step, &formula->steps) {
		if (step->operation == 'c' || step->operation == 'o') {
			below[depth++] = top;
			top = step->operation == 'c' ? step->constant : operands[step->operand];
		} else if (step->operation == 'n' || step->operation == 'a') {
			top = step->operation == 'n' ? -top : fabs(top);
		} else if (depth) {
			top = formula_combine(step->operation, below[--depth], top);
		}
	}
	return isfinite(top) ? top : NAN;
}

bool formula_adds_up(const struct formula *formula)
{
	bool varies[STEP_LIMIT + 1] = { false };
	size_t top = 0;

	vector_each(step, &formula->steps) {
		char operation = step->operation;
		if (operation == 'c' || operation == 'o') {
			varies[++top] = operation == 'o';
		} else if (operation == 'a' && varies[top]) {
			return false;
		} else if (operation != 'a' && operation != 'n' && top) {
			bool right = varies[top--], left = varies[top];
			if (operation == '*'   ? left && right
			    : operation == '/' ? right
					       : left != right)
				return false;
			varies[top] = left || right;
		}
	}
	return varies[top];
}

static const char *keep(struct definitions_given *given, const char *text)
{
	return vector_push(&given->texts, text_copy(text));
}

struct error *definitions_add(struct definitions_given *given, const char *assignment,
			      const char *meaning)
{
	scoped(free_pointer) char *copy = text_copy(assignment);
	char *text = copy;
	const char *id = trim_spaces(strsep(&text, "="));

	if (!text || !(isalpha((unsigned char)*id) || *id == '_') || id[name_length(id)])
		return error_new("a derived metric is NAME=FORMULA, not '%s'", assignment);
	if (given->list.count >= DEFINITION_LIMIT)
		return error_new("there are over %d derived metrics", DEFINITION_LIMIT);

	struct formula trial = { { keep(given, id), keep(given, trim_spaces(text)),
				   keep(given, meaning ? meaning : "") } };
	TRY(compile(&trial, &(struct scope){ 0 }));
	vector_release(&trial.steps);
	vector_each(earlier, &given->list)
		if (is_equal(earlier->id, id)) {
			*earlier = trial.definition;
			return NULL;
		}
	vector_push(&given->list, trial.definition);
	return NULL;
}

struct error *definitions_load(struct definitions_given *given, const char *path)
{
	scoped(vector_release) byte_vector text = { 0 };
	size_t number = 0;

	TRY(helper_read_lines(path, "--metric-file", &text));
	for (char *rest = text.items, *line, *comment; (line = next_line(&rest, &comment));) {
		struct error *err = *line ? definitions_add(given, line, comment) : NULL;
		number++;
		if (err)
			return error_wrap(err, "%s:%zu", path, number);
	}
	return NULL;
}

void definitions_given_release(struct definitions_given *given)
{
	text_list_release(&given->texts);
	vector_release(&given->list);
}
