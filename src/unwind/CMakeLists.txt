file(GLOB sources CONFIGURE_DEPENDS *.c ${CMAKE_SYSTEM_PROCESSOR}/*.c)
add_library(tarry_unwind STATIC ${sources})
set_target_properties(tarry_unwind PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# These keep the compiler from adding calls to libc.
target_compile_options(tarry_unwind PRIVATE -ffreestanding -fno-stack-protector)
