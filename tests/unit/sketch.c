#include "sketch.h"

#include "check.h"

void sketch_init(struct result *result, uint32_t ranks, uint32_t threads, double wall)
{
	result_init(result);
	result->facts = (struct run_facts){ .command = tree_string(&result->tree, "./app input"),
					    .source = tree_string(&result->tree, "tarry"),
					    .rank_count = ranks,
					    .wall_seconds = wall,
					    .calls = ranks > 1 };
	for (uint32_t i = 0; i < ranks * threads; i++)
		vector_push(&result->locations,
			    (struct location){ i / threads, i % threads, .end = wall });
}

static enum paradigm paradigm_of(const char *name)
{
	static const struct {
		const char *prefix;
		enum paradigm paradigm;
	} prefixes[] = {
		{ "MPI_", PARADIGM_MPI },	  { "omp parallel", PARADIGM_USER },
		{ "omp ", PARADIGM_OPENMP },	  { "<OpenMP", PARADIGM_OPENMP },
		{ "pthread_", PARADIGM_PTHREAD }, { "cuda", PARADIGM_GPU_CALL },
		{ "kernel_", PARADIGM_GPU_WORK },
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (strncmp(name, prefixes[i].prefix, strlen(prefixes[i].prefix)) == 0)
			return prefixes[i].paradigm;
	return PARADIGM_USER;
}

static frame_id sketch_frame(struct tree *tree, const char *name)
{
	struct frame frame = { .kind = *name == '~' ? FRAME_INLINED : FRAME_FUNCTION,
			       .module = tree_string(tree,
						     *name == '$' ? "/lib/libc.so.6" : "/app") };
	const char *line = strstr(name, ".c:");

	if (*name == '%')
		frame.module = tree_string(tree, KERNEL_MODULE);
	name += *name == '~' || *name == '$' || *name == '%';
	frame.name = tree_string(tree, name);
	if (line) {
		bool is_loop = strncmp(name, "loop at ", strlen("loop at ")) == 0;
		const char *file = is_loop ? name + strlen("loop at ") : name;
		frame.kind = is_loop ? FRAME_LOOP : FRAME_LINE;
		frame.file =
			string_pool_add_bytes(&tree->strings, file, line + strlen(".c") - file);
		frame.line = strtoul(line + strlen(".c:"), NULL, 10);
	}
	frame.paradigm = paradigm_of(name);
	if (*name == '<' && !strchr(name, '+'))
		frame.kind = FRAME_MARKER;
	return tree_frame(tree, frame);
}

node_id sketch_path(struct result *result, const char *path)
{
	scoped(free_pointer) char *names = text_copy(path);
	node_id node = ROOT_NODE;

	for (char *rest = names, *name; (name = strsep(&rest, "/")) && *name;)
		node = tree_child(&result->tree, node, sketch_frame(&result->tree, name));
	return node;
}

void sketch_add(struct result *result, metric_id metric, location_id location, const char *path,
		double value)
{
	result_add(result, metric, location, sketch_path(result, path), value);
}

void sketch_wait(struct result *result, metric_id metric, location_id waiter, location_id awaited,
		 const char *path, double seconds)
{
	sketch_add(result, METRIC_TIME, waiter, path, seconds);
	sketch_add(result, metric, waiter, path, seconds);
	vector_push(&result->wait_links,
		    (struct wait_link){ metric, waiter, awaited, sketch_path(result, path), 100,
					seconds });
}

void sketch_blame(struct result *result, metric_id metric, const char *waiting_path,
		  location_id cause, const char *cause_path, double seconds)
{
	vector_push(&result->blames,
		    (struct blame){ metric, sketch_path(result, waiting_path), cause,
				    sketch_path(result, cause_path), seconds });
}

static void add_code(struct result *result, const char *hot_path)
{
	static const char *const source[] = { "for (i = 0; i < n; i++)", "\tf[i] = x[i] * k;" };
	struct tree *tree = &result->tree;
	node_id line = sketch_path(result, hot_path), loop = node_parent(tree, line);

	for (uint32_t i = 0; i < COUNT_OF(source); i++)
		vector_push(&result->source_lines,
			    (struct source_line){ node_frame(tree, line)->file, 8 + i,
						  tree_string(tree, source[i]) });
	vector_push(&result->instructions,
		    (struct instruction){ 0x1230, tree->nodes.items[node_parent(tree, loop)].frame,
					  tree->nodes.items[loop].frame,
					  tree->nodes.items[line].frame,
					  tree_string(tree, "mulsd xmm0, xmm1"), 8 });
}

void sketch_imbalanced(struct result *result)
{
	const char *force = "main/loop at a.c:20/a.c:21/force/loop at a.c:8/a.c:9";
	const char *send = "main/loop at a.c:20/a.c:22/exchange/a.c:14/MPI_Send";
	const char *update = "main/loop at a.c:20/a.c:23/update/a.c:4";

	sketch_init(result, 2, 1, 10);
	result->facts.samples = 2500;
	result->facts.broken_samples = 5;
	result->facts.overhead_seconds = 0.08;
	result->facts.ideal_seconds = 9.5;
	for (location_id rank = 0; rank < 2; rank++) {
		sketch_add(result, METRIC_TIME, rank, force, rank ? 1 : 7);
		sketch_add(result, METRIC_CPU_TIME, rank, force, rank ? 1 : 7);
		sketch_add(result, METRIC_SAMPLES, rank, force, 1250);
		sketch_add(result, METRIC_TIME, rank, update, 2.5);
		sketch_add(result, METRIC_TIME, rank, send, 0.5);
		sketch_add(result, METRIC_VISITS, rank, send, 100);
		vector_push(&result->traffic, (struct traffic){ rank, !rank, 100, 3000 << rank });
		vector_push(&result->grid_points,
			    (struct grid_point){ 0, rank, { 1, 2 }, { 0, rank } });
	}
	sketch_wait(result, METRIC_LATE_RECEIVER, 1, 0, send, 6);
	sketch_blame(result, METRIC_LATE_RECEIVER, send, 0, force, 6);
	sketch_add(result, METRIC_CRITICAL_PATH, 0, force, 7);
	sketch_add(result, METRIC_CRITICAL_PATH, 0, update, 2.5);
	sketch_add(result, METRIC_CRITICAL_PATH, 0, send, 0.5);

	node_id call = sketch_path(result, send);
	vector_push(&result->worst_waits,
		    (struct wait_instance){ METRIC_LATE_RECEIVER, 1, 0, call, 4.5, 0.25 });
	vector_push(&result->wait_statistics,
		    (struct wait_statistics){ METRIC_LATE_RECEIVER, 0, 100, 6, 0.01, 0.04, 0.05,
					      0.07, 0.25 });
	vector_push(&result->message_sizes, (struct message_sizes){ call, 5, 100, 3000 });
	vector_push(&result->message_sizes, (struct message_sizes){ call, 6, 100, 6000 });
	add_code(result, force);
}

static struct error *answer(struct result *result, struct question *question, FILE *stream)
{
	struct request *request = &question->request;

	if (question->view)
		TRY(request_set_view(request, question->view));
	if (question->format)
		TRY(request_set_format(request, question->format));
	if (question->detail)
		TRY(request_set_detail(request, question->detail));
	if (question->ranks)
		TRY(ranges_parse(&request->ranks, question->ranks));
	if (question->threads)
		TRY(ranges_parse(&request->threads, question->threads));
	TRY(request_complete(request));
	return report_write(result, request, &(struct output){ stream, question->screen });
}

char *sketch_report(struct result *result, struct question question)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!question.screen.width)
		question.screen.width = 80;
	result_seal(result);
	struct error *err = answer(result, &question, stream);
	if (err)
		fprintf(stream, "error: %s", error_message(err));
	error_free(err);
	request_release(&question.request);
	fclose(stream);
	return text;
}

void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' is not in:\n%s", part, text);
}

void assert_lacks(const char *text, const char *part)
{
	if (strstr(text, part))
		fail_msg("'%s' is in:\n%s", part, text);
}
