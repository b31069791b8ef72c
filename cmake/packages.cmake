# `make packages`: a Debian package and a source tarball.
set(CPACK_PACKAGE_CONTACT "The tarry developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tells why a parallel program is slow")
set(CPACK_PACKAGE_DESCRIPTION "tarry measures an unmodified, optimised program in one run. It tells
which loop is slow, who waits for whom, which code causes that, and
what a fix would gain.")
set(CPACK_PACKAGE_DIRECTORY ${CMAKE_BINARY_DIR}/packages)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${TARRY_LIB_DIR})
# These are loaded only when they are needed, so the scan of the programs does not find them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcapstone4 | libcapstone5, libdebuginfod1, gdb")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/debian.cmake)
set(CPACK_STRIP_FILES ON)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME tarry-${PROJECT_VERSION})
string(REGEX REPLACE "[][+*?.()^$|]" "\\\\\\0" top "${PROJECT_SOURCE_DIR}")
string(REGEX REPLACE "[][+*?.()^$|]" "\\\\\\0" build "${PROJECT_BINARY_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${top}/build[^/]*(/|$)" "^${build}(/|$)" "/\\.git(/|$)"
	"^${top}/(tarry-[^/]*|output)(/|$)" # experiments, and what rattler-build leaves
	"/node_modules(/|$)" "/__pycache__(/|$)" "/\\.[a-z]+_cache(/|$)")
include(CPack)

install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/tarry)
install(DIRECTORY docs examples DESTINATION share/doc/tarry)

# For programs that use the API. Both files find the tree from where they are, so it can move.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(tarry-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES packaging/tarry-config.cmake ${CMAKE_BINARY_DIR}/tarry-config-version.cmake
	DESTINATION lib/cmake/tarry)
foreach(name tarry tarry-counters)
	configure_file(packaging/${name}.pc.in ${name}.pc @ONLY)
	install(FILES ${CMAKE_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endforeach()
