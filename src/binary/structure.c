#include "binary/structure.h"

#include <pthread.h>
#include <string.h>

#include "base/progress.h"
#include "binary/batches.h"
#include "binary/internals.h"
#include "binary/names.h"

static bool is_called(const struct piece *piece, const char *name)
{
	if (!piece->symbol || piece->kind == PIECE_STUB)
		return false;

	scoped(free_pointer) char *shown = name_for_display(piece->symbol);
	return strcmp(name, piece->symbol) == 0 || strcmp(name, shown) == 0;
}

static void list_pieces(struct binary *binary, const char *only, struct pieces *pieces)
{
	struct piece piece = { 0 };

	if (only && starts_with(only, "0x")) {
		char *end;
		const struct outline *outline = binary_outline_at(binary, strtoull(only, &end, 16));
		if (!*end && outline &&
		    image_piece_at(&binary->image, outline_nodes(outline)->address, &piece))
			vector_push(&pieces->all, piece);
		return;
	}
	while (image_piece_from(&binary->image, piece.end, &piece))
		if (!only || is_called(&piece, only))
			vector_push(&pieces->all, piece);
}

/* Names the shortest function that holds `name`, as people leave out scopes and arguments. */
static struct error *no_such_function(struct binary *binary, const char *name)
{
	const char *path = binary->image.file.path;
	scoped(free_pointer) char *nearest = NULL;

	for (struct piece piece = { 0 }; image_piece_from(&binary->image, piece.end, &piece);) {
		if (!piece.symbol || piece.kind == PIECE_STUB)
			continue;
		scoped(free_pointer) char *shown = name_for_display(piece.symbol);
		if (strstr(shown, name) && (!nearest || strlen(shown) < strlen(nearest))) {
			free(nearest);
			nearest = take(&shown);
		}
	}
	if (!nearest)
		return error_new("%s has no function '%s'", path, name);
	return error_new("%s has no function '%s'; did you mean '%s'?", path, name, nearest);
}

struct error *binary_find_function(struct binary *binary, const char *name, uint64_t *address)
{
	scoped(vector_release) struct pieces pieces = { 0 };

	list_pieces(binary, name, &pieces);
	if (!pieces.all.count)
		return no_such_function(binary, name);
	*address = pieces.all.items[0].start;
	vector_each(piece, &pieces.all)
		if (piece->kind == PIECE_FUNCTION) {
			*address = piece->start;
			break;
		}
	return NULL;
}

struct describer {
	const struct outline *outline;
	const char *binary_name;
	struct address_index family; /* (parent, line) -> node */
	struct function_structure function;
};

static void add_scopes(struct describer *describer, uint32_t number, uint32_t depth)
{
	const struct outline *outline = describer->outline;
	const struct outline_node *node = &outline_nodes(outline)[number];
	const struct address_entry *family = describer->family.entries.items;
	struct scope scope = outline_scope(outline, number);

	scope.name = outline_name(outline, number, describer->binary_name);
	vector_push(&describer->function.scopes,
		    (struct nested_scope){ scope, outline_text(outline, node->call_file),
					   node->call_line, depth });
	for (size_t i = number ? vector_count_up_to(&describer->family.entries,
						    map_pair(number, 0) - 1)
			       : 0;
	     i < describer->family.entries.count && family[i].address >> 32 == number; i++)
		add_scopes(describer, family[i].value, depth + 1);
}

static void add_ranges(struct function_structure *function, const struct outline *outline)
{
	for (const struct outline_span *span = outline->spans;
	     span < outline->spans + outline->span_count; span++) {
		size_t count = function->ranges.count;
		if (count && function->ranges.items[count - 1].end == span->address)
			function->ranges.items[count - 1].end += span->size;
		else
			vector_push(&function->ranges,
				    (struct address_range){ span->address,
							    span->address + span->size });
	}
}

static void print_outline(const struct structure_printer *printer, FILE *stream,
			  const struct outline *outline, const char *binary_name)
{
	struct describer describer = { outline, binary_name };
	const struct outline_node *nodes = outline_nodes(outline);

	for (uint32_t i = 1; i < outline->node_count; i++) {
		uint32_t line = nodes[i].kind == SCOPE_LOOP ? nodes[i].line : nodes[i].call_line;
		address_index_add(&describer.family, map_pair(nodes[i].parent, line), i);
	}
	address_index_sort(&describer.family);
	add_scopes(&describer, 0, 0);
	add_ranges(&describer.function, outline);
	fputs(printer->separator, stream);
	printer->print(stream, &describer.function);
	vector_each(nested, &describer.function.scopes)
		free((char *)nested->scope.name);
	vector_release(&describer.function.scopes);
	vector_release(&describer.function.ranges);
	address_index_release(&describer.family);
}

struct job {
	struct image *image;
	const struct structure_printer *printer;
	struct pieces pieces;
	bool *claimed; /* for each piece: it is a fragment that went with its function */

	pthread_mutex_t lock;
	pthread_cond_t turn_passed;
	size_t turn; /* the first piece that has not been written */
	FILE *stream;
	bool printed_any;
};

static void claim_fragments(struct job *job, const struct body *body)
{
	vector_each(fragment, &body->fragments) {
		size_t count = vector_count_up_to(&job->pieces.all, fragment->start);
		if (count && job->pieces.all.items[count - 1].start == fragment->start)
			__atomic_store_n(&job->claimed[count - 1], true, __ATOMIC_RELAXED);
	}
}

static void write_in_turn(struct job *job, struct batch batch, const char *text, size_t size)
{
	pthread_mutex_lock(&job->lock);
	while (job->turn != batch.first)
		pthread_cond_wait(&job->turn_passed, &job->lock);
	if (size) {
		size_t skipped = job->printed_any ? 0 : strlen(job->printer->separator);
		fwrite(text + skipped, 1, size - skipped, job->stream);
		job->printed_any = true;
	}
	job->turn = batch.end;
	pthread_cond_broadcast(&job->turn_passed);
	pthread_mutex_unlock(&job->lock);
}

/* Prints either the functions of a batch, or the fragments that are left over. */
static void print_pieces(struct job *job, struct analyzer *analyzer, struct batch batch,
			 bool leftovers)
{
	scoped(free_pointer) char *text = NULL;
	size_t size = 0;
	FILE *stream = memory_stream(&text, &size);

	for (size_t i = batch.first; i < batch.end && !ferror(job->stream); i++) {
		const struct piece *piece = &job->pieces.all.items[i];
		if ((piece->kind == PIECE_FRAGMENT) != leftovers || (leftovers && job->claimed[i]))
			continue;
		scoped(free_pointer) struct outline *outline = analyze_function(analyzer, piece);
		claim_fragments(job, &analyzer->machine.body);
		print_outline(job->printer, stream, outline, job->image->name);
	}
	fclose(stream);
	write_in_turn(job, batch, text, size);
}

static void print_batch(void *job, struct analyzer *analyzer, struct batch batch)
{
	print_pieces(job, analyzer, batch, false);
	progress_advance(batch.end - batch.first);
}

void binary_print_structure(struct binary *binary, const struct structure_printer *printer,
			    FILE *stream)
{
	struct job job = { .image = &binary->image,
			   .printer = printer,
			   .lock = PTHREAD_MUTEX_INITIALIZER,
			   .turn_passed = PTHREAD_COND_INITIALIZER,
			   .stream = stream };

	list_pieces(binary, printer->only, &job.pieces);
	if (!job.pieces.all.count)
		say("%s has neither symbols nor unwind tables, so its functions cannot be told "
		    "apart",
		    binary->image.file.path);
	job.claimed = allocate(job.pieces.all.count, sizeof *job.claimed);
	progress_begin("analysing code", job.pieces.all.count);
	batches_work(binary, &job.pieces, printer->jobs, print_batch, &job);
	progress_end();
	job.turn = 0;
	print_pieces(&job, &binary->analyzer, (struct batch){ 0, job.pieces.all.count }, true);
	free(job.claimed);
	vector_release(&job.pieces.all);
}
