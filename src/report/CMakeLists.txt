tarry_module(report tarry_analysis tarry_import tarry_binary tarry_model external::jansson
	external::xxhash m)
# A stored result is current only for the build that made it.
target_link_options(tarry_report INTERFACE LINKER:--build-id)
