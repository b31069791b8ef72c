#include "binary/image.h"

#include <string.h>

#include "binary/elf/debug_file.h"
#include "binary/isa/slice.h"
#include "binary/names.h"
#include "format/experiment.h"

static struct error *check_identity(const struct elf_file *file, bool is_copy,
				    const struct binary_identity *expected)
{
	struct build_id id = { expected->build_id, expected->build_id_size };

	if (id.size && !build_id_equal(id, file->build_id)) {
		scoped(free_pointer) char *found = build_id_text(file->build_id);
		scoped(free_pointer) char *wanted = build_id_text(id);
		return error_new("%s was rebuilt after the run: its build id is %s, not %s",
				 file->path, found, wanted);
	}
	if (!id.size && (cursor_left(&file->bytes) != expected->file_size ||
			 (!is_copy && file->mtime_ns != expected->mtime_ns)))
		return error_new("%s was rebuilt after the run: its size or date has changed",
				 file->path);
	return NULL;
}

static struct error *open_file(struct elf_file *file, const char *path, bool is_copy,
			       const struct binary_identity *expected)
{
	TRY(elf_file_open(file, path));
	if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN)
		return error_new("%s is %s, not a program or library", path,
				 file->header.e_type == ET_CORE ? "a core dump"
								: "an unlinked object file");
	vector_each(segment, &file->segments)
		if (segment->p_type == PT_LOAD && segment->p_filesz &&
		    segment->p_offset + segment->p_filesz > cursor_left(&file->bytes))
			return error_new("%s is cut short", path);
	if (!elf_file_segment(file, PT_LOAD))
		return error_new("%s is damaged: it has nothing to load", path);
	return expected ? check_identity(file, is_copy, expected) : NULL;
}

static void find_dwarf(struct image *image, const char *installed_path)
{
	if (!elf_file_has_dwarf(&image->file))
		debug_file_find(&image->debug_file, &image->file, installed_path);

	const struct elf_file *holder = image->debug_file.elf ? &image->debug_file : &image->file;
	if (!elf_file_has_dwarf(holder))
		return;
	image->dwarf.file = holder;

	image->lacks_shared_dwarf =
		!debug_file_find_shared(&image->shared_debug_file, holder,
					holder == &image->file ? installed_path : holder->path);
	if (image->shared_debug_file.elf)
		image->shared_dwarf.file = &image->shared_debug_file;
}

static bool calls_libc_start_main(const struct image *image, const struct instruction *call)
{
	struct import import;
	struct piece callee;

	if (call->flow == FLOW_CALL_INDIRECT)
		return image_import_at(image, call->target, &import) &&
		       strcmp(import.name, "__libc_start_main") == 0;
	if (!image_piece_at(image, call->target, &callee))
		return false;
	/* In a static program it has lost its name too. */
	return callee.symbol ? strcmp(callee.symbol, "__libc_start_main") == 0
			     : !elf_file_segment(&image->file, PT_INTERP);
}

/* The entry point passes main() as the first argument of its first call. */
static uint64_t find_main(const struct image *image)
{
	uint64_t address = image->file.header.e_entry;
	struct cursor bytes = elf_file_read(&image->file, address);
	struct instruction code[32];
	struct slice slice = { &image->file, image->isa, code };

	for (uint32_t i = 0; address && i < COUNT_OF(code) && cursor_left(&bytes); i++) {
		code[i] = isa_next(image->isa, &bytes, address);
		address += code[i].size;
		if (instruction_calls(&code[i]))
			return calls_libc_start_main(image, &code[i])
				       ? slice_constant(&slice, i, image->isa->first_argument)
				       : 0;
		if (code[i].flow != FLOW_NEXT && code[i].flow != FLOW_PADDING)
			break;
	}
	return 0;
}

struct error *image_open(struct image *image, const char *path, const char *original_path,
			 const struct binary_identity *expected)
{
	const char *installed_path = original_path ? original_path : path;

	*image = (struct image){ 0 };
	struct error *err = open_file(&image->file, path, original_path, expected);
	if (err) {
		image_release(image);
		return err;
	}
	image->name = text_copy(basename(installed_path));
	image->isa = isa_for(&image->file);
	find_dwarf(image, installed_path);
	symbols_read(&image->symbols, &image->file, &image->debug_file);
	imports_read(&image->imports, &image->file, image->isa);
	eh_frame_read(&image->frames, &image->file);
	image->main = find_main(image);
	return NULL;
}

void image_release(struct image *image)
{
	eh_frame_release(&image->frames);
	imports_release(&image->imports);
	symbols_release(&image->symbols);
	dwarf_file_release(&image->shared_dwarf);
	dwarf_file_release(&image->dwarf);
	elf_file_release(&image->shared_debug_file);
	elf_file_release(&image->debug_file);
	elf_file_release(&image->file);
	free(take(&image->name));
}

bool image_import_at(const struct image *image, uint64_t slot, struct import *import)
{
	return imports_find(&image->imports, &image->file, &image->symbols, slot, import);
}

/* Where a symbol states no size, it must not claim the nameless functions after it. */
static uint64_t end_of_symbol(const struct image *image, const struct symbol *symbol)
{
	struct fde fde;

	if (symbol->size)
		return symbol->address + symbol->size;
	if (eh_frame_find(&image->frames, symbol->address, &fde))
		return fde.end;

	const struct section *section = elf_file_section_at(&image->file, symbol->address);
	if (!section || !symbols_are_complete(&image->symbols))
		return symbol->address;
	return MIN(section->header.sh_addr + section->header.sh_size,
		   address_index_next(&image->frames.starts, symbol->address));
}

static bool find_stub(const struct image *image, uint64_t address, struct piece *piece)
{
	struct import import = { 0 };
	struct stub stub;

	if (!image->isa->find_stub || !image->isa->find_stub(&image->file, address, &stub))
		return false;
	if (!image_import_at(image, stub.slot, &import))
		import = (struct import){ 0 };
	*piece = (struct piece){ stub.start, stub.end, import.name, import.definition, PIECE_STUB };
	return true;
}

bool image_piece_at(const struct image *image, uint64_t address, struct piece *piece)
{
	uint64_t next = address_index_next(&image->symbols.functions, address), previous_end = 0;
	struct symbol symbol;
	struct fde fde;

	if (symbols_floor(&image->symbols, address, &symbol)) {
		previous_end = end_of_symbol(image, &symbol);
		*piece = (struct piece){ symbol.address, MIN(previous_end, next), symbol.name };
		piece->kind = name_is_cold_part(symbol.name) ? PIECE_FRAGMENT : PIECE_FUNCTION;
		if (address < piece->end)
			return true;
	}
	if (find_stub(image, address, piece))
		return true;
	if (!eh_frame_find(&image->frames, address, &fde))
		return false;
	*piece = (struct piece){ MAX(fde.start, previous_end), MIN(fde.end, next) };
	if (image->main && piece->start == image->main)
		piece->symbol = "main";
	else if (image->main && piece->start == image->file.header.e_entry)
		piece->symbol = "_start";
	else if (fde.starts_with_frame)
		piece->kind = PIECE_FRAGMENT;
	return true;
}

/* The next address above `address` at which a piece may start. */
static uint64_t next_boundary(const struct image *image, uint64_t address)
{
	uint64_t next = MIN(address_index_next(&image->symbols.functions, address),
			    address_index_next(&image->frames.starts, address));

	vector_each(section, &image->file.sections)
		if (section->header.sh_addr > address && (section->header.sh_flags & SHF_EXECINSTR))
			next = MIN(next, section->header.sh_addr);
	/* A damaged header may claim any size, or addresses that wrap around. */
	struct cursor bytes = elf_file_read(&image->file, address);
	bool in_stubs = cursor_left(&bytes) && plt_section_at(&image->file, address);
	return in_stubs && next - address > 4 ? address + 4 : next;
}

bool image_piece_from(const struct image *image, uint64_t address, struct piece *piece)
{
	for (uint64_t at = address; at != UINT64_MAX; at = next_boundary(image, at))
		if (image_piece_at(image, at, piece) && piece->start >= address &&
		    piece->start < piece->end)
			return true;
	return false;
}

struct cursor image_code(const struct image *image, const struct piece *piece)
{
	struct cursor code = elf_file_read(&image->file, piece->start);

	return cursor_over(code.at, MIN(cursor_left(&code), piece->end - piece->start));
}
