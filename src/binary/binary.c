#include "binary/binary.h"

#include <string.h>

#include "base/clock.h"
#include "binary/internals.h"

struct error *binary_open(const char *path, const char *original_path,
			  const struct binary_identity *expected, struct binary **binary)
{
	scoped(free_pointer) struct binary *opened = allocate(1, sizeof *opened);

	*binary = NULL;
	TRY(image_open(&opened->image, path, original_path, expected));
	analyzer_init(&opened->analyzer, &opened->image);
	cache_open(&opened->cache, &opened->image);
	*binary = take(&opened);
	return NULL;
}

void binary_forgo_dwarf(struct binary *binary)
{
	binary->image.dwarf.file = binary->image.shared_dwarf.file = NULL;
	cache_release(&binary->cache);
}

static void forget_chain(struct binary *binary)
{
	vector_each(name, &binary->chain_names)
		free(*name);
	binary->chain_names.count = binary->chain.count = 0;
}

void binary_close(struct binary **binary)
{
	struct binary *closing = take(binary);

	if (!closing)
		return;
	/* What is missing now may be found next time. */
	if (!closing->incomplete && !analyzer_missed_files(&closing->analyzer))
		cache_save(&closing->cache);
	text_list_release(&closing->chain_names);
	vector_release(&closing->chain);
	text_list_release(&closing->names);
	map_release(&closing->name_by_content);
	map_release(&closing->outline_of_fragment);
	cache_release(&closing->cache);
	analyzer_release(&closing->analyzer);
	image_release(&closing->image);
	free(closing);
}

static const struct outline *outline_of(struct binary *binary, const struct piece *piece)
{
	const struct outline *known = cache_find(&binary->cache, piece->start);

	if (known)
		return known;

	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	struct outline *made = analyze_function(&binary->analyzer, piece);
	cache_add(&binary->cache, made, clock_ns(CLOCK_MONOTONIC) - start_ns);
	return made;
}

static const struct outline *outline_of_fragment(struct binary *binary,
						 const struct piece *fragment)
{
	uint64_t *known = map_slot(&binary->outline_of_fragment, 0, fragment->start);
	struct piece owner;

	if (!*known) {
		bool joined = body_find_owner(&binary->image, fragment, &owner) &&
			      outline_find(outline_of(binary, &owner), fragment->start);
		*known = (uintptr_t)outline_of(binary, joined ? &owner : fragment);
	}
	return (const struct outline *)(uintptr_t)*known;
}

const struct outline *binary_outline_at(struct binary *binary, uint64_t address)
{
	struct piece piece;

	if (address >= binary->latest_piece.start && address < binary->latest_piece.end)
		return binary->latest;
	if (!image_piece_at(&binary->image, address, &piece))
		return NULL;
	binary->latest_piece = piece;
	binary->latest = piece.kind == PIECE_FRAGMENT ? outline_of_fragment(binary, &piece)
						      : outline_of(binary, &piece);
	return binary->latest;
}

/* Demangling is slow, and the same few functions are inlined everywhere. */
static const char *name_of(struct binary *binary, const struct outline *outline, uint32_t number)
{
	const struct outline_node *node = &outline_nodes(outline)[number];
	const char *text =
		outline_text(outline, node->kind == SCOPE_LOOP ? node->file : node->name);
	uint64_t *known = map_slot(
		&binary->name_by_content, node->kind,
		hash_bytes(hash_mix(hash_mix(1, node->address), map_pair(node->naming, node->line)),
			   text, strlen(text)));

	if (!*known) {
		char *name = outline_name(outline, number, binary->image.name);
		vector_push(&binary->names, name);
		*known = (uintptr_t)name;
	}
	return (const char *)(uintptr_t)*known;
}

/* Takes over `name`. */
static void push_unshared(struct binary *binary, char *name, struct scope scope)
{
	scope.name = name;
	vector_push(&binary->chain_names, name);
	vector_push(&binary->chain, scope);
}

static void push_line(struct binary *binary, const char *file, uint32_t line, uint64_t address)
{
	push_unshared(binary, place_name("", file, line, address),
		      (struct scope){ .kind = SCOPE_LINE, .file = file, .line = line });
}

static void push_nodes(struct binary *binary, const struct outline *outline, uint32_t number,
		       uint64_t address)
{
	const struct outline_node *node = &outline_nodes(outline)[number];

	if (number)
		push_nodes(binary, outline, node->parent, address);
	if (node->kind == SCOPE_INLINED)
		push_line(binary, outline_text(outline, node->call_file), node->call_line, address);

	struct scope scope = outline_scope(outline, number);
	scope.name = name_of(binary, outline, number);
	vector_push(&binary->chain, scope);
}

struct scope_chain binary_resolve(struct binary *binary, uint64_t address)
{
	const struct outline *outline = binary_outline_at(binary, address);
	const struct outline_span *span = outline ? outline_find(outline, address) : NULL;

	forget_chain(binary);
	if (outline)
		push_nodes(binary, outline, span ? span->node : 0, address);
	else
		push_unshared(binary, text_format("<%s>", binary->image.name),
			      (struct scope){ .kind = SCOPE_FUNCTION, .file = "" });
	push_line(binary, span ? outline_text(outline, span->file) : "", span ? span->line : 0,
		  address);
	return (struct scope_chain){ binary->chain.items, binary->chain.count };
}

char *binary_symbol(const struct binary *binary, uint64_t address)
{
	struct symbol symbol;
	bool is_found = symbols_floor(&binary->image.symbols, address, &symbol);

	return is_found && address - symbol.address < MAX(symbol.size, 1) ? text_copy(symbol.name)
									  : NULL;
}

void binary_print_split_files(struct binary *binary, FILE *stream)
{
	units_print_split_files(&binary->analyzer.source.declarations.units, stream);
}
