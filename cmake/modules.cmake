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
function(tarry_module name)
	file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
	add_library(tarry_${name} STATIC ${sources})
	target_link_libraries(tarry_${name} PUBLIC ${ARGN})
	tarry_sanitize(tarry_${name})
	set_property(GLOBAL APPEND PROPERTY TARRY_MODULES tarry_${name})
endfunction()
