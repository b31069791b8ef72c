/* matrix and message-sizes: who sends how much to whom. */
#include "model/tally.h"
#include "report/views/grid.h"

static const char *no_messages(const struct report *report)
{
	return report->result->facts.is_profile ? NEEDS_EVENTS("single messages")
						: "No point-to-point message was sent here.";
}

static bool traffic_is_chosen(const struct report *report, const struct traffic *traffic)
{
	return report_has_rank(report, traffic->sender) ||
	       report_has_rank(report, traffic->receiver);
}

static void draw_matrix(struct report *report, bool counts_messages)
{
	scoped(vector_release) grid_values values = { 0 };
	uint64_t ranks = report->result->facts.rank_count;

	vector_each(traffic, &report->result->traffic) {
		ranks = MAX(ranks, MAX(traffic->sender, traffic->receiver) + 1ull);
		if (traffic_is_chosen(report, traffic))
			vector_push(&values,
				    (struct grid_value){ traffic->sender, traffic->receiver,
							 counts_messages ? traffic->messages
									 : traffic->bytes });
	}
	if (!values.count) {
		document_say(&report->document, BLOCK_PARAGRAPH, "%s", no_messages(report));
		return;
	}
	grid_draw(report,
		  &(struct grid){ counts_messages
					  ? "Messages from each rank (down) to each (across)"
					  : "Bytes from each rank (down) to each (across)",
				  ranks, ranks, counts_messages ? COLUMN_COUNT : COLUMN_BYTES },
		  &values);
}

struct error *view_matrix(struct report *report)
{
	static const struct column columns[] = {
		{ "sender", .kind = COLUMN_NUMBER },
		{ "receiver", .kind = COLUMN_NUMBER },
		{ "messages", .kind = COLUMN_COUNT },
		{ "bytes", .kind = COLUMN_BYTES },
	};
	metric_id metric = report->request->metric ? report->quantity.metric : METRIC_BYTES_SENT;

	if (metric != METRIC_BYTES_SENT && metric != METRIC_SENDS)
		return error_new("the matrix shows bytes_sent or, for messages, comms_send");
	if (report->request->subtree || report->request->threads.count)
		return error_new("the matrix is kept by rank only, not by call path or thread");
	if (report->for_people) {
		draw_matrix(report, metric == METRIC_SENDS);
		return NULL;
	}

	struct block *table = report_table(report, NULL, columns, COUNT_OF(columns));
	vector_each(traffic, &report->result->traffic) {
		if (!traffic_is_chosen(report, traffic))
			continue;
		table_number(table, traffic->sender);
		table_number(table, traffic->receiver);
		table_number(table, traffic->messages);
		table_number(table, traffic->bytes);
	}
	return NULL;
}

enum {
	SIZE_CLASSES = 65
};

struct error *view_message_sizes(struct report *report)
{
	static const struct column columns[] = {
		{ "least_bytes", "from", COLUMN_BYTES }, { "most_bytes", "to", COLUMN_BYTES },
		{ "messages", .kind = COLUMN_COUNT },	 { "share", .kind = COLUMN_SHARE },
		{ "bytes", .kind = COLUMN_BYTES },	 { "callpath", "mostly from", COLUMN_PATH },
	};
	struct tally senders[SIZE_CLASSES] = { 0 };
	double bytes[SIZE_CLASSES] = { 0 }, messages = 0;

	if (report->request->ranks.count || report->request->threads.count)
		return error_new("message sizes are kept by call path only, not by rank or thread");
	vector_each(sizes, &report->result->message_sizes) {
		if (!selection_has_node(&report->selection, sizes->node) ||
		    sizes->size_bits >= SIZE_CLASSES)
			continue;
		tally_add(&senders[sizes->size_bits], report_node(report, sizes->node),
			  sizes->messages);
		bytes[sizes->size_bits] += sizes->bytes;
		messages += sizes->messages;
	}

	struct block *table = report_table(report, "Sizes of messages", columns, COUNT_OF(columns));
	for (int bits = 0; bits < SIZE_CLASSES; bits++) {
		if (report_shows(report, senders[bits].total, messages)) {
			table_number(table, floor(ldexp(1, bits - 1)));
			table_number(table, ldexp(1, bits) - 1);
			table_number(table, senders[bits].total);
			table_number(table, share_of(senders[bits].total, messages));
			table_number(table, bytes[bits]);
			table_path(table, tally_largest(&senders[bits]).key);
		}
		tally_release(&senders[bits]);
	}
	report_close_table(report, table, no_messages(report));
	return NULL;
}
