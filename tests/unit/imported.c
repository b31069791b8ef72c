#include "imported.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>

#include "check.h"

static const struct import_options default_options;

void imported_open(struct imported *imported, const char *path,
		   const struct import_options *options)
{
	imported->text = NULL;
	result_init(&imported->result);
	assert_succeeds(import_trace(&imported->trace, &imported->result, path,
				     options ? options : &default_options));
}

void imported_release(struct imported *imported)
{
	trace_release(&imported->trace);
	result_release(&imported->result);
	free(imported->text);
}

void assert_refused(const char *path, const char *words)
{
	scoped(imported_release) struct imported imported = { 0 };

	result_init(&imported.result);
	assert_fails_with(import_trace(&imported.trace, &imported.result, path, &default_options),
			  words);
}

void assert_warns(const struct imported *imported, const char *words)
{
	const struct result *result = &imported->result;
	int count = 0;

	vector_each(warning, &result->warnings)
		count += strstr(tree_text(&result->tree, *warning), words) != NULL;
	if (count == 1)
		return;
	vector_each(warning, &result->warnings)
		print_message("%s\n", tree_text(&result->tree, *warning));
	fail_msg("%d warnings have '%s'", count, words);
}

/* Returns whether it printed anything. */
static bool print_path(FILE *out, const struct tree *tree, node_id node)
{
	if (node == ROOT_NODE)
		return false;
	bool printed = print_path(out, tree, node_parent(tree, node));
	uint8_t kind = node_frame(tree, node)->kind;
	if (kind == FRAME_LOOP || kind == FRAME_LINE)
		return printed;
	fprintf(out, "%s%s", printed ? ";" : " ", node_name(tree, node));
	return true;
}

static void print_request(FILE *out, struct map *numbers, uint64_t request)
{
	if (!request)
		return;
	uint64_t *number = map_slot(numbers, 0, request);
	if (!*number)
		*number = numbers->count;
	fprintf(out, " request %" PRIu64, *number);
}

static void print_event(FILE *out, const struct trace *trace, const struct event *event,
			struct map *requests)
{
	static const char *const names[] = {
		[EVENT_ENTER] = "enter",
		[EVENT_LEAVE] = "leave",
		[EVENT_SAMPLE] = "sample",
		[EVENT_POLLS] = "polls",
		[EVENT_SEND] = "send to",
		[EVENT_SEND_DONE] = "sent",
		[EVENT_RECEIVE_POST] = "post for",
		[EVENT_RECEIVE] = "receive from",
		[EVENT_REQUEST_DROP] = "drop",
		[EVENT_PROBE] = "probe from",
		[EVENT_COLLECTIVE_BEGIN] = "begin",
		[EVENT_COLLECTIVE_END] = "end",
		[EVENT_WINDOW_ACCESS] = "access",
		[EVENT_WINDOW_EPOCH] = "epoch",
		[EVENT_FILE_ACCESS] = "file",
		[EVENT_COUNT] = "count",
		[EVENT_FORK] = "fork",
		[EVENT_TEAM_BEGIN] = "team",
		[EVENT_TEAM_END] = "team ends",
		[EVENT_JOIN] = "join",
		[EVENT_TASK_BEGIN] = "task",
		[EVENT_TASK_END] = "task ends",
		[EVENT_SIGNAL] = "signal",
		[EVENT_AWAIT] = "await",
		[EVENT_BRIEF_WAITS] = "brief waits",
		[EVENT_LAUNCH] = "launch",
		[EVENT_DEVICE_WAIT] = "device wait",
		[EVENT_WORK_BEGIN] = "work",
		[EVENT_WORK_END] = "work ends",
	};

	const struct tree *tree = &trace->result->tree;

	fprintf(out, "%" PRIu64 " %s", event->ticks, names[event->kind]);
	switch (event->kind) {
	case EVENT_ENTER:
	case EVENT_TASK_BEGIN:
		print_path(out, tree, event->node);
		break;
	case EVENT_SAMPLE:
		print_path(out, tree, event->node);
		fprintf(out, " cpu %" PRIu64 "%s", event->sample.cpu_ns,
			event->role == SAMPLE_REMAINDER ? " unsampled" : "");
		break;
	case EVENT_POLLS:
		print_path(out, tree, event->node);
		fprintf(out, " count %" PRIu64 " inside %" PRIu64 " since %" PRIu64,
			event->polls.count, event->polls.inside_ticks, event->polls.first_ticks);
		break;
	case EVENT_SEND:
	case EVENT_RECEIVE_POST:
	case EVENT_RECEIVE:
	case EVENT_PROBE:
		fprintf(out, " %d tag %d bytes %" PRIu64, (int)event->message.peer,
			(int)event->message.tag, event->message.bytes);
		/* fall through */
	case EVENT_SEND_DONE:
	case EVENT_REQUEST_DROP:
		print_request(out, requests, event->message.request);
		break;
	case EVENT_COLLECTIVE_END:
		fprintf(out, " kind %d root %d sent %" PRIu64 " received %" PRIu64, event->role,
			(int)event->collective.root, event->collective.sent,
			event->collective.received);
		/* fall through */
	case EVENT_COLLECTIVE_BEGIN:
		print_request(out, requests, event->collective.request);
		break;
	case EVENT_WINDOW_ACCESS:
		fprintf(out, " %s %u bytes %" PRIu64, event->role == ACCESS_PUT ? "put" : "get",
			event->message.peer, event->message.bytes);
		break;
	case EVENT_WINDOW_EPOCH:
		fprintf(out, " %d target %d", event->role, (int)event->epoch.target);
		if (event->epoch.partners != NO_GROUP)
			vector_each(rank, &trace->groups.items[event->epoch.partners].ranks)
				fprintf(out, " partner %u", *rank);
		break;
	case EVENT_FILE_ACCESS:
		fprintf(out, " read %" PRIu64 " written %" PRIu64, event->file.read,
			event->file.written);
		break;
	default:
		break;
	}
	fputc('\n', out);
}

static FILE *open_text(struct imported *imported)
{
	static size_t size;

	free(imported->text);
	return memory_stream(&imported->text, &size);
}

const char *imported_events(struct imported *imported, location_id location)
{
	assert_in_range(location, 0, imported->result.locations.count - 1);

	struct trace *trace = &imported->trace;
	struct event_stream *stream = trace->open(trace, location);
	scoped(map_release) struct map requests = { 0 };
	FILE *out = open_text(imported);
	struct event events[3]; /* so few that batches end in every kind of place */

	for (size_t count; (count = trace->read(stream, events, COUNT_OF(events)));)
		for (size_t i = 0; i < count; i++)
			print_event(out, trace, &events[i], &requests);
	trace->close(stream);
	fclose(out);
	return imported->text;
}

const char *imported_locations(struct imported *imported)
{
	const struct result *result = &imported->result;
	FILE *out = open_text(imported);

	vector_each(location, &result->locations)
		fprintf(out, "%s%u.%u%s%s", location == result->locations.items ? "" : " ",
			location->rank, location->thread, location->label ? ":" : "",
			tree_text(&result->tree, location->label));
	fclose(out);
	return imported->text;
}

char *scratch_directory(void)
{
	const char *base = getenv("TMPDIR");
	char *path = text_format("%s/tarry-test-XXXXXX", base ? base : "/tmp");

	assert_non_null(mkdtemp(path));
	return path;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

void scratch_remove(char **directory)
{
	nftw(*directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	free(*directory);
}
