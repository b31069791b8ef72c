# Capstone and debuginfod's client are loaded when needed, so only their headers are used here.
tarry_module(binary tarry_base tarry_format external::elf external::dw external::iberty
	external::zydis external::deflate external::zstd Threads::Threads
	${CMAKE_DL_LIBS})
target_include_directories(tarry_binary PRIVATE ${capstone_INCLUDE_DIR} ${debuginfod_INCLUDE_DIR})
