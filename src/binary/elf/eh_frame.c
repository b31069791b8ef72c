#include "binary/elf/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/eh_encoding.h"

/* A cursor that knows the address of what it reads. */
struct reader {
	struct cursor cursor;
	uint64_t bias; /* address less pointer */
};

static struct reader reader_at(const struct elf_file *file, uint64_t address)
{
	struct cursor cursor = elf_file_read(file, address);

	return (struct reader){ cursor, address - (uintptr_t)cursor.at };
}

static uint64_t read_pointer(struct reader *reader, uint8_t encoding)
{
	uint64_t here = reader->bias + (uintptr_t)reader->cursor.at;
	uint64_t value = encoding == DW_EH_PE_omit ? 0 : cursor_encoded(&reader->cursor, encoding);

	return value && (encoding & 0x70) == DW_EH_PE_pcrel ? here + value : value;
}

static int read_entry(const struct eh_frame *frames, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	if (offset >= frames->data.d_size)
		return 1;
	return dwarf_next_cfi(frames->file->header.e_ident, (Elf_Data *)&frames->data, true, offset,
			      next, entry);
}

struct encodings {
	uint8_t code, call_sites;
	bool has_augmentation;
};

static bool read_encodings(const struct eh_frame *frames, Dwarf_Off offset,
			   struct encodings *encodings)
{
	Dwarf_CFI_Entry entry;

	if (read_entry(frames, offset, &offset, &entry) || !dwarf_cfi_cie_p(&entry))
		return false;
	*encodings = (struct encodings){ DW_EH_PE_absptr, DW_EH_PE_omit,
					 entry.cie.augmentation[0] == 'z' };
	if (!encodings->has_augmentation)
		return true;

	struct cursor data =
		cursor_over(entry.cie.augmentation_data, entry.cie.augmentation_data_size);
	for (const char *letter = entry.cie.augmentation; *letter; letter++)
		if (*letter == 'R')
			encodings->code = cursor_u8(&data);
		else if (*letter == 'L')
			encodings->call_sites = cursor_u8(&data);
		else if (*letter == 'P')
			cursor_encoded(&data, cursor_u8(&data));
	return !data.failed;
}

/* A function's first rule only takes effect after one of its instructions. */
static bool is_rule_for_start(uint8_t opcode)
{
	return opcode != DW_CFA_nop && (opcode & 0xc0) != DW_CFA_advance_loc &&
	       (opcode < DW_CFA_advance_loc1 || opcode > DW_CFA_advance_loc4) &&
	       opcode != DW_CFA_undefined;
}

static bool parse_fde(const struct eh_frame *frames, const Dwarf_CFI_Entry *entry, struct fde *fde)
{
	struct encodings encodings;

	if (dwarf_cfi_cie_p(entry) || !read_encodings(frames, entry->fde.CIE_pointer, &encodings))
		return false;

	struct reader reader = { { entry->fde.start, entry->fde.end },
				 frames->address - (uintptr_t)frames->data.d_buf };
	*fde = (struct fde){ .start = read_pointer(&reader, encodings.code) };
	fde->end = fde->start + cursor_encoded(&reader.cursor, encodings.code);
	if (encodings.has_augmentation) {
		uint64_t size = cursor_uleb(&reader.cursor);
		struct reader augmentation = reader;
		cursor_bytes(&reader.cursor, size);
		fde->call_sites = size ? read_pointer(&augmentation, encodings.call_sites) : 0;
	}
	fde->starts_with_frame =
		cursor_left(&reader.cursor) && is_rule_for_start(*reader.cursor.at);
	return !reader.cursor.failed && fde->start < fde->end;
}

static void locate(struct eh_frame *frames, uint64_t address, struct cursor bytes)
{
	frames->address = address;
	frames->data = (Elf_Data){ .d_buf = (void *)bytes.at, .d_size = cursor_left(&bytes) };
}

/* The linker's sorted table saves reading every FDE. */
static bool index_from_header(struct eh_frame *frames, uint64_t header)
{
	struct reader reader = reader_at(frames->file, header);
	const uint8_t *format = cursor_bytes(&reader.cursor, 4);

	if (!format || format[0] != 1 || format[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;

	uint64_t address = read_pointer(&reader, format[1]);
	uint64_t count = read_pointer(&reader, format[2]);
	if (!count || count > cursor_left(&reader.cursor) / 8)
		return false;
	locate(frames, address, elf_file_read(frames->file, address));
	vector_reserve(&frames->starts.entries, count);
	while (count--) {
		uint64_t start = header + cursor_encoded(&reader.cursor, DW_EH_PE_sdata4);
		uint64_t fde = header + cursor_encoded(&reader.cursor, DW_EH_PE_sdata4);
		address_index_add(&frames->starts, start, fde - address);
	}
	return true;
}

static void index_from_section(struct eh_frame *frames, const struct section *section)
{
	Dwarf_CFI_Entry entry;
	struct fde fde;

	locate(frames, section->header.sh_addr, section->bytes);
	for (Dwarf_Off offset = 0, next; !read_entry(frames, offset, &next, &entry); offset = next)
		if (parse_fde(frames, &entry, &fde))
			address_index_add(&frames->starts, fde.start, offset);
}

void eh_frame_read(struct eh_frame *frames, const struct elf_file *file)
{
	const Elf64_Phdr *header = elf_file_segment(file, PT_GNU_EH_FRAME);
	const struct section *section = elf_file_section(file, ".eh_frame");

	*frames = (struct eh_frame){ .file = file };
	if (!(header && index_from_header(frames, header->p_vaddr)) && section)
		index_from_section(frames, section);
	address_index_sort(&frames->starts);
}

void eh_frame_release(struct eh_frame *frames)
{
	address_index_release(&frames->starts);
}

bool eh_frame_find(const struct eh_frame *frames, uint64_t address, struct fde *fde)
{
	const struct address_entry *start = address_index_floor(&frames->starts, address);
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	return start && !read_entry(frames, start->value, &next, &entry) &&
	       parse_fde(frames, &entry, fde) && fde->start == start->address && address < fde->end;
}

void eh_frame_add_landings(const struct eh_frame *frames, const struct fde *fde,
			   struct landings *landings)
{
	if (!fde->call_sites)
		return;

	struct reader reader = reader_at(frames->file, fde->call_sites);
	struct cursor *cursor = &reader.cursor;
	uint8_t base_encoding = cursor_u8(cursor);
	uint64_t pad_base =
		base_encoding == DW_EH_PE_omit ? fde->start : read_pointer(&reader, base_encoding);
	if (cursor_u8(cursor) != DW_EH_PE_omit)
		cursor_uleb(cursor); /* where the types that are caught are listed */

	uint8_t encoding = cursor_u8(cursor);
	uint64_t size = cursor_uleb(cursor);
	cursor->end = cursor->at + MIN(size, cursor_left(cursor));
	for (uint64_t end = fde->start; cursor_left(cursor);) {
		uint64_t start = fde->start + cursor_encoded(cursor, encoding);
		if (start < end || start >= fde->end)
			return;
		end = start + cursor_encoded(cursor, encoding);
		uint64_t pad = cursor_encoded(cursor, encoding);
		cursor_uleb(cursor); /* the action */
		if (pad && !cursor->failed)
			vector_push(&landings->ranges,
				    (struct landing){ start, end, pad_base + pad });
	}
}
