# find_package(tarry) gives the libraries tarry::regions and tarry::counters, and the program
# tarry::tarry.
if(TARGET tarry::tarry)
	return()
endif()
get_filename_component(tarry_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)

add_executable(tarry::tarry IMPORTED)
add_library(tarry::regions STATIC IMPORTED)
add_library(tarry::counters SHARED IMPORTED)
set_target_properties(tarry::tarry PROPERTIES IMPORTED_LOCATION "${tarry_PREFIX}/bin/tarry")
set_target_properties(tarry::regions PROPERTIES
	IMPORTED_LOCATION "${tarry_PREFIX}/lib/libtarry-api.a")
set_target_properties(tarry::counters PROPERTIES
	IMPORTED_LOCATION "${tarry_PREFIX}/lib/libtarry-counters.so")
set_target_properties(tarry::regions tarry::counters PROPERTIES
	INTERFACE_INCLUDE_DIRECTORIES "${tarry_PREFIX}/include")
