# A plug-in fits one build of GCC only, and that GCC's C++ compiler builds it.
set(TARRY_PLUGIN_COMPILERS g++ CACHE STRING "The g++ of each GCC that gets a plug-in, as a list")
if(TARRY_FUZZ)
	return()
endif()

foreach(compiler ${TARRY_PLUGIN_COMPILERS})
	foreach(question print-file-name=plugin dumpmachine dumpfullversion)
		string(REGEX REPLACE "[-=].*" "" answer ${question})
		execute_process(COMMAND ${compiler} -${question} OUTPUT_VARIABLE ${answer}
			OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
	endforeach()
	if(CMAKE_CROSSCOMPILING OR NOT EXISTS "${print}/include/gcc-plugin.h"
			OR dumpfullversion VERSION_LESS 9)
		message(NOTICE "tarry: leaving out the GCC plug-in, which needs ${compiler} 9 or later and "
			"its plug-in headers; 'tarry cc' will use -finstrument-functions")
		continue()
	endif()

	set(directory gcc/${dumpmachine}-${dumpfullversion})
	set(plugin ${TARRY_LIB_DIR}/${directory}/tarry.so)
	set(filter ${PROJECT_SOURCE_DIR}/src/filter/filter)
	set(flags -O2 -fPIC -fvisibility=hidden -Wall -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR}/src)
	add_custom_command(OUTPUT ${plugin} VERBATIM
		DEPENDS plugin.cpp gcc.hpp probes.hpp writer.hpp ${filter}.c ${filter}.h
			${PROJECT_SOURCE_DIR}/include/tarry/runtime.h
		COMMAND ${CMAKE_COMMAND} -E make_directory ${TARRY_LIB_DIR}/${directory}
		COMMAND ${compiler} ${flags} -x c -c ${filter}.c -o filter-${dumpfullversion}.o
		COMMAND ${compiler} ${flags} -O1 -std=gnu++17 -fno-rtti -shared -isystem ${print}/include
			-I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/plugin.cpp
			filter-${dumpfullversion}.o -o ${plugin})
	add_custom_target(gcc_plugin_${dumpfullversion} ALL DEPENDS ${plugin})
	install(FILES ${plugin} DESTINATION lib/tarry/${directory})
endforeach()
