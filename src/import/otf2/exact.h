/*
 * How a trace that tarry exported says what OTF2's records cannot. Other tools see an ordinary
 * trace, and tarry gets back the very events that it wrote.
 *
 * - A file beside the event files holds the tree, the locations and the facts as a stored result.
 *   Calling context N is node N + 1, region N is frame N + 1, and location and communicator N are
 *   location and group N.
 * - Where a record differs from the event that it stands for, attributes give the event's fields.
 *   An event that no record can stand for is a parameter record with such attributes.
 * - Records of threads and windows, and those of the kind EXACT_ECHO, only repeat such an event for
 *   other tools.
 * - Later versions must read all this. So kinds have numbers of their own, the metric of a count is
 *   the offset of its id among the stored strings, and roles keep their numbers. docs/format.md
 *   lists them.
 */
#pragma once

#include <otf2/otf2.h>

#include "model/trace.h"

#define EXACT_FILE "tarry.result"

enum {
	EVENT_WORDS = (sizeof(struct event) - offsetof(struct event, message)) / sizeof(uint64_t),
	EXACT_VERSION = 1,
	EXACT_ECHO = UINT8_MAX,
};

_Static_assert(CALL_TASKWAIT == 10 && SAMPLE_RUNNABLE == 3 && ACCESS_GET == 1 && EPOCH_UNLOCK == 7,
	       "exported traces hold these numbers, so a new role goes last");

#define EXACT_AT(member, byte) \
	(offsetof(struct event, member) - offsetof(struct event, message) == (byte))
_Static_assert(EVENT_WORDS == 4 && EXACT_AT(message.tag, 4) && EXACT_AT(message.bytes, 8) &&
		       EXACT_AT(message.request, 16) && EXACT_AT(collective.sent, 8) &&
		       EXACT_AT(collective.received, 16) && EXACT_AT(collective.request, 24) &&
		       EXACT_AT(epoch.partners, 4) && EXACT_AT(work.queue, 4) &&
		       EXACT_AT(file.written, 8) && EXACT_AT(count.amount, 8) &&
		       EXACT_AT(polls.inside_ticks, 8) && EXACT_AT(polls.first_ticks, 16),
	       "exported traces hold the words of an event, as docs/format.md lists them");

/* All have the type uint64. */
enum exact_attribute {
	EXACT_KIND, /* fields that are not given are then 0 */
	EXACT_ROLE,
	EXACT_SUBJECT, /* the node or group */
	EXACT_FIRST_WORD,
	EXACT_ATTRIBUTE_COUNT = EXACT_FIRST_WORD + EVENT_WORDS
};

static inline uint64_t exact_kind_number(enum event_kind kind)
{
	switch (kind) {
#define EXACT_KIND_NUMBER(kind, number) \
	case kind:                      \
		return number;
#include "import/otf2/exact_kinds.def"
#undef EXACT_KIND_NUMBER
	}
	return EXACT_ECHO;
}

/* What the importer takes an operation for. */
enum collective_kind collective_kind_of(OTF2_CollectiveOp operation);
