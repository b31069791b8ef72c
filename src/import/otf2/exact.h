/*
 * How a trace that tarry exported says what OTF2's records cannot. Other tools see an ordinary
 * trace, and tarry gets back the very events that it wrote.
 *
 * - A file beside the event files holds the tree, the locations and the facts as a stored result.
 *   Calling context N is node N + 1, region N is frame N + 1, and location and communicator N are
 *   location and group N.
 * - Where a record differs from the event that it stands for, attributes give the event's fields.
 *   An event that no record can stand for is a parameter record with such attributes.
 * - Records of threads and windows only repeat such an event for other tools.
 */
#pragma once

#include <otf2/otf2.h>

#include "model/trace.h"

#define EXACT_FILE "tarry.result"

enum {
	EVENT_WORDS = (sizeof(struct event) - offsetof(struct event, message)) / sizeof(uint64_t),
	/* Attributes hold tarry's own numbers for kinds and metrics, so those must be the same. */
	EXACT_VERSION = 1 << 24 | EVENT_WORK_END << 16 | BUILTIN_METRIC_COUNT,
};

/* All have the type uint64. */
enum exact_attribute {
	EXACT_KIND, /* fields that are not given are then 0 */
	EXACT_ROLE,
	EXACT_SUBJECT, /* the node or group */
	EXACT_FIRST_WORD,
	EXACT_ATTRIBUTE_COUNT = EXACT_FIRST_WORD + EVENT_WORDS
};

/* What the importer takes an operation for. */
enum collective_kind collective_kind_of(OTF2_CollectiveOp operation);
