/* What exception tables tell about code, even in a stripped binary: bounds and landing pads. */
#pragma once

#include "binary/address_index.h"
#include "binary/elf/elf_file.h"

struct eh_frame {
	const struct elf_file *file;
	uint64_t address;
	Elf_Data data;
	struct address_index starts; /* -> offset of the FDE */
};

struct fde {
	uint64_t start, end;
	uint64_t call_sites;	/* address of the language's own table, or 0 */
	bool starts_with_frame; /* so the code is entered by a jump from its function's main part */
};

/* Calls in a range continue at `pad` when they throw. */
struct landing {
	uint64_t start, end, pad;
};

struct landings {
	VECTOR(struct landing) ranges;
};

void eh_frame_read(struct eh_frame *frames, const struct elf_file *file);
void eh_frame_release(struct eh_frame *frames);

/* Finds the FDE that covers `address`. */
bool eh_frame_find(const struct eh_frame *frames, uint64_t address, struct fde *fde);

/* Appends the landing pads of an FDE, in order of `start`. */
void eh_frame_add_landings(const struct eh_frame *frames, const struct fde *fde,
			   struct landings *landings);
