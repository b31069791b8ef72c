#include "export/otf2/archive.h"
#include "model/device_model.h"

enum {
	LONGEST_STRING = 1 << 16, /* it must fit in a chunk */
	MACHINE = 0,
};

struct writer {
	const struct archive *archive;
	const struct tree *tree;
	OTF2_GlobalDefWriter *file;
	struct string_table strings;
};

#define DEFINE(record, ...) OTF2_GlobalDefWriter_Write##record(writer->file, __VA_ARGS__)

static OTF2_StringRef string(struct writer *writer, const char *text)
{
	uint32_t reference;

	if (string_table_add(&writer->strings, text, LONGEST_STRING, &reference))
		DEFINE(String, reference, buffer_text(&writer->strings.latest));
	return reference;
}

static OTF2_StringRef tree_string_reference(struct writer *writer, string_id id)
{
	return string(writer, tree_text(writer->tree, id));
}

static OTF2_StringRef numbered(struct writer *writer, const char *noun, uint32_t number)
{
	scoped(free_pointer) char *name = text_format("%s %u", noun, number);

	return string(writer, name);
}

/* Returns, by rank, its first location. */
static uint64_t *define_processes(struct writer *writer)
{
	const struct archive *archive = writer->archive;
	const struct result *result = archive->result;
	uint64_t *first = allocate(result->facts.rank_count, sizeof *first);
	scoped(map_release) struct map hosts = { 0 };
	OTF2_StringRef machine = string(writer, "machine"), node = string(writer, "node");

	for (location_id id = result->locations.count; id--;)
		first[result->locations.items[id].rank] = id;
	vector_each(rank, &archive->absent_ranks)
		first[*rank] = result->locations.count + (rank - archive->absent_ranks.items);
	DEFINE(SystemTreeNode, MACHINE, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
	DEFINE(SystemTreeNodeDomain, MACHINE, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
	for (uint32_t rank = 0; rank < result->facts.rank_count; rank++) {
		string_id name = first[rank] < result->locations.count
					 ? result->locations.items[first[rank]].host
					 : 0;
		uint64_t *host = map_slot(&hosts, name, 0);
		if (!*host) {
			*host = hosts.count;
			DEFINE(SystemTreeNode, *host, tree_string_reference(writer, name), node,
			       MACHINE);
			DEFINE(SystemTreeNodeDomain, *host, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
		}
		DEFINE(LocationGroup, rank, numbered(writer, "MPI Rank", rank),
		       OTF2_LOCATION_GROUP_TYPE_PROCESS, *host, OTF2_UNDEFINED_LOCATION_GROUP);
	}
	return first;
}

static void define_locations(struct writer *writer)
{
	const struct archive *archive = writer->archive;
	const struct result *result = archive->result;
	uint64_t id = 0;

	vector_each(location, &result->locations) {
		DEFINE(Location, id,
		       location->label ? tree_string_reference(writer, location->label)
				       : numbered(writer, "Thread", location->thread),
		       location->kind == LOCATION_DEVICE_STREAM
			       ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
			       : OTF2_LOCATION_TYPE_CPU_THREAD,
		       archive->event_counts.items[id], location->rank);
		id++;
	}
	vector_each(rank, &archive->absent_ranks)
		DEFINE(Location, id++, string(writer, "not recorded"),
		       OTF2_LOCATION_TYPE_CPU_THREAD, 0, *rank);
}

static OTF2_RegionRole role_of(const struct frame *frame)
{
	if (frame->kind == FRAME_MARKER)
		return OTF2_REGION_ROLE_ARTIFICIAL;
	if (frame_is_inside_function(frame))
		return frame->kind == FRAME_LOOP ? OTF2_REGION_ROLE_LOOP : OTF2_REGION_ROLE_CODE;
	return frame->paradigm == PARADIGM_USER || frame->paradigm == PARADIGM_MPI ||
			       frame->paradigm == PARADIGM_GPU_WORK
		       ? OTF2_REGION_ROLE_FUNCTION
		       : OTF2_REGION_ROLE_WRAPPER;
}

static OTF2_Paradigm paradigm_of(const struct writer *writer, frame_id id)
{
	static const OTF2_Paradigm paradigms[PARADIGM_COUNT] = {
		[PARADIGM_USER] = OTF2_PARADIGM_COMPILER,
		[PARADIGM_MPI] = OTF2_PARADIGM_MPI,
		[PARADIGM_OPENMP] = OTF2_PARADIGM_OPENMP,
		[PARADIGM_PTHREAD] = OTF2_PARADIGM_PTHREAD,
		[PARADIGM_GPU_CALL] = OTF2_PARADIGM_CUDA,
		[PARADIGM_GPU_WORK] = OTF2_PARADIGM_CUDA,
		[PARADIGM_TARRY] = OTF2_PARADIGM_MEASUREMENT_SYSTEM,
	};
	static const OTF2_Paradigm of_model[NO_DEVICE_MODEL + 1] = {
		[MODEL_OPENCL] = OTF2_PARADIGM_OPENCL,
		[MODEL_OPENACC] = OTF2_PARADIGM_OPENACC,
		[MODEL_HIP] = OTF2_PARADIGM_HIP,
	};
	const struct frame *frame = &writer->tree->frames.items[id];

	if (writer->archive->region_roles[id])
		return OTF2_PARADIGM_OPENMP;
	return of_model[frame_device_model(writer->tree, frame)] ?: paradigms[frame->paradigm];
}

/* Without its definition, a reader may take a parallel paradigm to be absent. */
static void define_paradigms(struct writer *writer)
{
	static const struct {
		const char *name;
		OTF2_Paradigm paradigm;
		OTF2_ParadigmClass class;
	} parallel[] = {
		{ "MPI", OTF2_PARADIGM_MPI, OTF2_PARADIGM_CLASS_PROCESS },
		{ "OpenMP", OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN },
		{ "Pthread", OTF2_PARADIGM_PTHREAD, OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT },
		{ "CUDA", OTF2_PARADIGM_CUDA, OTF2_PARADIGM_CLASS_ACCELERATOR },
		{ "OpenCL", OTF2_PARADIGM_OPENCL, OTF2_PARADIGM_CLASS_ACCELERATOR },
		{ "OpenACC", OTF2_PARADIGM_OPENACC, OTF2_PARADIGM_CLASS_ACCELERATOR },
		{ "HIP", OTF2_PARADIGM_HIP, OTF2_PARADIGM_CLASS_ACCELERATOR },
	};

	for (size_t i = 0; i < COUNT_OF(parallel); i++)
		DEFINE(Paradigm, parallel[i].paradigm, string(writer, parallel[i].name),
		       parallel[i].class);
}

static void define_regions(struct writer *writer)
{
	for (frame_id id = 1; id < writer->tree->frames.count; id++) {
		const struct frame *frame = &writer->tree->frames.items[id];
		OTF2_StringRef name = tree_string_reference(writer, frame->name);
		OTF2_StringRef module = tree_string_reference(writer, frame->module);
		OTF2_StringRef file = tree_string_reference(writer, frame->file);
		DEFINE(Region, id - 1, name, name, module,
		       writer->archive->region_roles[id] ?: role_of(frame), paradigm_of(writer, id),
		       OTF2_REGION_FLAG_NONE, file, frame->line, frame->line);
	}
}

static void define_contexts(struct writer *writer)
{
	const struct archive *archive = writer->archive;
	const struct tree *tree = writer->tree;
	scoped(map_release) struct map positions = { 0 };

	DEFINE(InterruptGenerator, 0, string(writer, "CPU time"),
	       OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -9,
	       MAX(archive->sampled_ns / MAX(archive->samples, 1), 1));
	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct frame *frame = node_frame(tree, node);
		node_id region = region_node(tree, node), caller = node_parent(tree, region);
		uint64_t *position = region != node && frame->line
					     ? map_slot(&positions, frame->file, frame->line)
					     : NULL;
		if (position && !*position) {
			*position = positions.count;
			DEFINE(SourceCodeLocation, *position - 1,
			       tree_string_reference(writer, frame->file), frame->line);
		}
		DEFINE(CallingContext, node - 1, tree->nodes.items[region].frame - 1,
		       position ? *position - 1 : OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
		       caller ? caller - 1 : OTF2_UNDEFINED_CALLING_CONTEXT);
	}
}

static void define_group(struct writer *writer, OTF2_GroupRef self, OTF2_GroupType type,
			 OTF2_Paradigm paradigm, const uint64_t *members, size_t count)
{
	DEFINE(Group, self, string(writer, ""), type, paradigm, OTF2_GROUP_FLAG_NONE, count,
	       members);
}

static void define_communicator(struct writer *writer, OTF2_CommRef self, const struct group *group)
{
	scoped(free_pointer) uint64_t *members = allocate(group->ranks.count, sizeof *members);
	size_t first_half = group->first_half ? group->first_half : group->ranks.count;
	OTF2_GroupRef reference = group_reference(self);
	OTF2_StringRef name = numbered(writer, "Communicator", self);

	for (size_t i = 0; i < group->ranks.count; i++)
		members[i] = group->ranks.items[i];
	define_group(writer, reference, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, members,
		     first_half);
	define_group(writer, reference + 1, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
		     members + first_half, group->ranks.count - first_half);
	if (group->first_half)
		DEFINE(InterComm, self, name, reference, reference + 1, OTF2_UNDEFINED_COMM,
		       OTF2_COMM_FLAG_NONE);
	else
		DEFINE(Comm, self, name, reference, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

static void define_communicators(struct writer *writer, const uint64_t *world)
{
	const struct archive *archive = writer->archive;
	size_t threads = archive->teams.count ? archive->result->locations.count : 0;
	scoped(free_pointer) uint64_t *all = allocate(threads, sizeof *all);
	OTF2_CommRef self = 0;

	for (size_t id = 0; id < threads; id++)
		all[id] = id;
	define_group(writer, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, world,
		     archive->result->facts.rank_count);
	define_group(writer, 1, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_OPENMP, all, threads);
	define_group(writer, 2, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_PTHREAD, all,
		     threads);
	vector_each(group, &archive->trace->groups)
		define_communicator(writer, self++, group);
	vector_each(team, &archive->teams) {
		OTF2_GroupRef group = group_reference(archive->trace->groups.count) +
				      (team - archive->teams.items);
		define_group(writer, group, OTF2_GROUP_TYPE_COMM_GROUP,
			     team->is_openmp ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_PTHREAD,
			     team->members.items, team->members.count);
		DEFINE(Comm, self++, string(writer, "Thread team"), group, OTF2_UNDEFINED_COMM,
		       OTF2_COMM_FLAG_NONE);
	}
	for (uint32_t window = 0; window < archive->windows.count; window++)
		DEFINE(RmaWin, window, numbered(writer, "Window", window),
		       archive->windows.items[window], OTF2_RMA_WIN_FLAG_NONE);
}

static void define_attributes(struct writer *writer)
{
	static const char *const names[EXACT_FIRST_WORD] = { [EXACT_KIND] = "tarry kind",
							     [EXACT_ROLE] = "tarry role",
							     [EXACT_SUBJECT] = "tarry subject" };
	OTF2_StringRef description = string(writer, "A field of tarry's event");

	for (uint32_t i = 0; i < EXACT_ATTRIBUTE_COUNT; i++)
		DEFINE(Attribute, i,
		       i < EXACT_FIRST_WORD ? string(writer, names[i])
					    : numbered(writer, "tarry word", i - EXACT_FIRST_WORD),
		       description, OTF2_TYPE_UINT64);
	DEFINE(Parameter, 0, string(writer, "tarry event"), OTF2_PARAMETER_TYPE_UINT64);
}

void write_definitions(struct archive *archive, OTF2_GlobalDefWriter *file)
{
	const struct trace *trace = archive->trace;
	struct writer writer = { archive, &archive->result->tree, file };
	uint64_t unix_ns = archive->result->facts.start_unix_ns;

	OTF2_GlobalDefWriter_WriteClockProperties(file, trace->ticks_per_second, trace->start_ticks,
						  archive->last_ticks - trace->start_ticks + 1,
						  unix_ns ? unix_ns : OTF2_UNDEFINED_TIMESTAMP);
	define_paradigms(&writer);
	scoped(free_pointer) uint64_t *world = define_processes(&writer);
	define_locations(&writer);
	define_regions(&writer);
	if (trace->sampled)
		define_contexts(&writer);
	define_communicators(&writer, world);
	define_attributes(&writer);
	string_table_release(&writer.strings);
}
