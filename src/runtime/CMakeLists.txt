file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB signal_sources CONFIGURE_DEPENDS signal/*.c python/signal/*.c)
file(GLOB cuda_sources CONFIGURE_DEPENDS gpu/cuda/*.c)
list(REMOVE_ITEM sources ${signal_sources} ${cuda_sources})
list(FILTER sources EXCLUDE REGEX "/runtime/jvm/")

add_library(runtime_signal OBJECT ${signal_sources})
add_library(runtime SHARED ${sources} $<TARGET_OBJECTS:runtime_signal>)
foreach(target runtime_signal runtime)
	set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
	target_compile_options(${target} PRIVATE -fasynchronous-unwind-tables -fno-plt
		-fno-stack-protector -U_FORTIFY_SOURCE)
endforeach()
file(GLOB region_sources regions/*.c)
set_source_files_properties(${region_sources} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/include)
target_sources(runtime PRIVATE ../filter/filter.c)
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" TARRY_X86_64)
include(gpu/cuda/cuda.cmake)
include(jvm/jvm.cmake)

# Lazy binding would run the loader inside a signal handler.
target_link_options(runtime PRIVATE LINKER:-z,now,-z,defs,-z,nodelete,--as-needed)
if(TARRY_X86_64)
	target_link_options(runtime PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
endif()
target_link_libraries(runtime PRIVATE tarry_unwind dl pthread)
set_target_properties(runtime PROPERTIES OUTPUT_NAME tarry LIBRARY_OUTPUT_DIRECTORY ${TARRY_LIB_DIR})
install(TARGETS runtime LIBRARY DESTINATION lib/tarry)

add_custom_command(TARGET runtime PRE_LINK VERBATIM
	COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
		"-DOBJECTS=$<TARGET_OBJECTS:runtime_signal>;$<TARGET_FILE:tarry_unwind>"
		-P ${PROJECT_SOURCE_DIR}/cmake/check_signal_safety.cmake)
