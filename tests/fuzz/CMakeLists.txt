# Each fuzz_NAME.c is a libFuzzer target. It starts from the inputs in seeds/NAME, if there are any.
get_property(modules GLOBAL PROPERTY TARRY_MODULES)
get_property(plugins GLOBAL PROPERTY TARRY_PLUGINS)
list(PREPEND modules ${plugins})
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)

# Lets a stored result pass with any checksums.
target_compile_definitions(tarry_model PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)

add_custom_target(fuzzers)
foreach(source ${fuzzers})
	get_filename_component(name ${source} NAME_WE)
	add_executable(${name} ${source})
	target_link_libraries(${name} PRIVATE ${modules} tarry_unwind m)
	target_link_options(${name} PRIVATE -fsanitize=fuzzer,address,undefined)
	add_dependencies(fuzzers ${name})
endforeach()
