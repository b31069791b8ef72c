/* Derived metrics: arithmetic on other metrics. docs/derived-metrics.md gives the syntax. */
#pragma once

#include "base/suggest.h"
#include "base/text_list.h"

struct definition {
	const char *id, *text, *meaning;
};

/* The user's own. All zero is empty. */
struct definitions_given {
	VECTOR(struct definition) list;
	text_list texts;
	/* Some were given one by one. A file may well hold formulas for events that a run lacks. */
	bool is_strict;
};

/* Takes "ID=FORMULA", and checks its syntax. It replaces an earlier one of that id. */
struct error *definitions_add(struct definitions_given *given, const char *assignment,
			      const char *meaning);

/* Takes a file of such lines, or PerfSuite's metric definitions. */
struct error *definitions_load(struct definitions_given *given, const char *path);
void definitions_given_release(struct definitions_given *given);

struct formula_step {
	char operation; /* + - * /, n(egate), a(bsolute), c(onstant) or o(perand) */
	uint32_t operand;
	double constant;
};

/* A definition whose names have become indices into a list of operands. */
struct formula {
	struct definition definition;
	bool is_own; /* not one of the table */
	VECTOR(struct formula_step) steps;
};

typedef VECTOR(struct formula) formula_list;

/*
 * Binds the user's definitions, and then those of the table for which all operands are there.
 * One of the user's that cannot be bound is left out, and the first such is the error.
 */
struct error *formulas_bind(formula_list *formulas, const struct definition *own, size_t own_count,
			    const name_list *operands);
void formulas_release(formula_list *formulas);

/* Applies one of + - * and /. */
double formula_combine(char operation, double left, double right);

/* NAN if an operand is NAN, or the result is not finite. */
double formula_value(const struct formula *formula, const double *operands);

/* Whether it is a weighted sum of its operands, so that its values add up as theirs do. */
bool formula_adds_up(const struct formula *formula);

/* The table of formulas. It ends in a row without an id. */
extern const struct definition known_formulas[];
