/* Late senders that need not have been waited for yet: an older message was received later. */
#pragma once

#include "analysis/waits/ledger.h"

struct late_sender {
	uint64_t sent, ticks;
	node_id node;
	group_id group;
	uint32_t sender;
	bool empty;
};

/* One location's latest, oldest first. All zero is empty. */
struct late_senders {
	VECTOR(struct late_sender) list;
	size_t forgotten; /* those at the list's start that no longer count */
	uint64_t latest_sent;
};

/* Returns the entry for a late sender that sent at that time, for the caller to fill. */
struct late_sender *wrong_order_remember(struct late_senders *memory, uint64_t sent);

/* Enters and forgets those that were sent after this message, which has just been received. */
void wrong_order_check(struct late_senders *memory, struct ledger *ledger, struct groups *groups,
		       const struct message *message, location_id receiver);
