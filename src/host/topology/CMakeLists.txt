tarry_optional_plugin(topology "the processors and caches in 'tarry info'" hwloc hwloc.h)
