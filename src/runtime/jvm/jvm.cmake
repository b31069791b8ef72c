# Adds the JVM agent to the runtime. Building it takes a JDK's headers alone.
find_program(JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin)
get_filename_component(javac "${JAVAC}" REALPATH)
get_filename_component(jdk "${javac}/../.." ABSOLUTE)
find_path(jvmti_INCLUDE_DIR jvmti.h HINTS ENV JAVA_HOME ${jdk} PATH_SUFFIXES include)

option(TARRY_JAVA "Measure Java, if a JDK's headers are found" ON)
if(TARRY_JAVA AND TARRY_X86_64 AND jvmti_INCLUDE_DIR)
	file(GLOB agent_sources CONFIGURE_DEPENDS jvm/*.c)
	file(GLOB walker_sources CONFIGURE_DEPENDS jvm/signal/*.c)
	set_property(GLOBAL APPEND PROPERTY TARRY_OPTIONAL_PARTS TARRY_WITH_JAVA)
	target_sources(runtime PRIVATE ${agent_sources})
	target_sources(runtime_signal PRIVATE ${walker_sources})
	set_source_files_properties(${agent_sources} PROPERTIES
		COMPILE_OPTIONS "-isystem${jvmti_INCLUDE_DIR};-isystem${jvmti_INCLUDE_DIR}/linux")
else()
	message(NOTICE "tarry: building without Java, which needs x86-64 and jvmti.h (set JAVA_HOME)")
endif()
