#include "host/topology/topology.h"

#include <hwloc.h>

#include "base/amounts.h"
#include "base/memory.h"

static const char *plural(int count)
{
	return count == 1 ? "" : "s";
}

static char *list_of(hwloc_const_bitmap_t set)
{
	char *text = NULL;
	return hwloc_bitmap_list_asprintf(&text, set) < 0 ? text_copy("?") : text;
}

static void print_processors(hwloc_topology_t topology, FILE *stream)
{
	hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
	const char *model = hwloc_obj_get_info_by_name(
		package ? package : hwloc_get_root_obj(topology), "CPUModel");
	int packages = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE);
	int cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
	int threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
	hwloc_bitmap_t usable = hwloc_bitmap_alloc();

	fprintf(stream, "Processors\n  %s\n  %d package%s, %d core%s, %d hardware thread%s\n",
		model ? model : "of an unknown model", packages, plural(packages), cores,
		plural(cores), threads, plural(threads));
	if (hwloc_get_cpubind(topology, usable, HWLOC_CPUBIND_PROCESS) == 0) {
		scoped(free_pointer) char *list = list_of(usable);
		fprintf(stream, "  this process may use CPUs %s\n", list);
	}
	hwloc_bitmap_free(usable);
}

static void print_memory(hwloc_topology_t topology, FILE *stream)
{
	fputs("\nMemory\n", stream);
	for (hwloc_obj_t node = NULL;
	     (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
		scoped(free_pointer) char *cpus = list_of(node->cpuset);
		fprintf(stream, "  NUMA node %u: %s, near CPUs %s\n", node->os_index,
			bytes_text((double)node->attr->numanode.local_memory).text, cpus);
	}
}

static bool is_alike(const struct hwloc_obj *a, const struct hwloc_obj *b)
{
	return a->attr->cache.size == b->attr->cache.size &&
	       hwloc_bitmap_weight(a->cpuset) == hwloc_bitmap_weight(b->cpuset);
}

/* A line for each run of equal caches, since cores may be of several types. */
static void print_cache_level(hwloc_obj_t cache, FILE *stream)
{
	for (int count = 1; cache; cache = cache->next_cousin, count++) {
		const struct hwloc_cache_attr_s *facts = &cache->attr->cache;
		int threads = hwloc_bitmap_weight(cache->cpuset);
		char name[16];

		if (cache->next_cousin && is_alike(cache, cache->next_cousin))
			continue;
		hwloc_obj_type_snprintf(name, sizeof name, cache, false);
		fprintf(stream, "  %-5s%6llu KiB x %d, each for %d thread%s, lines of %u B", name,
			(unsigned long long)facts->size >> 10, count, threads, plural(threads),
			facts->linesize);
		if (facts->associativity > 0)
			fprintf(stream, ", %d ways", facts->associativity);
		fputc('\n', stream);
		count = 0;
	}
}

struct error *topology_print(FILE *stream)
{
	hwloc_topology_t topology;

	/* They look for devices, and one of them for displays, which may be on other machines. */
	setenv("HWLOC_PLUGINS_PATH", "", false);
	if (hwloc_topology_init(&topology))
		return error_errno("hwloc does not start");
	hwloc_topology_set_icache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
	hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
	struct error *err = hwloc_topology_load(topology) ? error_errno("hwloc fails") : NULL;
	if (!err) {
		print_processors(topology, stream);
		print_memory(topology, stream);
		fputs("\nCaches\n", stream);
		for (int depth = hwloc_topology_get_depth(topology); depth--;)
			if (hwloc_obj_type_is_cache(hwloc_get_depth_type(topology, depth)))
				print_cache_level(hwloc_get_obj_by_depth(topology, depth, 0),
						  stream);
	}
	hwloc_topology_destroy(topology);
	return err;
}
