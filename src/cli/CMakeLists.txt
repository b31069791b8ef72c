file(GLOB front_verbs CONFIGURE_DEPENDS front/*.c)
add_executable(tarry front_main.c verb.c ${front_verbs})
target_compile_definitions(tarry PRIVATE TARRY_VERSION="${PROJECT_VERSION}")
set_target_properties(tarry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TARRY_BIN_DIR})
install(TARGETS tarry RUNTIME DESTINATION bin)
if(TARRY_SANITIZE)
	# It shares limits, signals and preloads with the measured program, which sanitizers disturb.
	foreach(module launch host instrument filter format base)
		target_sources(tarry PRIVATE $<TARGET_PROPERTY:tarry_${module},SOURCES>)
	endforeach()
	target_link_libraries(tarry PRIVATE tarry_unwind ${CMAKE_DL_LIBS})
else()
	target_link_libraries(tarry PRIVATE tarry_launch tarry_instrument)
endif()

file(GLOB generators CONFIGURE_DEPENDS generate/*.c)
add_executable(write-share ${generators} ${front_verbs})
target_compile_definitions(write-share PRIVATE TARRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(write-share PRIVATE tarry_launch tarry_instrument)

if(TARRY_ANALYSIS)
	file(GLOB sources CONFIGURE_DEPENDS *.c)
	list(FILTER sources EXCLUDE REGEX "_main\\.c$")
	get_property(modules GLOBAL PROPERTY TARRY_MODULES)
	add_library(analysis_verbs OBJECT ${sources})
	target_link_libraries(analysis_verbs PUBLIC ${modules})
	tarry_sanitize(analysis_verbs)
	get_property(parts GLOBAL PROPERTY TARRY_OPTIONAL_PARTS)
	set_source_files_properties(info.c PROPERTIES COMPILE_DEFINITIONS "${parts}")

	add_executable(tarry-analysis analysis_main.c)
	# Plug-ins call any function of any module.
	target_link_libraries(tarry-analysis PRIVATE -Wl,--whole-archive ${modules}
		-Wl,--no-whole-archive analysis_verbs)
	set_target_properties(tarry-analysis PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TARRY_LIB_DIR}
		ENABLE_EXPORTS ON)
	install(TARGETS tarry-analysis RUNTIME DESTINATION lib/tarry)
	target_link_libraries(write-share PRIVATE analysis_verbs)
else()
	target_sources(write-share PRIVATE verb.c)
endif()

if(NOT CMAKE_CROSSCOMPILING)
	set(share ${CMAKE_BINARY_DIR}/share)
	add_custom_command(TARGET write-share POST_BUILD VERBATIM
		COMMAND ${CMAKE_COMMAND} -E make_directory ${share}/man/man1
			${share}/bash-completion/completions
		COMMAND write-share ${share})
	install(DIRECTORY ${share}/man ${share}/bash-completion DESTINATION share)
endif()
