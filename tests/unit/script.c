#include "script.h"

#include "analysis/check.h"
#include "check.h"
#include "import/mpi_names.h"
#include "model/quantity.h"
#include "sketch.h"

static const double TICKS_PER_SECOND = 1e6;

struct event_stream {
	const struct event *next;
	size_t left;
};

static struct event_stream *open_stream(struct trace *trace, location_id who)
{
	const struct script *script = trace->importer;
	struct event_stream *stream = allocate(1, sizeof *stream);

	*stream = (struct event_stream){ script->locations[who].events.items,
					 script->locations[who].events.count };
	return stream;
}

static size_t read_stream(struct event_stream *stream, struct event *events, size_t capacity)
{
	size_t count = MIN(capacity, stream->left);

	for (size_t i = 0; i < count; i++)
		events[i] = *stream->next++;
	stream->left -= count;
	return count;
}

static void close_stream(struct event_stream *stream)
{
	free(stream);
}

static void release_locations(void *importer)
{
	struct script *script = importer;

	for (size_t i = 0; i < script->result.locations.count; i++)
		vector_release(&script->locations[i].events);
	free(script->locations);
}

struct script *script_new(uint32_t ranks, uint32_t threads)
{
	struct script *script = allocate(1, sizeof *script);
	struct group world = { 0 };

	sketch_init(&script->result, ranks, threads, 0);
	script->locations = allocate((size_t)ranks * threads, sizeof *script->locations);
	script->trace = (struct trace){ &script->result,
					.ticks_per_second = TICKS_PER_SECOND,
					.open = open_stream,
					.read = read_stream,
					.close = close_stream,
					.importer = script,
					.release_importer = release_locations };
	for (uint32_t rank = 0; rank < ranks; rank++)
		vector_push(&world.ranks, rank);
	vector_push(&script->trace.groups, world);
	return script;
}

void script_free(struct script **script)
{
	trace_release(&(*script)->trace);
	result_release(&(*script)->result);
	free(*script);
}

uint64_t script_random(struct script *script, uint64_t below)
{
	return hash_mix(hash_mix(1, ++script->random_state), 1) % below;
}

group_id script_group_of(struct script *script, const uint32_t *ranks, size_t count)
{
	struct group group = { 0 };

	for (size_t i = 0; i < count; i++)
		vector_push(&group.ranks, ranks[i]);
	vector_push(&script->trace.groups, group);
	return script->trace.groups.count - 1;
}

static uint64_t clock_reading(const struct scripted_location *location, uint64_t time)
{
	return location->clock_offset + time + (uint64_t)(location->clock_drift * time);
}

void script_event(struct script *script, location_id who, struct event event)
{
	struct scripted_location *location = &script->locations[who];

	event.ticks = clock_reading(location, location->now);
	vector_push(&location->events, event);
}

void script_idle(struct script *script, location_id who, uint64_t until)
{
	assert_true(until >= script->locations[who].now);
	script->locations[who].now = until;
}

/* The period varies a little, so that it cannot keep step with a loop. */
static void run_until(struct script *script, location_id who, node_id node, uint64_t until)
{
	struct scripted_location *location = &script->locations[who];

	assert_true(until >= location->now);
	while (script->trace.sampled) {
		if (!location->until_sample)
			location->until_sample =
				SAMPLE_PERIOD * 3 / 4 + script_random(script, SAMPLE_PERIOD / 2);
		uint64_t step = MIN(location->until_sample, until - location->now);
		location->now += step;
		location->until_sample -= step;
		if (location->until_sample)
			break;
		script_event(script, who,
			     (struct event){ .kind = EVENT_SAMPLE,
					     .node = node,
					     .sample.cpu_ns = SAMPLE_PERIOD * 1000 });
	}
	location->now = until;
}

void script_work(struct script *script, location_id who, const char *path, uint64_t until)
{
	if (script->trace.sampled)
		run_until(script, who, sketch_path(&script->result, path), until);
	else
		script_call_with(script, who, path, until, NULL, 0);
}

static bool completes(const struct event *event)
{
	return event->kind == EVENT_RECEIVE || event->kind == EVENT_SEND_DONE ||
	       event->kind == EVENT_PROBE || event->kind == EVENT_COLLECTIVE_END ||
	       event->kind == EVENT_AWAIT || event->kind == EVENT_DEVICE_WAIT;
}

void script_mark(struct script *script, location_id who, const char *path, struct event event)
{
	event.node = sketch_path(&script->result, path);
	script_event(script, who, event);
}

void script_enter(struct script *script, location_id who, const char *path)
{
	const char *name = basename(path);
	enum call_role role = !strcmp(name, "omp barrier")    ? CALL_TEAM_BARRIER
			      : !strcmp(name, "omp taskwait") ? CALL_TASKWAIT
							      : mpi_call_role(name);

	script_mark(script, who, path, (struct event){ .kind = EVENT_ENTER, .role = role });
}

void script_leave(struct script *script, location_id who, uint64_t at)
{
	script_idle(script, who, at);
	script_event(script, who, (struct event){ .kind = EVENT_LEAVE });
}

void script_fork(struct script *script, location_id master, const char *path, uint64_t team)
{
	script_mark(script, master, path, (struct event){ .kind = EVENT_FORK, .object = team });
}

void script_begin(struct script *script, location_id who, const char *path, uint64_t team)
{
	script_mark(script, who, path, (struct event){ .kind = EVENT_TEAM_BEGIN, .object = team });
}

void script_end(struct script *script, location_id who, const char *path)
{
	scoped(free_pointer) char *barrier = text_format("%s/omp implicit barrier", path);

	script_mark(script, who, barrier,
		    (struct event){ .kind = EVENT_TEAM_END, .role = CALL_IMPLICIT_BARRIER });
}

void script_join(struct script *script, location_id master, uint64_t at)
{
	script_idle(script, master, at);
	script_event(script, master, (struct event){ .kind = EVENT_JOIN });
}

void script_task(struct script *script, location_id who, const char *path, uint64_t until)
{
	script_mark(script, who, path, (struct event){ .kind = EVENT_TASK_BEGIN });
	run_until(script, who, sketch_path(&script->result, path), until);
	script_event(script, who, (struct event){ .kind = EVENT_TASK_END });
}

void script_kernel(struct script *script, location_id queue, const char *path, location_id launcher,
		   uint64_t until)
{
	script->result.locations.items[queue].kind = LOCATION_DEVICE_STREAM;
	script_mark(script, queue, path,
		    (struct event){ .kind = EVENT_WORK_BEGIN, .work.launcher = launcher });
	script_enter(script, queue, path);
	script_leave(script, queue, until);
	script_event(script, queue, (struct event){ .kind = EVENT_WORK_END });
}

void script_call_with(struct script *script, location_id who, const char *path, uint64_t until,
		      const struct event *events, size_t count)
{
	node_id node = sketch_path(&script->result, path);
	size_t next = 0;

	script_enter(script, who, path);
	for (; next < count && !completes(&events[next]); next++)
		script_event(script, who, events[next]);
	run_until(script, who, node, until);
	for (; next < count; next++)
		script_event(script, who, events[next]);
	script_event(script, who, (struct event){ .kind = EVENT_LEAVE });
}

void script_polls(struct script *script, location_id who, const char *path, uint64_t inside,
		  uint64_t until)
{
	struct scripted_location *location = &script->locations[who];
	struct event polls = { .kind = EVENT_POLLS,
			       .node = sketch_path(&script->result, path),
			       .polls = { inside, inside,
					  clock_reading(location, location->now) } };

	script_idle(script, who, until);
	script_event(script, who, polls);
}

void script_barrier(struct script *script)
{
	uint64_t last = 0;

	for (location_id who = 0; who < script->result.locations.count; who++)
		last = MAX(last, script->locations[who].now);
	for (location_id who = 0; who < script->result.locations.count; who++)
		script_call(script, who, "main/MPI_Barrier", last + 1, BARRIER(WORLD));
}

void script_work_anywhere(struct script *script, location_id who, uint64_t microseconds)
{
	static const char *const paths[] = { "main/a", "main/b", "main/b/c", "main/d" };

	script_work(script, who, paths[script_random(script, COUNT_OF(paths))],
		    script->locations[who].now + microseconds);
}

void script_damage(struct script *script, int count)
{
	while (count--) {
		struct scripted_location *victim =
			&script->locations[script_random(script, script->result.locations.count)];
		if (!victim->events.count)
			continue;
		struct event *events = victim->events.items;
		struct event *event = &events[script_random(script, victim->events.count)];
		uint64_t ticks = event->ticks;
		*event = events[script_random(script, victim->events.count)];
		event->ticks = ticks;
	}
}

void script_analyze(struct script *script)
{
	struct result *result = &script->result;

	vector_each(location, &result->locations) {
		const struct scripted_location *scripted =
			&script->locations[location - result->locations.items];
		location->begin = clock_reading(scripted, 0) / TICKS_PER_SECOND;
		location->end = clock_reading(scripted, scripted->now) / TICKS_PER_SECOND;
		result->facts.wall_seconds = MAX(result->facts.wall_seconds, location->end);
	}
	assert_succeeds(analyze(&script->trace, &script->options));
	if (script->options.time_correction != TIME_CORRECT_NEVER)
		assert_succeeds(result_check(result));
}

static bool lies_in(const struct tree *tree, node_id node, node_id subtree)
{
	while (node > subtree)
		node = node_parent(tree, node);
	return node == subtree;
}

double script_value(struct script *script, metric_id metric, location_id who, const char *path)
{
	struct result *result = &script->result;
	node_id subtree = sketch_path(result, path);
	struct cell_span cells = result_cells(result, metric);
	enum metric_unit unit = result->metrics.items[metric].unit;
	double sum = 0;

	vector_each(cell, &cells)
		if ((who == ALL || who == cell->location) &&
		    lies_in(&result->tree, cell->node, subtree))
			sum += cell->value;
	return unit == UNIT_COUNT || unit == UNIT_BYTES ? sum : sum * TICKS_PER_SECOND;
}

double script_blame(struct script *script, location_id who, const char *path)
{
	node_id subtree = sketch_path(&script->result, path);
	double sum = 0;

	vector_each(blame, &script->result.blames)
		if ((who == ALL || who == blame->cause) &&
		    lies_in(&script->result.tree, blame->cause_node, subtree))
			sum += blame->seconds;
	return sum * TICKS_PER_SECOND;
}

double script_waiting(struct script *script)
{
	return TICKS_PER_SECOND * quantity_total(&script->result,
						 quantity_derived(QUANTITY_WAITING),
						 &(struct selection){ 0 });
}

void script_assert_balance(struct script *script)
{
	struct result *result = &script->result;
	double lost = script_waiting(script) + script_value(script, METRIC_IDLE_THREADS, ALL, "") +
		      script_value(script, METRIC_GPU_IDLE, ALL, "");
	double costs =
		quantity_total(result, quantity_derived(QUANTITY_DELAY), &(struct selection){ 0 });

	assert_near(TICKS_PER_SECOND * costs, lost, 1e-9 * lost);
	assert_near(script_blame(script, ALL, ""), lost, 1e-9 * lost);
	for (metric_id metric = 0; metric < BUILTIN_METRIC_COUNT; metric++) {
		double blamed = 0, linked = 0;
		if (!metric_is_outermost(result, metric, UNIT_WAIT))
			continue;
		vector_each(blame, &result->blames)
			blamed += blame->metric == metric ? TICKS_PER_SECOND * blame->seconds : 0;
		vector_each(link, &result->wait_links)
			linked += link->metric == metric ? TICKS_PER_SECOND * link->seconds : 0;
		assert_near(blamed, script_value(script, metric, ALL, ""), 1e-9 * lost);
		assert_near(linked, blamed, 1e-9 * lost);
	}
}

bool script_warns(const struct script *script, const char *words)
{
	vector_each(warning, &script->result.warnings)
		if (strstr(tree_text(&script->result.tree, *warning), words))
			return true;
	return false;
}

void script_assert_same_on_threads(struct script *one, struct script *many, unsigned jobs)
{
	const struct result *expected = &one->result, *result = &many->result;

	one->options.jobs = 1;
	many->options.jobs = jobs;
	script_analyze(one);
	script_analyze(many);

	script_assert_balance(many);
	assert_int_equal(result->cells.count, expected->cells.count);
	assert_memory_equal(result->cells.items, expected->cells.items,
			    result->cells.count * sizeof(struct cell));
	assert_int_equal(result->blames.count, expected->blames.count);
	assert_memory_equal(result->blames.items, expected->blames.items,
			    result->blames.count * sizeof(struct blame));
}
