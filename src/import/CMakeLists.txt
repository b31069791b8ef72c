if(NOT TARGET tarry_binary)
	return()
endif()
tarry_module(import tarry_model tarry_binary tarry_format tarry_base external::otf2 Threads::Threads)
