#include "import/otf2/definitions.h"

#include <math.h>
#include <string.h>

/* The first definition of a reference holds. */
#define define(table, reference, ...)                                                \
	({                                                                           \
		if (!map_find(&(table)->indices, 0, reference)) {                    \
			__typeof__(*(table)->items) defined_ = (__VA_ARGS__);        \
			*map_slot(&(table)->indices, 0, reference) = (table)->count; \
			vector_push(table, defined_);                                \
		}                                                                    \
		OTF2_CALLBACK_SUCCESS;                                               \
	})

#define release(table) (map_release(&(table)->indices), vector_release(table))

const char *definitions_text(const struct definitions *definitions, OTF2_StringRef reference)
{
	const string_id *id = definition(&definitions->strings, reference);
	return string_pool_text(&definitions->pool, id ? *id : 0);
}

static OTF2_CallbackCode on_clock(void *context, uint64_t resolution, uint64_t offset,
				  uint64_t length UNUSED, uint64_t unix_ns)
{
	struct definitions *all = context;

	all->ticks_per_second = resolution;
	all->first_ticks = offset;
	all->start_unix_ns = unix_ns == OTF2_UNDEFINED_TIMESTAMP ? 0 : unix_ns;
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *context, OTF2_StringRef self, const char *text)
{
	struct definitions *all = context;
	return define(&all->strings, self, string_pool_add(&all->pool, text));
}

static OTF2_CallbackCode on_region(void *context, OTF2_RegionRef self, OTF2_StringRef name,
				   OTF2_StringRef linker_name UNUSED,
				   OTF2_StringRef description UNUSED, OTF2_RegionRole role,
				   OTF2_Paradigm paradigm, OTF2_RegionFlag flags UNUSED,
				   OTF2_StringRef file, uint32_t line, uint32_t last_line UNUSED)
{
	struct definitions *all = context;
	return define(&all->regions, self,
		      (struct region_definition){ name, file, line, role, paradigm });
}

/* Sockets and devices may stand below the node. With no node at all, the leaf is the host. */
static OTF2_CallbackCode on_system_node(void *context, OTF2_SystemTreeNodeRef self,
					OTF2_StringRef name, OTF2_StringRef class,
					OTF2_SystemTreeNodeRef parent)
{
	struct definitions *all = context;
	const struct system_node_definition *above = definition(&all->system_nodes, parent);
	struct system_node_definition node = { name, strcasecmp(definitions_text(all, class),
								"node") == 0 };

	return define(&all->system_nodes, self,
		      above && above->within_host && !node.within_host ? *above : node);
}

static OTF2_CallbackCode on_process(void *context, OTF2_LocationGroupRef self,
				    OTF2_StringRef name UNUSED, OTF2_LocationGroupType type,
				    OTF2_SystemTreeNodeRef parent, OTF2_LocationGroupRef creator)
{
	struct definitions *all = context;

	if (type != OTF2_LOCATION_GROUP_TYPE_ACCELERATOR || !definition(&all->processes, creator))
		creator = OTF2_UNDEFINED_LOCATION_GROUP;
	return define(&all->processes, self,
		      (struct process_definition){ parent, creator, NO_RANK });
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef self, OTF2_StringRef name,
				     OTF2_LocationType type, uint64_t event_count,
				     OTF2_LocationGroupRef process)
{
	struct definitions *all = context;

	(void)define(&all->processes, process,
		     (struct process_definition){ OTF2_UNDEFINED_SYSTEM_TREE_NODE,
						  OTF2_UNDEFINED_LOCATION_GROUP, NO_RANK });
	return define(
		&all->locations, self,
		(struct location_definition){ self, name, type, process, event_count, NO_RANK });
}

static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef self, OTF2_StringRef name UNUSED,
				  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
				  uint32_t count, const uint64_t *members)
{
	struct definitions *all = context;
	struct group_definition group = { type, paradigm, flags, NO_GROUP };

	if (definition(&all->groups, self))
		return OTF2_CALLBACK_SUCCESS;
	for (uint32_t i = 0; i < count; i++)
		vector_push(&group.members, members[i]);
	return define(&all->groups, self, group);
}

static OTF2_CallbackCode on_intercommunicator(void *context, OTF2_CommRef self,
					      OTF2_StringRef name UNUSED, OTF2_GroupRef first,
					      OTF2_GroupRef second, OTF2_CommRef common UNUSED,
					      OTF2_CommFlag flags UNUSED)
{
	struct definitions *all = context;
	return define(&all->communicators, self,
		      (struct communicator_definition){ { first, second }, NO_GROUP });
}

static OTF2_CallbackCode on_communicator(void *context, OTF2_CommRef self, OTF2_StringRef name,
					 OTF2_GroupRef group, OTF2_CommRef parent,
					 OTF2_CommFlag flags)
{
	return on_intercommunicator(context, self, name, group, OTF2_UNDEFINED_GROUP, parent,
				    flags);
}

static OTF2_CallbackCode on_window(void *context, OTF2_RmaWinRef self, OTF2_StringRef name UNUSED,
				   OTF2_CommRef communicator, OTF2_RmaWinFlag flags UNUSED)
{
	struct definitions *all = context;
	return define(&all->windows, self, (struct window_definition){ communicator, NO_GROUP });
}

static OTF2_CallbackCode on_context(void *context, OTF2_CallingContextRef self,
				    OTF2_RegionRef region, OTF2_SourceCodeLocationRef position,
				    OTF2_CallingContextRef parent)
{
	struct definitions *all = context;

	if (self == OTF2_UNDEFINED_CALLING_CONTEXT)
		return OTF2_CALLBACK_SUCCESS;
	if (!definition(&all->contexts, parent))
		parent = OTF2_UNDEFINED_CALLING_CONTEXT;
	return define(&all->contexts, self,
		      (struct context_definition){ region, position, parent });
}

static OTF2_CallbackCode on_position(void *context, OTF2_SourceCodeLocationRef self,
				     OTF2_StringRef file, uint32_t line)
{
	struct definitions *all = context;
	return define(&all->positions, self, (struct position_definition){ file, line });
}

static double scale_of(OTF2_Base base, int64_t exponent)
{
	return pow(base == OTF2_BASE_BINARY ? 2 : 10, (double)exponent);
}

static OTF2_CallbackCode on_sampler(void *context, OTF2_InterruptGeneratorRef self,
				    OTF2_StringRef name UNUSED, OTF2_InterruptGeneratorMode mode,
				    OTF2_Base base, int64_t exponent, uint64_t period)
{
	struct definitions *all = context;
	double ns = (double)period * scale_of(base, exponent) * NS_PER_SECOND;
	bool is_time = mode == OTF2_INTERRUPT_GENERATOR_MODE_TIME && ns < 0x1p60;

	return define(&all->sample_periods, self, is_time ? (uint64_t)llround(ns) : 0);
}

static OTF2_CallbackCode on_dimension(void *context, OTF2_CartDimensionRef self,
				      OTF2_StringRef name UNUSED, uint32_t extent,
				      OTF2_CartPeriodicity periodic UNUSED)
{
	struct definitions *all = context;
	return define(&all->extents, self, extent);
}

static OTF2_CallbackCode on_topology(void *context, OTF2_CartTopologyRef self,
				     OTF2_StringRef name UNUSED, OTF2_CommRef communicator,
				     uint8_t count, const OTF2_CartDimensionRef *dimensions)
{
	struct definitions *all = context;
	struct topology_definition topology = { communicator, count };

	if (!count || count > GRID_DIMENSION_LIMIT)
		return OTF2_CALLBACK_SUCCESS;
	for (uint8_t i = 0; i < count; i++) {
		const uint32_t *extent = definition(&all->extents, dimensions[i]);
		topology.extents[i] = extent ? *extent : 0;
	}
	return define(&all->topologies, self, topology);
}

static OTF2_CallbackCode on_coordinate(void *context, OTF2_CartTopologyRef reference,
				       uint32_t member, uint8_t count, const uint32_t *values)
{
	struct definitions *all = context;
	const struct topology_definition *topology = definition(&all->topologies, reference);
	struct coordinate_definition coordinate = { reference, member };

	if (!topology || count != topology->dimension_count)
		return OTF2_CALLBACK_SUCCESS;
	for (uint8_t i = 0; i < count; i++) {
		if (values[i] >= topology->extents[i])
			return OTF2_CALLBACK_SUCCESS;
		coordinate.coordinates[i] = values[i];
	}
	vector_push(&all->coordinates, coordinate);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_member(void *context, OTF2_MetricMemberRef self,
					  OTF2_StringRef name, OTF2_StringRef meaning,
					  OTF2_MetricType type UNUSED, OTF2_MetricMode mode,
					  OTF2_Type value_type UNUSED, OTF2_Base base,
					  int64_t exponent, OTF2_StringRef unit)
{
	struct definitions *all = context;

	return define(
		&all->metric_members, self,
		(struct metric_member){ name, meaning, unit, mode, scale_of(base, exponent) });
}

static OTF2_CallbackCode on_metric_class(void *context, OTF2_MetricRef self, uint8_t count,
					 const OTF2_MetricMemberRef *members,
					 OTF2_MetricOccurrence occurrence,
					 OTF2_RecorderKind recorder UNUSED)
{
	struct definitions *all = context;
	struct metric_class class = { 0 };

	if (occurrence == OTF2_METRIC_ASYNCHRONOUS || definition(&all->metric_classes, self))
		return OTF2_CALLBACK_SUCCESS;
	for (uint8_t i = 0; i < count; i++)
		vector_push(&class.members, members[i]);
	return define(&all->metric_classes, self, class);
}

static OTF2_GlobalDefReaderCallbacks *make_callbacks(void)
{
	OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();

#define HANDLE(record, handler) \
	OTF2_GlobalDefReaderCallbacks_Set##record##Callback(callbacks, handler)
	HANDLE(ClockProperties, on_clock);
	HANDLE(String, on_string);
	HANDLE(Region, on_region);
	HANDLE(SystemTreeNode, on_system_node);
	HANDLE(LocationGroup, on_process);
	HANDLE(Location, on_location);
	HANDLE(Group, on_group);
	HANDLE(Comm, on_communicator);
	HANDLE(InterComm, on_intercommunicator);
	HANDLE(RmaWin, on_window);
	HANDLE(CallingContext, on_context);
	HANDLE(SourceCodeLocation, on_position);
	HANDLE(InterruptGenerator, on_sampler);
	HANDLE(CartDimension, on_dimension);
	HANDLE(CartTopology, on_topology);
	HANDLE(CartCoordinate, on_coordinate);
	HANDLE(MetricMember, on_metric_member);
	HANDLE(MetricClass, on_metric_class);
#undef HANDLE
	return callbacks;
}

struct error *definitions_read(struct definitions *definitions, const struct archive *archive,
			       OTF2_Reader *reader)
{
	scoped(free_pointer) char *path = text_format("%s.def", archive->stem);
	enum file_state state = archive_file_state(path);

	if (state != FILE_WHOLE)
		return error_new("cannot read the trace: its definitions, %s, are %s", path,
				 state == FILE_MISSING ? "missing" : "truncated");

	OTF2_GlobalDefReader *file = OTF2_Reader_GetGlobalDefReader(reader);
	OTF2_GlobalDefReaderCallbacks *callbacks = make_callbacks();
	uint64_t count;
	bool failed =
		!file ||
		OTF2_Reader_RegisterGlobalDefCallbacks(reader, file, callbacks, definitions) ||
		OTF2_Reader_ReadAllGlobalDefinitions(reader, file, &count);
	OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
	if (failed)
		return error_new("cannot read %s: %s", path, archive_complaint());
	if (!definitions->ticks_per_second)
		return error_new("%s does not say how fast the clock ticks", path);
	return NULL;
}

void definitions_release(struct definitions *definitions)
{
	vector_each(group, &definitions->groups)
		vector_release(&group->members);
	string_pool_release(&definitions->pool);
	release(&definitions->strings);
	release(&definitions->regions);
	release(&definitions->system_nodes);
	release(&definitions->processes);
	release(&definitions->locations);
	release(&definitions->groups);
	release(&definitions->communicators);
	release(&definitions->windows);
	release(&definitions->contexts);
	release(&definitions->positions);
	release(&definitions->sample_periods);
	vector_each(class, &definitions->metric_classes)
		vector_release(&class->members);
	release(&definitions->metric_classes);
	release(&definitions->metric_members);
	release(&definitions->extents);
	release(&definitions->topologies);
	vector_release(&definitions->coordinates);
}
