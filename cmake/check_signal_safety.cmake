# Fails if OBJECTS, which run in a signal handler, use an outside symbol that is not listed here.
cmake_minimum_required(VERSION 3.18)
set(allowed syscall clock_gettime __errno_location memcpy memmove memset memcmp bcmp strlen strnlen
	pthread_self _r_debug __ehdr_start _etext etext _GLOBAL_OFFSET_TABLE_ .TOC.)

execute_process(COMMAND ${NM} --portability --extern-only ${OBJECTS} OUTPUT_VARIABLE symbols)
string(REGEX MATCHALL "[^ \n]+ U" used "${symbols}")
foreach(entry ${used})
	string(REPLACE " U" "" name ${entry})
	if(NOT name IN_LIST allowed AND NOT name MATCHES "^__aarch64_"
			AND NOT symbols MATCHES "\n${name} [^U]")
		message(FATAL_ERROR "signal-handler code uses ${name}, which is not known to be safe")
	endif()
endforeach()
