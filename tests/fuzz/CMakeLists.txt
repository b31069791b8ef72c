# Each fuzz_NAME.c is a libFuzzer target. It starts from the inputs in seeds/NAME, if there are any.
get_property(modules GLOBAL PROPERTY TARRY_MODULES)
get_property(plugins GLOBAL PROPERTY TARRY_PLUGINS)
list(PREPEND modules ${plugins})
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)

add_custom_target(fuzzers)
foreach(source ${fuzzers})
	get_filename_component(name ${source} NAME_WE)
	add_executable(${name} ${source})
	target_link_libraries(${name} PRIVATE ${modules} tarry_unwind m)
	target_link_options(${name} PRIVATE -fsanitize=fuzzer,address,undefined)
	add_dependencies(fuzzers ${name})
endforeach()
