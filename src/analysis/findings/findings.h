/* The few things worth fixing in a run, in plain sentences. docs/reports.md has the reasoning. */
#pragma once

#include "analysis/findings/code_roles.h"
#include "model/selection.h"

struct finding {
	const char *kind;
	char *text;
	double saving; /* wall seconds that the fix which the text names would save */
	node_id waiting_node, cause_node; /* the evidence, in the full tree; or ROOT_NODE */
	bool moves;			  /* the same ranks wait and cause waits */
};

/* Largest saving first. */
typedef VECTOR(struct finding) finding_list;

/* A wait counts if its call path is selected, and one who waits or causes it. */
finding_list findings_make(const struct result *result, const struct selection *selection,
			   const struct code_roles *roles);
void findings_release(finding_list *findings);
