# The counting library, which also goes by the names of PerfSuite's. It stands alone, with copies of
# what it needs of the host code, and exports only its interface. Without a soname, `tarry cc` can
# link it by its path and needs no run path.
file(GLOB sources CONFIGURE_DEPENDS *.c ../../base/*.c ../../host/*.c)
list(FILTER sources EXCLUDE REGEX "/(inventory|permissions|plugin|parallel|progress)\\.c$")
add_library(tarry-counters SHARED ${sources})
set_target_properties(tarry-counters PROPERTIES C_VISIBILITY_PRESET hidden NO_SONAME ON
	LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
target_include_directories(tarry-counters PRIVATE ${public})
target_compile_options(tarry-counters PRIVATE -ffunction-sections -fno-semantic-interposition)
target_link_options(tarry-counters PRIVATE LINKER:-z,defs,-z,now,-z,nodelete,--gc-sections)
target_link_libraries(tarry-counters PRIVATE ${CMAKE_DL_LIBS} pthread)
install(TARGETS tarry-counters LIBRARY DESTINATION lib)

file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
foreach(name pshwpc pshwpc_r perfsuite perfsuite_r)
	file(CREATE_LINK libtarry-counters.so ${CMAKE_BINARY_DIR}/lib/lib${name}.so SYMBOLIC)
	install(FILES ${CMAKE_BINARY_DIR}/lib/lib${name}.so DESTINATION lib)
endforeach()

if(NOT JAVAC OR NOT jvmti_INCLUDE_DIR OR CMAKE_CROSSCOMPILING)
	message(NOTICE "tarry: leaving out the counting API for Java, which needs a JDK")
	return()
endif()
target_sources(tarry-counters PRIVATE java/counters_jni.c)
target_include_directories(tarry-counters SYSTEM PRIVATE ${jvmti_INCLUDE_DIR}
	${jvmti_INCLUDE_DIR}/linux)
get_filename_component(tools ${JAVAC} DIRECTORY)
set(jar ${CMAKE_BINARY_DIR}/lib/tarry-counters.jar)
add_custom_command(OUTPUT ${jar} DEPENDS java/Counters.java VERBATIM
	COMMAND ${JAVAC} -source 8 -target 8 -Xlint:-options -d .
		${CMAKE_CURRENT_SOURCE_DIR}/java/Counters.java
	COMMAND ${tools}/jar cf ${jar} tarry)
add_custom_target(counters_jar ALL DEPENDS ${jar})
install(FILES ${jar} DESTINATION lib)
