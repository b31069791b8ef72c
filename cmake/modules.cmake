# The build tree has the layout of an installed one, so programs find their parts the same way.
set(TARRY_BIN_DIR ${CMAKE_BINARY_DIR}/bin)
set(TARRY_LIB_DIR ${CMAKE_BINARY_DIR}/lib/tarry)

macro(tarry_add_directory directory)
	if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${directory}/CMakeLists.txt)
		add_subdirectory(${directory})
	endif()
endmacro()

function(tarry_sanitize target)
	if(TARRY_SANITIZE)
		target_compile_options(${target} PRIVATE -fsanitize=address,undefined
			-fno-sanitize-recover=all -fno-omit-frame-pointer)
		target_link_options(${target} PUBLIC -fsanitize=address,undefined)
	endif()
endfunction()

# tarry_module(NAME LIBRARY...): every C file below this directory, as library tarry_NAME.
# A subdirectory with a CMakeLists.txt of its own is built by that.
function(tarry_module name)
	file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
	file(GLOB own_builds CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
	foreach(list_file ${own_builds})
		get_filename_component(directory ${list_file} DIRECTORY)
		file(GLOB_RECURSE apart ${directory}/*.c)
		list(REMOVE_ITEM sources ${apart})
		add_subdirectory(${directory})
	endforeach()
	add_library(tarry_${name} STATIC ${sources})
	target_link_libraries(tarry_${name} PUBLIC ${ARGN})
	tarry_sanitize(tarry_${name})
	set_property(GLOBAL APPEND PROPERTY TARRY_MODULES tarry_${name})
endfunction()

# tarry_plugin(NAME EXTERNAL_LIBRARY...): every C file below this directory, as lib/tarry/NAME.so
# for base/plugin.h. Unit tests and fuzzers link its code and call it directly.
function(tarry_plugin name)
	file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
	add_library(tarry_${name} STATIC ${sources})
	target_link_libraries(tarry_${name} PUBLIC ${ARGN})
	set_target_properties(tarry_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
	target_compile_options(tarry_${name} PRIVATE -fno-semantic-interposition)
	tarry_sanitize(tarry_${name})
	set_property(GLOBAL APPEND PROPERTY TARRY_PLUGINS tarry_${name})

	file(CONFIGURE OUTPUT empty.c CONTENT "")
	add_library(${name}_plugin MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
	target_link_libraries(${name}_plugin PRIVATE -Wl,--whole-archive tarry_${name}
		-Wl,--no-whole-archive)
	target_link_options(${name}_plugin PRIVATE LINKER:-Bsymbolic)
	set_target_properties(${name}_plugin PROPERTIES PREFIX "" OUTPUT_NAME ${name}
		LIBRARY_OUTPUT_DIRECTORY ${TARRY_LIB_DIR})
	install(TARGETS ${name}_plugin LIBRARY DESTINATION lib/tarry)
endfunction()

# tarry_optional_plugin(NAME WHAT_IT_GIVES [LIBRARY HEADER]...): the same, if all are found.
function(tarry_optional_plugin name gives)
	if(TARRY_MEASURE_ONLY)
		return()
	endif()
	set(libraries "")
	while(ARGN)
		list(POP_FRONT ARGN library header)
		find_library(${library}_LIBRARY ${library})
		find_path(${library}_INCLUDE_DIR ${header})
		if(NOT ${library}_LIBRARY OR NOT ${library}_INCLUDE_DIR)
			message(NOTICE "tarry: leaving out ${gives}, for want of lib${library}")
			return()
		endif()
		include_directories(SYSTEM ${${library}_INCLUDE_DIR})
		list(APPEND libraries ${${library}_LIBRARY})
	endwhile()
	tarry_plugin(${name} ${libraries})
endfunction()
