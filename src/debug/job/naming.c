#include "debug/job/naming.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "binary/binary.h"
#include "binary/names.h"
#include "debug/job/frames.h"
#include "format/experiment.h"
#include "import/search.h"

struct known_binary {
	struct binary *binary; /* or NULL */
	const char *path;
	struct binary_identity identity;
};

struct namer {
	struct job *job;
	const char *experiment;
	const struct import_options *options;
	VECTOR(struct known_binary) binaries;
	struct map binary_indices; /* (hash of the path, hash of the build id) -> index, plus 1 */
	struct map sites;	   /* (that, address) -> first of `frames`, and their number */
	VECTOR(struct named_frame) frames;
};

static void namer_release(struct namer *namer)
{
	vector_each(known, &namer->binaries)
		binary_close(&known->binary);
	vector_release(&namer->binaries);
	map_release(&namer->binary_indices);
	map_release(&namer->sites);
	vector_release(&namer->frames);
}

static const char *keep(struct namer *namer, char *allocated)
{
	return vector_push(&namer->job->texts, allocated);
}

static bool try_file(void *context, const char *candidate)
{
	struct known_binary *known = context;
	const struct binary_identity *identity = &known->identity;

	if (*candidate && !access(candidate, F_OK))
		error_free(binary_open(candidate,
				       strcmp(candidate, known->path) ? known->path : NULL,
				       identity->build_id_size ? identity : NULL, &known->binary));
	return known->binary;
}

static void open_binary(struct namer *namer, struct known_binary *known, const char *alias)
{
	scoped(free_pointer) char *name = experiment_binary_name(&known->identity);
	scoped(free_pointer) char *copy =
		namer->experiment
			? text_format("%s/" EXPERIMENT_BINARIES "/%s", namer->experiment, name)
			: text_copy("");

	/* The alias of a process on another machine means nothing here, but fails the build id. */
	if (!try_file(known, alias) && !try_file(known, known->path) && !try_file(known, copy) &&
	    !search_for(known->path, namer->options, try_file, known))
		job_warn(namer->job, "%s is missing or has changed, so its code has no names.",
			 known->path);
}

static uint64_t binary_number(struct namer *namer, const struct portrait *portrait,
			      const struct portrait_module *module)
{
	const char *path = portrait_text(portrait, module->path);
	uint64_t *number =
		map_slot(&namer->binary_indices, hash_bytes(0, path, strlen(path)) >> 1,
			 hash_bytes(module->is_missing, module->build_id, module->build_id_size));

	if (*number)
		return *number;
	struct known_binary known = { NULL, path, { module->build_id, module->build_id_size } };
	if (module->is_missing)
		job_warn(namer->job,
			 "%s is missing or has changed, so stacks end where they reach it.", path);
	else if (*path == '/')
		open_binary(namer, &known, portrait_text(portrait, module->alias));
	vector_push(&namer->binaries, known);
	return *number = namer->binaries.count;
}

static void resolve(struct namer *namer, const struct known_binary *known, uint64_t address)
{
	if (!known || !known->binary) {
		char *name = !known		   ? text_copy("<unknown code>")
			     : *known->path == '/' ? text_format("<%s+0x%" PRIx64 ">",
								 basename(known->path), address)
						   : text_copy(known->path);
		vector_push(&namer->frames, (struct named_frame){ keep(namer, name), NULL,
								  known ? known->path : "" });
		return;
	}

	struct scope_chain chain = binary_resolve(known->binary, address);
	for (const struct scope *scope = chain.scopes; scope < chain.scopes + chain.count;
	     scope++) {
		if (scope->kind == SCOPE_FUNCTION || scope->kind == SCOPE_INLINED)
			vector_push(&namer->frames,
				    (struct named_frame){ keep(namer, text_copy(scope->name)), NULL,
							  known->path });
		else if (scope->kind == SCOPE_LINE && scope->line)
			namer->frames.items[namer->frames.count - 1].line =
				keep(namer, text_copy(scope->name));
	}
}

static void add_frames(struct namer *namer, struct job_thread *thread, struct portrait_frame frame)
{
	const struct portrait *portrait = thread->portrait;
	uint64_t number = frame.module ? binary_number(namer, portrait,
						       &portrait->modules.items[frame.module - 1])
				       : 0;
	uint64_t *site = map_slot(&namer->sites, number, number ? frame.address : 0);

	if (!*site) {
		size_t first = namer->frames.count;
		resolve(namer, number ? &namer->binaries.items[number - 1] : NULL, frame.address);
		*site = map_pair(first, namer->frames.count - first);
	}
	for (uint32_t i = 0; i < (uint32_t)*site; i++)
		vector_push(&thread->frames, namer->frames.items[(*site >> 32) + i]);
}

void name_frames(struct job *job, const char *experiment, const struct import_options *options)
{
	scoped(namer_release) struct namer namer = { job, experiment, options };

	vector_each(thread, &job->threads) {
		const struct portrait_thread *row = thread->row;
		for (uint32_t i = row->frame_count; i--;)
			add_frames(&namer, thread,
				   thread->portrait->frames.items[row->first_frame + i]);
		thread->frames.count = frames_trim(thread->frames.items, thread->frames.count);
	}
}

static char *find_object(Elf *elf, uint64_t address)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
			uint64_t offset = address - symbol.st_value;
			const char *name = GELF_ST_TYPE(symbol.st_info) == STT_OBJECT &&
							   offset < symbol.st_size
						   ? elf_strptr(elf, header.sh_link, symbol.st_name)
						   : NULL;
			if (!name)
				continue;
			scoped(free_pointer) char *plain = name_for_display(name);
			return offset ? text_format("%s+%" PRIu64, plain, offset) : take(&plain);
		}
	}
	return NULL;
}

char *name_variable(const struct portrait *portrait, uint64_t address)
{
	char *name = NULL;

	elf_version(EV_CURRENT);
	vector_each(module, &portrait->modules) {
		const char *path = portrait_text(portrait, module->alias ?: module->path);
		scoped(descriptor_release) int file =
			name ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ_MMAP, NULL);
		if (elf)
			name = find_object(elf, address - module->bias);
		elf_end(elf);
	}
	return name;
}
