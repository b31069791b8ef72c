/* The binaries of an experiment, and the frames that the addresses in them stand for. */
#pragma once

#include "binary/binary.h"
#include "import/native/experiment.h"

enum module_kind {
	MODULE_PLAIN,
	MODULE_C_LIBRARY,
	MODULE_MPI,
	MODULE_OFFLOADING,
	MODULE_OPENMP,
	MODULE_JVM,
	MODULE_JAVA,   /* no binary: all Java methods */
	MODULE_PYTHON, /* likewise */
	MODULE_TARRY
};

/* An address that some path holds. */
struct site {
	uint64_t address;
	uint64_t cpu_us; /* sampled at this very address */
	uint32_t first_frame, frame_count;
	bool wants_symbol;
	char *symbol; /* of its function, or NULL */
};

struct module {
	char *path;
	const char *file_name;
	struct binary_identity identity;
	enum module_kind kind;
	VECTOR(struct site) sites;
	VECTOR(frame_id) frames; /* of all sites, each outermost first */

	/* What a worker found, apart from the tree that all share. */
	struct binary *binary;
	struct tree draft;
	VECTOR(struct instruction) instructions;
	struct error *failure; /* why the file that is there was of no use */
	bool missing;
};

struct code {
	struct experiment *experiment;
	VECTOR(struct module) modules; /* the first three: for code in no binary, Java and Python */
	struct map site_indices;       /* (module, address) -> index into its sites, plus 1 */
	struct map methods;	       /* (0, id) -> its kept record */
	uint64_t cpu_us;	       /* of all sites */
};

/* Lists the distinct binaries, and fills each process's table of modules. */
void code_init(struct code *code, struct experiment *experiment);
void code_release(struct code *code);

/* Announces a path of code. Its `module` and `site` then are indices. */
void code_add_site(struct code *code, const struct process *process, struct path *path);

/* Gives every site its frames in the result's tree, and warns of binaries that it could not use. */
void code_resolve(struct code *code);

/* A method's record, and the `count` texts in it. NULL if that is lost or damaged. */
const struct kept_record *code_method(const struct code *code, uint64_t id, const char **texts,
				      size_t count);

/* Adds the scope's frame to those of the site in hand. */
void module_add_scope(struct module *module, const struct scope *scope);

/* The scope's frame in the module's draft. */
frame_id module_frame(struct module *module, const struct scope *scope);
