#include "analysis/waits/wrong_order.h"

#include <string.h>

enum {
	REMEMBERED = 100
};

struct late_sender *wrong_order_remember(struct late_senders *memory, uint64_t sent)
{
	if (memory->forgotten == REMEMBERED / 4) {
		memory->list.count -= memory->forgotten;
		memmove(memory->list.items, memory->list.items + memory->forgotten,
			memory->list.count * sizeof *memory->list.items);
		memory->forgotten = 0;
	}
	struct late_sender *instance = vector_append(&memory->list);
	memory->forgotten += memory->list.count - memory->forgotten > REMEMBERED;
	memory->latest_sent = MAX(memory->latest_sent, sent);
	return instance;
}

static void enter_wrong_order(struct ledger *ledger, location_id receiver,
			      const struct late_sender *instance, bool same_sender)
{

	ledger_add_part(ledger, METRIC_WRONG_ORDER, receiver, instance->node, instance->ticks);
	ledger_count(ledger, same_sender ? METRIC_WRONG_ORDER_SAME : METRIC_WRONG_ORDER_DIFFERENT,
		     receiver, instance->node, instance->ticks);
	ledger_count(ledger,
		     instance->empty ? METRIC_EMPTY_WRONG_ORDER_COUNT : METRIC_WRONG_ORDER_COUNT,
		     receiver, instance->node, 1);
}

void wrong_order_check(struct late_senders *memory, struct ledger *ledger, struct groups *groups,
		       const struct message *message, location_id receiver)
{
	uint64_t sent = message->send.ticks;
	size_t kept = 0;

	if (sent >= memory->latest_sent)
		return;
	uint32_t sender = group_index(groups, message->group, message->sender);
	memory->latest_sent = 0;
	for (size_t i = memory->forgotten; i < memory->list.count; i++) {
		const struct late_sender *instance = &memory->list.items[i];
		if (instance->sent > sent) {
			enter_wrong_order(ledger, receiver, instance,
					  group_index(groups, instance->group, instance->sender) ==
						  sender);
		} else {
			memory->latest_sent = MAX(memory->latest_sent, instance->sent);
			memory->list.items[kept++] = *instance;
		}
	}
	memory->list.count = kept;
	memory->forgotten = 0;
}
