# What users build against: the headers, a Fortran module and a static library.
set(public ${PROJECT_SOURCE_DIR}/include)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${public} ${public}/*)
foreach(header ${headers})
	configure_file(${public}/${header} ${CMAKE_BINARY_DIR}/include/${header} COPYONLY)
endforeach()
install(DIRECTORY ${CMAKE_BINARY_DIR}/include DESTINATION .)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tarry-api STATIC ${sources})
set_target_properties(tarry-api PROPERTIES POSITION_INDEPENDENT_CODE ON
	ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
target_include_directories(tarry-api PRIVATE ${public})
install(TARGETS tarry-api ARCHIVE DESTINATION lib)

find_program(GFORTRAN gfortran)
if(GFORTRAN AND NOT CMAKE_CROSSCOMPILING)
	set(module ${CMAKE_BINARY_DIR}/include/tarry.mod)
	add_custom_command(OUTPUT ${module} VERBATIM
		DEPENDS ${public}/tarry/regions.f90 ${public}/tarry/counters.f90
		WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/include
		COMMAND ${GFORTRAN} -fsyntax-only tarry/regions.f90 tarry/counters.f90
		COMMAND ${CMAKE_COMMAND} -E touch ${module})
	add_custom_target(fortran_module ALL DEPENDS ${module})
else()
	message(NOTICE "tarry: leaving out the compiled Fortran module, which needs gfortran")
endif()

add_subdirectory(counters)
