# CPack runs this between staging and packing. It adds what Debian's policy asks of a package.
if(NOT CPACK_GENERATOR STREQUAL DEB)
	return()
endif()
set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")

# libiberty exists only as a static library, so the package holds a part of it.
file(READ "${share}/doc/tarry/LICENSE" terms)
if(EXISTS /usr/share/doc/libiberty-dev/copyright)
	file(READ /usr/share/doc/libiberty-dev/copyright of_libiberty)
	string(APPEND terms "\nlib/tarry/tarry-analysis holds the demanglers of libiberty:\n\n"
		"${of_libiberty}")
endif()
file(WRITE "${share}/doc/tarry/copyright" "${terms}")

file(GLOB pages "${share}/man/man1/*.1")
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)

# The builder's umask is no part of the package.
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}"
	COMMAND_ERROR_IS_FATAL ANY)
