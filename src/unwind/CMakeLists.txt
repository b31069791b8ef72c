file(GLOB sources CONFIGURE_DEPENDS *.c ${CMAKE_SYSTEM_PROCESSOR}/*.c)
add_library(tarry_unwind STATIC ${sources})
set_target_properties(tarry_unwind PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# These keep the compiler from adding calls to libc.
target_compile_options(tarry_unwind PRIVATE -ffreestanding -fno-stack-protector)

# The runtime cannot carry sanitizers, so the unit tests then get a copy that does.
if(TARRY_SANITIZE)
	add_library(tarry_unwind_sanitized STATIC EXCLUDE_FROM_ALL ${sources})
	tarry_sanitize(tarry_unwind_sanitized)
	set_property(GLOBAL APPEND PROPERTY TARRY_MODULES tarry_unwind_sanitized)
else()
	set_property(GLOBAL APPEND PROPERTY TARRY_MODULES tarry_unwind)
endif()
