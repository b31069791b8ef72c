/* The global definitions of an OTF2 trace, as far as tarry has a use for them. */
#pragma once

#include "import/otf2/archive.h"
#include "model/trace.h"

#define NO_RANK UINT32_MAX

/* Definitions of one kind, in their order in the file. Their references may be any numbers. */
#define DEFINITIONS(type)                                             \
	struct {                                                      \
		type *items; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count, capacity;                               \
		struct map indices;                                   \
	}

/* The definition with that reference, or NULL. */
#define definition(table, reference)                                                \
	({                                                                          \
		const uint64_t *index_ = map_find(&(table)->indices, 0, reference); \
		index_ ? &(table)->items[*index_] : NULL;                           \
	})

struct region_definition {
	OTF2_StringRef name, file;
	uint32_t line;
	OTF2_RegionRole role;
	OTF2_Paradigm paradigm;
};

struct system_node_definition {
	OTF2_StringRef host; /* the name of the machine that it is, or is part of */
	bool within_host;
};

struct process_definition {
	OTF2_SystemTreeNodeRef system_node;
	OTF2_LocationGroupRef creator; /* of a device's context */
	uint32_t rank;
};

struct location_definition {
	OTF2_LocationRef reference;
	OTF2_StringRef name;
	OTF2_LocationType type;
	OTF2_LocationGroupRef process;
	uint64_t event_count;
	uint32_t rank; /* NO_RANK if it has no events that matter */
};

struct group_definition {
	OTF2_GroupType type;
	OTF2_Paradigm paradigm;
	OTF2_GroupFlag flags;
	group_id as_partners; /* of a one-sided epoch, or NO_GROUP */
	VECTOR(uint64_t) members;
};

struct communicator_definition {
	OTF2_GroupRef halves[2]; /* the second is undefined unless it is an intercommunicator */
	group_id group;		 /* NO_GROUP unless it is MPI's. With `is_self`, that of rank 0 */
	bool is_self;
	bool world_peers; /* events name their peers by rank in the world */
};

struct window_definition {
	OTF2_CommRef communicator;
	group_id group; /* NO_GROUP unless it is MPI's */
	bool is_self;
};

struct context_definition {
	OTF2_RegionRef region;
	OTF2_SourceCodeLocationRef position;
	OTF2_CallingContextRef parent; /* defined before it, or undefined */
};

struct position_definition {
	OTF2_StringRef file;
	uint32_t line;
};

struct topology_definition {
	OTF2_CommRef communicator;
	uint8_t dimension_count;
	uint32_t extents[GRID_DIMENSION_LIMIT];
};

struct coordinate_definition {
	OTF2_CartTopologyRef topology;
	uint32_t member;
	uint32_t coordinates[GRID_DIMENSION_LIMIT];
};

struct metric_member {
	OTF2_StringRef name, meaning, unit;
	OTF2_MetricMode mode;
	double scale;
};

/* Of those that are read as regions begin and end. */
struct metric_class {
	VECTOR(OTF2_MetricMemberRef) members;
};

struct definitions {
	uint64_t ticks_per_second, first_ticks, start_unix_ns;
	struct string_pool pool;
	DEFINITIONS(string_id) strings;
	DEFINITIONS(struct region_definition) regions;
	DEFINITIONS(struct system_node_definition) system_nodes;
	DEFINITIONS(struct process_definition) processes;
	DEFINITIONS(struct location_definition) locations;
	DEFINITIONS(struct group_definition) groups;
	DEFINITIONS(struct communicator_definition) communicators;
	DEFINITIONS(struct window_definition) windows;
	DEFINITIONS(struct context_definition) contexts;
	DEFINITIONS(struct position_definition) positions;
	DEFINITIONS(uint64_t) sample_periods; /* in ns; 0 if a counter drives the sampler */
	DEFINITIONS(struct metric_member) metric_members;
	DEFINITIONS(struct metric_class) metric_classes;
	DEFINITIONS(uint32_t) extents;
	DEFINITIONS(struct topology_definition) topologies;
	VECTOR(struct coordinate_definition) coordinates;
};

/* `definitions` starts all zero. */
struct error *definitions_read(struct definitions *definitions, const struct archive *archive,
			       OTF2_Reader *reader);
void definitions_release(struct definitions *definitions);

/* "" if it is not defined. */
const char *definitions_text(const struct definitions *definitions, OTF2_StringRef reference);

/* Gives processes and locations their ranks, and the trace its groups and topologies. */
struct error *definitions_arrange(struct definitions *definitions, struct trace *trace);
