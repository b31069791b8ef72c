cmake_minimum_required(VERSION 3.18)
project(tarry VERSION 0.1.0 LANGUAGES C)

option(TARRY_MEASURE_ONLY "Build only the runtime and `tarry run`, which need nothing but libc" OFF)
option(TARRY_SANITIZE "Build the analysis half with ASan and UBSan" OFF)
option(TARRY_FUZZ "Build for the target `fuzzers` alone, with clang" OFF)
option(TARRY_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_link_options(LINKER:--as-needed)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# Distributions turn these on. The first hides the runtime's assembly from the linker, and the second
# makes it call the C++ unwinder.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_compile_options(-fno-lto -fno-exceptions)
if(TARRY_WERROR)
	add_compile_options(-Werror)
endif()
if(TARRY_FUZZ)
	add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
endif()
include_directories(src)
include(cmake/modules.cmake)

# The measuring half: libc only.
foreach(module base format host unwind filter runtime launch instrument api switch)
	tarry_add_directory(src/${module})
endforeach()

# The analysis half.
include(cmake/libraries.cmake)
if(TARRY_ANALYSIS)
	foreach(module binary model crew import analysis report export view debug)
		tarry_add_directory(src/${module})
	endforeach()
endif()
tarry_add_directory(src/cli)

include(cmake/packages.cmake)

enable_testing()
tarry_add_directory(tests)
